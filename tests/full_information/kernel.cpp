#include <bandit_pca/full_information/capped_gd.hpp>
#include <bandit_pca/full_information/kernel_capped_gd.hpp>
#include <fstream>
#include <support/allocations.hpp>
#include <support/subspace.hpp>

namespace {

using support::Dense;

/// The Gaussian kernel of width 1, written out.
Dense gaussian_gram(const Dense& a, const Dense& b) {
  Dense gram(a.cols(), b.cols());
  for (Index i = 0; i < a.cols(); ++i) {
    for (Index j = 0; j < b.cols(); ++j) {
      gram(i, j) = std::exp(-(a.col(i) - b.col(j)).squaredNorm() / 2);
    }
  }
  return gram;
}

/// The inner products of an action's columns.
template <bp::Learner L>
Dense overlaps_of(const L& learner, const typename L::Action& action) {
  using Argument = bp::KernelArgument<typename L::Scalar>;
  const auto [kernel, samples, coefficients] = learner.components(action);
  Dense gram(samples.cols(), samples.cols());
  for (Index k = 0; k < gram.size(); ++k) {
    gram(k) =
        kernel(Argument(samples.col(k % gram.rows())), Argument(samples.col(k / gram.rows())));
  }
  const Dense columns = support::dense(coefficients);
  return support::product(columns.adjoint(), support::product(gram, columns));
}

template <bp::AnyScalar Scalar, bp::Kernel<Scalar> K>
struct KernelSubject : support::SubspaceSubject<bp::KernelCappedGd<Scalar, K>> {
  using L = bp::KernelCappedGd<Scalar, K>;

  static L make(Index d, bp::Random& random) {
    const Index k = support::random_rank(d, random);
    typename L::Options options{.budget = k + random.index(10), .seed = random.bits()};
    if (random.index(2) == 0) options.eta = std::pow(10, 4 * random.uniform() - 3);
    if constexpr (std::same_as<K, bp::GaussianKernel>) {
      return L(d, k + random.index(*options.budget - k + 1), K(0.5 + random.uniform()), options);
    } else {
      return L(d, k, K(1 + random.index(2), static_cast<double>(random.index(2))), options);
    }
  }

  /// Orthonormal columns, and then zero ones.
  static void check_action(const L& learner, const typename L::Action& action) {
    const Dense overlaps = overlaps_of(learner, action);
    Dense wanted = Dense::Zero(action.cols(), action.cols());
    for (Index j = 0; j < action.cols() && !action.col(j).isZero(0); ++j) wanted(j, j) = 1;
    REQUIRE(support::distance(overlaps, wanted) < 1e-6);
  }
};

/// φ for (x*y + 1)²: all products of two entries of (x, 1).
template <bp::AnyScalar Scalar>
bp::Vector<Scalar> quadratic_features(const bp::Vector<Scalar>& x) {
  const Index n = x.size();
  bp::Vector<Scalar> features((n + 1) * (n + 2) / 2);
  for (Index i = 0, k = 0; i <= n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      features[k++] = (i < n ? x[i] : 1) * (j < n ? x[j] : 1) * (i == j ? 1 : std::sqrt(2.0));
    }
  }
  return features;
}

/// Once the kept samples span the features, the two have the same E[P] in every round. The
/// components are batch PCA's.
template <bp::Learner L, class Features>
void check_equals_capped_gd(L learner, Index k, std::optional<double> eta, Features features) {
  using Vector = typename L::Feedback;
  using Scalar = typename L::Scalar;
  bp::Random random(k);
  const Index d = learner.dimension();
  const Index count = features(Vector::Zero(d)).size();
  bp::CappedGd<Scalar> plain(count, k, {.eta = eta});
  Vector x = Vector::Zero(d);
  Dense scatter = Dense::Zero(count, count);
  for (int t = 0; t < 300; ++t) {
    // Zero first, and every fifth a repeat.
    if (t % 5 != 0) x = random.unit_vector<Scalar>(d);
    for (Index i = 0; i < d && t % 5 != 0; ++i) x[i] /= 1 + 0.5 * i;
    const double excess = learner.expected_loss(x) - plain.expected_loss(features(x));
    REQUIRE(excess > -1e-7);
    if (learner.kept() == count) REQUIRE(excess < 1e-7);
    learner.update(x);
    plain.update(features(x));
    scatter += support::outer(support::dense(features(x)));
  }
  REQUIRE(learner.kept() == count);
  if (k == count) return;
  const double captured = learner.components().project(x).squaredNorm();
  const Dense projector = support::outer(support::spectrum(scatter).vectors.rightCols(k));
  REQUIRE(std::abs(captured - support::quadratic(projector, support::dense(features(x)))) < 1e-7);
}

