#include <bandit_pca/baselines/subspace_leader.hpp>
#include <support/allocations.hpp>
#include <support/subspace.hpp>
#include "mirror_oracle.hpp"

namespace mirror {
namespace {

using namespace support;

template <class L>
constexpr bool is_capped_meg = std::same_as<L, bp::CappedMeg<typename L::Scalar>>;
template <class L>
constexpr bool is_capped_gd = std::same_as<L, bp::CappedGd<typename L::Scalar>>;

template <class L>
struct CappedSubject : SubspaceSubject<L> {
  static L make(Index d, bp::Random& random) {
    typename L::Options options{.eta = rates[random.index(4)], .seed = random.bits()};
    if constexpr (is_capped_meg<L>) {
      options.center = random.index(2) == 0;
      if (options.eta && random.index(2) == 0) options.share = random.uniform();
    }
    return L(d, random_rank(d, random), options);
  }
};

/// The largest distance, over the rounds, of E[P] and the expected loss from the dense formula.
template <class L>
double distance_from_formula(const Dense& samples, Index k, typename L::Options options) {
  const Index d = samples.rows();
  const Dense identity = Dense::Identity(d, d);
  double share = 0;
  bool center = false;
  if constexpr (is_capped_meg<L>) {
    share = options.share;
    center = options.center;
  }
  L learner(d, k, options);
  Oracle oracle(d, is_capped_meg<L> ? d - k : k, !is_capped_gd<L>, options.eta, share);
  const auto projector = [&] {
    return is_capped_meg<L> ? identity - oracle.matrix() : oracle.matrix();
  };
  double worst = 0;
  for (Index t = 0; t < samples.cols(); ++t) {
    const bp::Vector<typename L::Scalar> sample = narrow<typename L::Scalar>(samples.col(t));
    Dense x = samples.col(t);
    if (center && t > 0) x -= samples.leftCols(t).rowwise().mean();
    if (center) x *= std::sqrt(static_cast<double>(t) / static_cast<double>(t + 1));
    const double miss = learner.expected_loss(sample) - quadratic(identity - projector(), x);
    learner.update(sample);
    oracle.update((is_capped_meg<L> ? 1.0 : -1.0) * outer(x));
    const double error = std::abs(miss) + distance(dense(learner.mean_projector()), projector());
    if (!(error <= worst)) worst = error;
  }
  if (options.eta) return worst;
  return worst + std::abs(learner.regret_bound().value() / (2 * oracle.total_gap()) - 1);
}

template <class L>
double expected_total(L& learner, const Eigen::MatrixXd& samples) {
  double loss = 0;
  for (Index t = 0; t < samples.cols(); ++t) {
    const Eigen::VectorXd sample = samples.col(t);
    loss += learner.expected_loss(sample);
    learner.update(sample);
  }
  return loss;
}

double leader_total(const Eigen::MatrixXd& samples, Index k) {
  bp::SubspaceLeader<> leader(samples.rows(), k);
  double loss = 0;
  for (Index t = 0; t < samples.cols(); ++t) {
    const Eigen::VectorXd sample = samples.col(t);
    loss += sample.squaredNorm() - quadratic(outer(dense(leader.predict())), dense(sample));
    leader.update(sample);
  }
  return loss;
}

/// Random samples; k + 1 directions in turn, which the leader always misses; and a late change.
std::vector<Eigen::MatrixXd> hard_samples(Index d, Index k, Index count) {
  bp::Random random(k);
  const auto basis = random_orthonormal<double>(d, d, random);
  Eigen::MatrixXd in_turn(d, count);
  Eigen::MatrixXd late(d, count);
  for (Index t = 0; t < count; ++t) {
    in_turn.col(t) = basis.col(t % (k + 1)) * (t <= k ? 0.5 + 0.1 * static_cast<double>(t) : 1);
    late.col(t) = basis.col(t % k + (t < count / 3 ? 0 : k));
  }
  return {random_samples<double>(d, count, random).real(), in_turn, late};
}

}  // namespace

TEMPLATE_TEST_CASE("The capped matrix learners conform", "", ALL_SCALARS) {
  check_conformance<CappedSubject<bp::CappedMeg<TestType>>>();
  check_conformance<CappedSubject<bp::GainMeg<TestType>>>();
  check_conformance<CappedSubject<bp::CappedGd<TestType>>>();
}

TEMPLATE_TEST_CASE("The capped matrix learners equal their dense formulas", "", ALL_SCALARS) {
  const double allowed = std::same_as<bp::RealOf<TestType>, float> ? 2e-4 : 1e-8;
  for (const Index k : {1, 3, 7}) {
    bp::Random random(k);
    const Dense samples = random_samples<TestType>(k == 7 ? 8 : 15, 80, random);
    for (const auto eta : rates) {
      CAPTURE(k, eta.value_or(0));
      CHECK(distance_from_formula<bp::CappedMeg<TestType>>(samples, k, {.eta = eta}) <= allowed);
      CHECK(distance_from_formula<bp::GainMeg<TestType>>(samples, k, {.eta = eta}) <= allowed);
      CHECK(distance_from_formula<bp::CappedGd<TestType>>(samples, k, {.eta = eta}) <= allowed);
    }
    CHECK(distance_from_formula<bp::CappedMeg<TestType>>(
              samples, k, {.eta = 2, .share = 0.01, .center = true}) <= allowed);
  }
}

TEST_CASE("The capped matrix learners equal their dense formulas on digits", "[long]") {
  const Dense samples = digits(120);
  CHECK(distance_from_formula<bp::CappedMeg<>>(samples, 5, {.eta = 1, .center = true}) <= 1e-8);
  CHECK(distance_from_formula<bp::GainMeg<>>(samples, 5, {.eta = 1}) <= 1e-8);
  CHECK(distance_from_formula<bp::CappedGd<>>(samples, 5, {.eta = 0.2}) <= 1e-8);
}

TEST_CASE("The capped matrix learners meet their regret bounds") {
  const double d = 8;
  const double rounds = 2000;
  const Index k = GENERATE(1, 3);
  const auto sequences = hard_samples(8, k, 2000);
  for (const auto& samples : sequences) {
    const double best = least_sum(outer(dense(samples)), 8 - k);
    const double best_gain = samples.squaredNorm() - best;
    CAPTURE(k, best);
    const auto regret = [&](auto learner) { return expected_total(learner, samples) - best; };

    const double loss_radius = (d - k) * std::log(d / (d - k));
    for (const double eta : {0.05, 1.0, 8.0}) {
      CHECK(best + regret(bp::CappedMeg<>(8, k, {.eta = eta})) <=
            hedge_bound(eta, loss_radius, best));
    }
    CHECK(regret(bp::CappedMeg<>(8, k, {.eta = tuned_rate(loss_radius, best)})) <=
          std::sqrt(2 * best * loss_radius) + loss_radius);
    const double gain_radius = k * std::log(d / k);
    CHECK(regret(bp::GainMeg<>(8, k, {.eta = tuned_rate(gain_radius, best_gain)})) <=
          std::sqrt(2 * best_gain * gain_radius));
    const double spread = k * (d - k) / d;
    CHECK(regret(bp::CappedGd<>(8, k, {.eta = std::sqrt(spread / rounds)})) <=
          std::sqrt(rounds * spread));

    const auto check_self_set = [&](auto learner, auto squared_gap) {
      const double loss = expected_total(learner, samples);
      CHECK(loss - best <= learner.regret_bound().value());
      CHECK(learner.regret_bound().value() <= 2 * std::sqrt(squared_gap(loss)) + 2.001);
    };
    check_self_set(bp::CappedMeg<>(8, k), [&](double loss) { return loss_radius * loss; });
    check_self_set(bp::GainMeg<>(8, k), [&](double) { return 2 * gain_radius * rounds; });
    check_self_set(bp::CappedGd<>(8, k), [&](double) { return spread / 2 * rounds; });
  }
  CHECK(leader_total(sequences[1], k) >= 0.99 * rounds);
}

TEST_CASE("CappedMeg recovers in each of three segments, and the leader does not") {
  const Index d = 20;
  bp::Random random(GENERATE(1, 2, 3));
  bp::CappedMeg<> learner(d, 2, {.eta = 1});
  bp::CappedMeg<> sharing(d, 2, {.eta = 1, .share = 1e-3});
  Eigen::MatrixXd samples(d, 1500);
  double loss = 0;
  for (Index segment = 0; segment < 3; ++segment) {
    const Dense plane = dense(random_orthonormal<double>(d, 2, random));
    Eigen::MatrixXd points = product(plane, dense(0.6 * random.normal_matrix(2, 500))).real();
    for (auto point : points.colwise()) point /= (std::max)(1.0, point.norm());
    samples.middleCols(500 * segment, 500) = points;
    loss += expected_total(learner, points.leftCols(400));
    const double settled = expected_total(learner, points.rightCols(100));
    loss += settled;
    CHECK(settled <= 0.25 * points.rightCols(100).squaredNorm());
    CHECK(quadratic(outer(plane), dense(learner.best())) >= 0.8 * 2);
  }
  const double best = least_sum(outer(dense(samples)), d - 2);
  CHECK(loss <= 0.75 * best);
  CHECK(leader_total(samples, 2) >= best);
  // Each segment has a subspace of no loss, so only the price of starting, shifting and sharing is
  // left.
  const double price =
      18 * (std::log(20 / 18.0) + 2 * std::log(20 / 18e-3) - 1500 * std::log1p(-1e-3));
  CHECK(expected_total(sharing, samples) <= hedge_bound(1, price, 0));
}

TEMPLATE_TEST_CASE("A capped learner's actions average to its mean projector", "",
                   bp::CappedMeg<ComplexDouble>, bp::GainMeg<double>, bp::CappedGd<float>) {
  using Scalar = typename TestType::Scalar;
  bp::Random random(1);
  TestType learner(6, 3, {.eta = 0.7});
  for (int t = 0; t < 2; ++t) learner.update(random.unit_vector<Scalar>(6));
  const bp::Vector<Scalar> zero = bp::Vector<Scalar>::Zero(6);
  Dense mean = Dense::Zero(6, 6);
  for (int t = 0; t < 10'000; ++t) {
    mean += outer(dense(learner.predict())) / 10'000;
    learner.update(zero);
  }
  CHECK(distance(mean, dense(learner.mean_projector())) <= 0.015);
}

#define CAPPED_LEARNERS bp::CappedMeg<>, bp::GainMeg<>, bp::CappedGd<>

TEMPLATE_TEST_CASE("A capped learner orders its best columns by variance", "", CAPPED_LEARNERS) {
  const Index k = GENERATE(3, 8);
  const std::optional<double> eta = rates[GENERATE(1, 3)];
  bp::Random random(2);
  const Dense samples = random_samples<double>(8, 1500, random);
  TestType learner(8, k, {.eta = eta});
  expected_total(learner, samples.real());
  const Dense scatter = outer(samples);
  const Dense best = dense(learner.best());
  const Eigen::VectorXd variances = spectrum(scatter).values.reverse();
  for (Index j = 0; j < 3; ++j)
    CHECK(std::abs(quadratic(scatter, best.col(j)) / variances[j] - 1) <= 0.3);
}

TEMPLATE_TEST_CASE("A self-set capped learner is the same at any scale", "", CAPPED_LEARNERS) {
  bp::Random random(3);
  const Eigen::MatrixXd samples = random_samples<double>(6, 100, random).real();
  TestType plain(6, 2);
  expected_total(plain, samples);
  for (const double scale : {1e-100, 1e-30, 1e30, 1e99}) {
    TestType scaled(6, 2);
    expected_total(scaled, scale * samples);
    CHECK(distance(dense(scaled.mean_projector()), dense(plain.mean_projector())) <= 1e-8);
  }
  TestType jumping(6, 2);
  expected_total(jumping, 1e-140 * samples.reverse());
  expected_total(jumping, 1e99 * samples);
  CHECK(distance(dense(jumping.mean_projector()), dense(plain.mean_projector())) <= 0.1);
}

TEMPLATE_TEST_CASE("A capped learner copes with repeats and a huge rate", "", CAPPED_LEARNERS) {
  bp::Random random(4);
  const auto basis = random_orthonormal<double>(6, 2, random);
  TestType learner(6, 1, {.eta = 1e4});
  for (const auto& [axis, count] : {std::pair{0, 100}, {1, 300}, {0, 900}}) {
    expected_total(learner, basis.col(axis).replicate(1, count));
    CHECK(distance(dense(learner.mean_projector()), outer(dense(basis.col(axis)))) <= 1e-8);
  }
  TestType wide(6, 4);
  expected_total(wide, basis.col(0).replicate(1, 200));
  CHECK(wide.stored_rank() == 1);
  CHECK(orthonormality_error(dense(wide.best())) <= 1e-12);
  CHECK(distance(outer(dense(wide.best().col(0))), outer(dense(basis.col(0)))) <= 1e-8);
}

TEMPLATE_TEST_CASE("A capped learner allocates nothing once its rank has settled", "",
                   bp::CappedMeg<double>, bp::GainMeg<float>, bp::CappedGd<ComplexDouble>) {
  using Scalar = typename TestType::Scalar;
  bp::Random random(5);
  const auto samples = narrow<Scalar>(random_samples<Scalar>(40, 300, random));
  TestType learner(40, 4, {.eta = rates[GENERATE(1, 3)]});
  const auto pass = [&] {
    for (Index t = 0; t < samples.cols(); ++t) {
      (void)learner.predict();
      learner.update(samples.col(t));
    }
  };
  for (int warm = 0; warm < 3; ++warm) pass();
  CHECK(allocations_in(pass) == 0);
}

TEMPLATE_TEST_CASE("Rounding does not build up in a capped learner's basis", "[long]",
                   bp::CappedMeg<float>, bp::CappedGd<ComplexFloat>) {
  using Scalar = typename TestType::Scalar;
  bp::Random random(8);
  const auto samples = narrow<Scalar>(random_samples<Scalar>(30, 1000, random));
  TestType learner(30, 3, {.eta = 1});
  for (Index t = 0; t < 100'000; ++t) learner.update(samples.col(t % 1000));
  CHECK(orthonormality_error(dense(learner.best())) <= 1e-5);
}

TEST_CASE("CappedMeg centres float samples far from the origin") {
  bp::CappedMeg<float> learner(2, 1, {.center = true});
  for (int t = 0; t < 50; ++t) {
    learner.update(Eigen::VectorXf(Eigen::Vector2f(10001 - t % 2, 10000 + t % 2)));
  }
  CHECK(distance(outer(dense(learner.best())), outer(dense(Eigen::Vector2d(1, -1))) / 2) <= 1e-6);
  CHECK(learner.mean() == Eigen::Vector2f(10000.5, 10000.5));
}

TEST_CASE("CappedMeg works in a hundred thousand dimensions") {
  bp::Random random(6);
  const Eigen::VectorXd x = random.unit_vector(100'000);
  bp::CappedMeg<> learner(100'000, 1);
  expected_total(learner, x.replicate(1, 20));
  CHECK(learner.expected_loss(x) <= 1e-3);
  CHECK(refuses("dimension", [&] { (void)learner.mean_projector(); }));
}

TEST_CASE("The capped matrix learners take any expression and refuse bad options") {
  bp::Random random(7);
  const Eigen::Matrix<double, 3, 3, Eigen::RowMajor> rows = random.normal_matrix(3, 3);
  bp::CappedMeg<> plain(3, 1);
  bp::CappedMeg<> varied(3, 1);
  expected_total(plain, rows);
  varied.update(rows.col(0));
  varied.update(rows.transpose().row(1));
  varied.update(rows.col(2).array() + 0.0);
  CHECK(saved(plain) == saved(varied));

  for (const Index k : {0, 4}) CHECK(refuses("rank", [&] { bp::CappedGd<>(3, k); }));
  for (const double eta : {0.0, -1.0, support::nan})
    CHECK(refuses("eta", [&] { bp::GainMeg<>(3, 1, {.eta = eta}); }));
  CHECK(refuses("dimension", [] { bp::GainMeg<>(65'537, 1); }));
  CHECK(refuses("rank", [] { bp::CappedMeg<>(1 << 20, 1 << 19); }));
  CHECK(refuses("share", [] { bp::CappedMeg<>(3, 1, {.share = 0.1}); }));
  CHECK(refuses("share", [] { bp::CappedMeg<>(3, 1, {.eta = 1, .share = 1.5}); }));

  bp::CappedMeg<> fast(3, 1, {.eta = 1e90});
  const std::string before = saved(fast);
  CHECK(refuses("eta", [&] { fast.update(Eigen::VectorXd(1e90 * rows.col(0))); }));
  CHECK(saved(fast) == before);
  CHECK(refuses<std::runtime_error>("GainMeg", [&] { (void)loaded<bp::GainMeg<>>(before); }));
}

}  // namespace mirror