/// A kernel of a user's own, whose values a test can spoil.
struct ScaledKernel {
  double operator()(const Eigen::VectorXd& x, const Eigen::VectorXd& y) const {
    return x == y ? *diagonal * x.squaredNorm() : *elsewhere * x.dot(y);
  }
  /// Too few for the samples below.
  static double feature_dimension(Index /*d*/) { return 2; }

  const double* diagonal;
  const double* elsewhere;
};

}  // namespace

TEMPLATE_TEST_CASE("KernelCappedGd conforms", "", ALL_SCALARS) {
  // Both kernels are met even where only two scalar types are run.
  if constexpr (!std::same_as<TestType, ComplexDouble>) {
    support::check_conformance<KernelSubject<TestType, bp::GaussianKernel>>();
  } else {
    support::check_conformance<KernelSubject<TestType, bp::PolynomialKernel>>();
  }
}

TEST_CASE("The kernels have their stated values") {
  const Eigen::VectorXd x = Eigen::Vector2d(1, 2);
  const Eigen::VectorXd y = Eigen::Vector2d(4, -1);
  const bp::KernelArgument<double> first(x), second(y);
  REQUIRE(std::abs(bp::GaussianKernel(3)(first, second) - std::exp(-1.0)) < 1e-15);
  REQUIRE(bp::PolynomialKernel(3, 0.5)(first, second) == 2.5 * 2.5 * 2.5);
}

TEST_CASE("KernelCappedGd equals CappedGd on the explicit features") {
  const std::optional<double> eta = GENERATE(std::optional<double>(), 0.05, 3.0);
  const Index k = GENERATE(1, 3, 6);
  CAPTURE(eta.value_or(0), k);
  check_equals_capped_gd(bp::KernelCappedGd<double, bp::LinearKernel>(6, k, {}, {.eta = eta}), k,
                         eta, [](const Eigen::VectorXd& x) { return x; });
  check_equals_capped_gd(bp::KernelCappedGd<ComplexDouble, bp::PolynomialKernel>(
                             3, k, bp::PolynomialKernel(2, 1), {.eta = eta}),
                         k, eta, quadratic_features<ComplexDouble>);
}

TEST_CASE("KernelCappedGd drops a sample by compressing its matrix, and keeps the scatter") {
  constexpr Index d = 7;
  constexpr Index k = 2;
  constexpr double eta = 0.2;
  bp::KernelCappedGd<ComplexDouble, bp::PolynomialKernel> learner(d, k, bp::PolynomialKernel(1, 0),
                                                                  {.eta = eta, .budget = 4});
  const Dense identity = Dense::Identity(d, d);
  const auto projected = [](const Dense& matrix) {
    const auto [values, vectors] = support::spectrum(matrix);
    return support::compose(vectors, bp::clip(values, k));
  };
  Dense mean = identity * (1.0 * k / d);
  Dense scatter = Dense::Zero(d, d);
  bp::Random random(1);
  for (int t = 0; t < 100; ++t) {
    const Eigen::VectorXcd x = random.unit_vector<ComplexDouble>(d);
    learner.update(x);
    const Dense span = support::outer(support::orthonormalised(learner.samples()));
    const auto compressed = [&](const Dense& a) {
      return support::product(span, support::product(a, span));
    };
    mean = projected(mean + eta * support::outer(x));
    const Dense rest = support::spectrum(mean).values[0] * identity;
    mean = projected(compressed(mean - rest) + rest);
    scatter = compressed(scatter + support::outer(x));

    const Eigen::VectorXcd y = random.unit_vector<ComplexDouble>(d);
    REQUIRE(std::abs(learner.expected_loss(y) + support::quadratic(compressed(mean), y) - 1) <
            1e-9);
  }
  REQUIRE(learner.dropped() == 96);
  REQUIRE(!learner.regret_bound());
  const Dense best = support::product(learner.samples(), learner.best());
  const Dense axes = support::spectrum(scatter).vectors.rowwise().reverse();
  for (Index j = 0; j < k; ++j) REQUIRE(std::abs(axes.col(j).dot(best.col(j))) > 1 - 1e-9);
}

TEST_CASE("KernelCappedGd's actions lose expected_loss on average") {
  // Growing samples leave directions in the span with the repeated eigenvalue, and that above 0.
  bp::KernelCappedGd<double, bp::LinearKernel> learner(5, GENERATE(1, 5), {}, {.seed = 3});
  for (Index i = 0; i < 4; ++i) learner.update(std::pow(3, i) * Eigen::VectorXd::Unit(5, i));
  REQUIRE(learner.stored_rank() < learner.kept());
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(5, 0.9, 0.3).normalized();
  double loss = 1;
  for (int draw = 0; draw < 20'000; ++draw) {
    loss -= learner.components(learner.predict()).project(x).squaredNorm() / 20'000;
    learner.update(Eigen::VectorXd::Zero(5));
  }
  REQUIRE(std::abs(loss - learner.expected_loss(x)) < 0.004);
}

TEST_CASE("KernelCappedGd keeps its regret bounds while it drops nothing") {
  constexpr int rounds = 120;
  constexpr Index k = 3;
  const std::optional<double> eta = GENERATE(std::optional<double>(), std::sqrt(1.0 * k / rounds));
  bp::KernelCappedGd<> learner(4, k, {}, {.eta = eta, .budget = rounds});
  const Eigen::MatrixXd samples = 0.5 * bp::Random(2).normal_matrix(4, rounds);
  double regret = -rounds;
  for (const auto& x : samples.colwise()) {
    regret += learner.expected_loss(x);
    learner.update(x);
  }
  const Dense points = support::dense(samples);
  regret += support::spectrum(gaussian_gram(points, points)).values.tail(k).sum();
  REQUIRE(learner.dropped() == 0);
  REQUIRE(regret > 1);
  REQUIRE(regret <= learner.regret_bound().value_or(std::sqrt(rounds * k) + k));
}

TEST_CASE("KernelCappedGd's bound is CappedGd's, plus what it loses outside the span") {
  bp::KernelCappedGd<double, bp::LinearKernel> learner(6, 2);
  bp::CappedGd<double> plain(6, 2);
  bp::Random random(6);
  double excess = 0;
  for (int t = 0; t < 30; ++t) {
    const Eigen::VectorXd x = (1 + random.uniform()) * random.unit_vector(6);
    excess += learner.expected_loss(x) - plain.expected_loss(x);
    learner.update(x);
    plain.update(x);
  }
  REQUIRE(excess > 0.1);
  const double added = learner.regret_bound().value_or(0) - plain.regret_bound().value_or(0);
  REQUIRE(std::abs(added - excess) < 1e-6);
}

TEST_CASE("KernelCappedGd keeps no sample within its tolerance of the others' span") {
  const auto sample = [](double x, double y, double z) -> Eigen::VectorXd {
    return Eigen::Vector3d(x, y, z);
  };
  bp::KernelCappedGd<double, bp::LinearKernel> learner(3, 1, {}, {.tolerance = 0.1});
  learner.update(sample(1, 0, 0));

  // With ρ = 7/25 outside the span, only its projection is learned from, and the bound pays for ρ.
  auto projected = learner;
  learner.update(sample(0.96, 0.28, 0));
  projected.update(sample(0.96, 0, 0));
  REQUIRE(learner.kept() == 1);
  const double added = learner.regret_bound().value_or(0) - projected.regret_bound().value_or(0);
  REQUIRE(std::abs(added - (0.28 + 0.28 * 0.28)) < 1e-6);

  // Each is far enough from those before it, but the last brings the first two too near.
  learner.update(sample(1, 0.4, 0));
  REQUIRE(learner.kept() == 2);
  learner.update(sample(0, 1, 0.5));
  REQUIRE(learner.kept() == 2);
  REQUIRE(learner.dropped() == 1);
}

TEST_CASE("KernelCappedGd is safe where the Gram matrix is singular") {
  // Samples that creep along a line make the worst Gram matrices.
  const double spacing = GENERATE(0.0, 1e-9, 1e-4, 1e-2, 0.2);
  CAPTURE(spacing);
  bp::KernelCappedGd<> learner(1, 3, {}, {.budget = 30});
  Eigen::VectorXd x(1);
  for (int t = 0; t < 1500; ++t) {
    x[0] = spacing * (t % 500);
    learner.update(x);
    if (t % 20 == 0)
      KernelSubject<double, bp::GaussianKernel>::check_action(learner, learner.best());
  }
  if (spacing < 1e-6) REQUIRE(learner.kept() == 1);
  if (spacing < 1e-3) REQUIRE(learner.expected_loss(x) < 1e-4);
}

TEST_CASE("KernelCappedGd with a full budget learns a cluster that arrives late") {
  bp::KernelCappedGd<> learner(3, 1, {}, {.budget = 15});
  bp::Random random(4);
  const Eigen::MatrixXd samples = 0.3 * random.normal_matrix(3, 1500);
  for (int t = 0; t < 300; ++t) learner.update(samples.col(t).array() + 20);
  for (int t = 300; t < 1000; ++t) learner.update(samples.col(t));
  (void)learner.predict();
  REQUIRE(support::allocations_in([&] {
            for (int t = 1000; t < 1500; ++t) {
              (void)learner.predict();
              learner.update(samples.col(t));
            }
          }) == 0);
  REQUIRE(learner.kept() == 15);

  const auto components = learner.components();
  double captured = 0;
  for (int t = 0; t < 100; ++t) captured += components.project(samples.col(t)).squaredNorm();
  const Dense points = support::dense(samples.leftCols(100));
  REQUIRE(captured > 0.98 * support::spectrum(gaussian_gram(points, points)).values.maxCoeff());
}

TEMPLATE_TEST_CASE("KernelCappedGd's components hold batch kernel PCA's variance in any order",
                   "[long]", double, ComplexFloat) {
  enum Order { in_turn, shuffled, largest_first, largest_last };
  const Order order = GENERATE(in_turn, shuffled, largest_first, largest_last);
  CAPTURE(order);
  constexpr Index d = 8 / bp::real_parts<TestType>;
  constexpr Index rounds = 1'600;
  constexpr Index k = 3;
  bp::Random random(static_cast<int>(order));
  const Dense centres = 3 * support::dense(random.normal_matrix<TestType>(d, 8));
  Dense samples = 0.5 * support::dense(random.normal_matrix<TestType>(d, rounds));
  bp::KernelCappedGd<TestType> learner(d, k, bp::GaussianKernel(2));
  for (Index t = 0; t < rounds; ++t) {
    double place = order == shuffled ? random.uniform() : (t + 0.5) / rounds;
    if (order == largest_first) place *= place;
    if (order == largest_last) place = std::sqrt(place);
    samples.col(t) += centres.col(static_cast<Index>(8 * place));
    learner.update(bp::Vector<TestType>(support::narrow<TestType>(samples.col(t))));
  }
  // Judged on every eighth sample, whose own batch PCA is the harder to match.
  const Dense points = Dense(samples.reshaped(8 * d, rounds / 8)).topRows(d);
  const auto components = learner.components();
  const double held =
      support::product(support::dense(components.coefficients).adjoint(),
                       gaussian_gram(support::dense(components.samples) / 2, points / 2))
          .squaredNorm();
  REQUIRE(held >
          0.9 * support::spectrum(gaussian_gram(points / 2, points / 2)).values.tail(k).sum());
}

TEST_CASE("KernelCappedGd's default budget grows only where the components need it") {
  constexpr Index d = 20;
  constexpr Index rounds = 320;
  constexpr Index k = 4;
  const bool sorted = GENERATE(true, false);
  CAPTURE(sorted);
  bp::Random random(7);
  const Eigen::MatrixXd centres = random.normal_matrix(d, k);
  Eigen::MatrixXd samples = random.normal_matrix(d, rounds);
  for (Index t = 0; t < rounds; ++t) samples.col(t) += centres.col(sorted ? t * k / rounds : t % k);
  samples /= 2.5;

  bp::KernelCappedGd<> growing(d, k);
  bp::KernelCappedGd<> fixed(d, k, {}, {.budget = 100});
  bp::KernelCappedGd<> wide(d, k, bp::GaussianKernel(5));
  auto resumed = growing;
  for (Index t = 0; t < rounds; ++t) {
    for (auto* learner : {&growing, &fixed, &wide, &resumed}) learner->update(samples.col(t));
    if (t % 55 == 0) resumed = support::loaded<bp::KernelCappedGd<>>(support::saved(resumed));
  }
  REQUIRE(support::saved(resumed) == support::saved(growing));
  REQUIRE(fixed.kept() == 100);
  REQUIRE(wide.kept() == 100);

  const Dense points = support::dense(samples);
  const double batch = support::spectrum(gaussian_gram(points, points)).values.tail(k).sum();
  const auto share = [&](const bp::KernelCappedGd<>& learner) {
    const auto components = learner.components();
    double held = 0;
    for (const auto& x : samples.colwise()) held += components.project(x).squaredNorm();
    return held / batch;
  };
  REQUIRE(share(fixed) < 0.9);
  REQUIRE(share(growing) > 0.95);
}

TEST_CASE("A growing budget stops at its limit, and seldom asks for the variance") {
  bp::detail::GrowingBudget growth(300);
  Index budget = 100;
  int asked = 0;
  for (int t = 1; t <= 100'000; ++t) {
    // The components stop gaining after a tenth of the stream.
    growth.discard(1);
    budget = growth.reviewed(budget, 1, [&] {
      ++asked;
      return 0.3 * (std::min)(t, 10'000);
    });
    if (t == 10'000) REQUIRE(budget == 100);
  }
  REQUIRE(budget == 300);
  REQUIRE(asked < 50);
}

TEST_CASE("KernelCappedGd with its own rate ignores the scale of the features") {
  const auto run = [](double scale) {
    bp::KernelCappedGd<double, bp::LinearKernel> learner(5, 2, {}, {.budget = 4});
    bp::Random random(5);
    for (int t = 0; t < 50; ++t) learner.update(scale * random.unit_vector(5));
    return learner.expected_loss(scale * random.unit_vector(5)) / (scale * scale);
  };
  for (const double scale : {1e-30, 1e30}) REQUIRE(std::abs(run(scale) - run(1)) < 1e-6);
}

TEST_CASE("KernelCappedGd refuses bad options and a bad kernel") {
  using L = bp::KernelCappedGd<>;
  const auto refuses = [](const char* name, const L::Options& options) {
    return support::refuses(name, [&] { (void)L(2, 3, {}, options); });
  };
  REQUIRE(refuses("eta", {.eta = 0}));
  REQUIRE(refuses("budget", {.budget = 2}));
  REQUIRE(refuses("budget", {.budget = bp::max_kernel_budget + 1}));
  REQUIRE(refuses("tolerance", {.tolerance = 0}));
  REQUIRE(refuses("tolerance", {.tolerance = support::nan}));
  REQUIRE(support::refuses("rank", [] { (void)L(2, 0); }));
  REQUIRE(
      support::refuses("rank", [] { (void)bp::KernelCappedGd<double, bp::LinearKernel>(2, 3); }));
  REQUIRE(support::refuses("width", [] { (void)bp::GaussianKernel(0); }));
  REQUIRE(support::refuses("degree", [] { (void)bp::PolynomialKernel(0); }));
  REQUIRE(support::refuses("offset", [] { (void)bp::PolynomialKernel(2, -1); }));

  bp::KernelCappedGd<double, bp::LinearKernel> hasty(2, 1, {}, {.eta = 1e90});
  REQUIRE(support::refuses("eta", [&] { hasty.update(1e10 * Eigen::VectorXd::Unit(2, 0)); }));
  REQUIRE(hasty.kept() == 0);

  double diagonal = 1;
  double elsewhere = 1;
  bp::KernelCappedGd<double, ScaledKernel> learner(3, 1, {&diagonal, &elsewhere});
  const Eigen::VectorXd x = Eigen::Vector3d(1, 1, 0);
  learner.update(Eigen::VectorXd::Unit(3, 0));
  const double before = learner.expected_loss(x);
  for (double* spoilt : {&diagonal, &elsewhere}) {
    for (const double bad : {-5.0, 1e300, support::nan}) {
      *spoilt = bad;
      REQUIRE(support::refuses("kernel", [&] { learner.update(x); }));
    }
    *spoilt = 1;
  }
  REQUIRE(learner.rounds() == 1);
  REQUIRE(learner.expected_loss(x) == before);
  REQUIRE(
      support::refuses("action", [&] { (void)learner.components(Eigen::MatrixXd::Ones(2, 1)); }));
  learner.update(x);
  REQUIRE(
      support::refuses("feature_dimension", [&] { learner.update(Eigen::VectorXd::Unit(3, 2)); }));
}

// tests/saved/released.cpp has the polynomial kernel's files. Never rewrite this one either.
TEST_CASE("A released state with the Gaussian kernel loads whole") {
  std::ostringstream bytes;
  bytes << std::ifstream(SOURCE_DIR "/tests/saved/format1/KernelCappedGd-gaussian.state",
                         std::ios::binary)
               .rdbuf();
  const auto learner = support::loaded<bp::KernelCappedGd<>>(bytes.str());
  REQUIRE(learner.rounds() == 50);
  const Eigen::VectorXd x = Eigen::VectorXd::Unit(3, 0);
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(3);
  REQUIRE(std::abs(learner.components().kernel(x, zero) - std::exp(-1 / (2 * 1.5 * 1.5))) < 1e-12);
}
