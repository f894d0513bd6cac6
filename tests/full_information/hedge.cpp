#include <bandit_pca/baselines/set_leader.hpp>
#include <bandit_pca/full_information/capped_hedge.hpp>
#include <bandit_pca/full_information/matrix_hedge.hpp>
#include <support/allocations.hpp>
#include <support/subspace.hpp>
#include "mirror_oracle.hpp"

namespace mirror {
namespace {

using namespace support;

template <class Options>
Options random_hedge_options(bp::Random& random) {
  Options options{.eta = rates[random.index(4)], .seed = random.bits()};
  if (options.eta && random.index(2) == 0) options.share = random.uniform();
  return options;
}

template <class Real>
struct CappedHedgeSubject : SetSubject<bp::CappedHedge<Real>> {
  static bp::CappedHedge<Real> make(Index d, bp::Random& random) {
    const Index m = random_rank(d, random);
    return bp::CappedHedge<Real>(d, m, random_hedge_options<bp::CappedHedgeOptions>(random));
  }
};

template <class Scalar>
struct MatrixHedgeSubject {
  using Learner = bp::MatrixHedge<Scalar>;

  static Learner make(Index d, bp::Random& random) {
    return Learner(d, random_hedge_options<bp::MatrixHedgeOptions>(random));
  }

  static void feed(Learner& learner, bp::Random& random, double scale) {
    const Index d = learner.dimension();
    if (random.index(4) == 0) {
      learner.update(random_hermitian<Scalar>(d, random, -scale, scale));
    } else {
      learner.update(bp::rank_one(random.unit_vector<Scalar>(d), scale * (random.index(4) - 1)));
    }
  }

  static void feed_bad(Learner& learner, bp::Random& random) {
    const Index d = learner.dimension();
    bp::Matrix<Scalar> loss = bp::Matrix<Scalar>::Ones(d, d);
    switch (random.index(4)) {
      case 0:
        return learner.update(bp::rank_one(bad_vector<Scalar>(d, random)));
      case 1:
        return learner.update(
            bp::rank_one(loss.col(0), random.index(2) == 0 ? support::nan : 1e300));
      case 2:
        loss(0, d - 1) = d > 1 ? 2 : infinity;
        return learner.update(loss);
      default:
        loss.setOnes(d + 1, d + 1);
        return learner.update(loss);
    }
  }

  static void check_action(const Learner& learner, const bp::Vector<Scalar>& action) {
    REQUIRE(action.size() == learner.dimension());
    REQUIRE(std::abs(action.norm() - 1) <= tolerance<Scalar>);
  }

  static void check_state(const Learner& learner) {
    const Eigen::VectorXd values = spectrum(dense(learner.density())).values;
    REQUIRE(values.minCoeff() >= -tolerance<Scalar>);
    REQUIRE(std::abs(values.sum() - 1) <= tolerance<Scalar>);
  }
};

/// Losses in [0, 1], a round a column: random ones; ones that fall on the leaders; a late change.
std::vector<Eigen::MatrixXd> hard_losses(Index d, Index m, Index count) {
  bp::Random random(m);
  std::vector<Eigen::MatrixXd> losses(3, Eigen::MatrixXd::Zero(d, count));
  bp::SetLeader<> leader(d, m);
  for (Index t = 0; t < count; ++t) {
    for (Index i = 0; i < d; ++i) losses[0](i, t) = std::pow(random.uniform(), 1 + i);
    for (const Index i : leader.predict()) losses[1](i, t) = 1;
    leader.update(Eigen::VectorXd(losses[1].col(t)));
    losses[2].col(t).setOnes();
    losses[2].col(t).segment(t < count / 3 ? 0 : d - m, m).setZero();
  }
  return losses;
}

/// The Hedge bounds at several fixed rates, at the tuned one, and at the self-set one.
/// `play(eta)` returns the expected loss and the learner's own bound.
void check_hedge_bounds(
    double radius, double best, double largest_loss,
    const std::function<std::pair<double, std::optional<double>>(std::optional<double>)>& play) {
  CAPTURE(radius, best);
  for (const double eta : {0.05, 1.0, 8.0})
    CHECK(play(eta).first <= hedge_bound(eta, radius, best));
  CHECK(play(tuned_rate(radius, best)).first - best <= std::sqrt(2 * best * radius) + radius);
  const auto [loss, bound] = play(std::nullopt);
  CHECK(loss - best <= bound.value());
  CHECK(bound.value() <= 2 * std::sqrt(radius * loss) + 2.001 * largest_loss);
}

}  // namespace

TEMPLATE_TEST_CASE("CappedHedge conforms", "", float, double) {
  check_conformance<CappedHedgeSubject<TestType>>();
}

TEMPLATE_TEST_CASE("MatrixHedge conforms", "", ALL_SCALARS) {
  check_conformance<MatrixHedgeSubject<TestType>>();
}

TEST_CASE("CappedHedge equals its formula, and MatrixHedge equals it on diagonal losses") {
  const Index m = GENERATE(1, 3, 6);
  const std::optional<double> eta = rates[GENERATE(0, 1, 2, 3)];
  const double share = eta == 1.0 ? 0.02 : 0;
  bp::Random random(m);
  bp::CappedHedge<> learner(7, m, {.eta = eta, .share = share});
  bp::MatrixHedge<> matrix(7, {.eta = eta, .share = share});
  Oracle oracle(7, m, true, eta, share);
  for (int t = 0; t < 100; ++t) {
    const Eigen::VectorXd losses = random.normal_matrix(7, 1);
    const bp::Matrix<double> diagonal = losses.asDiagonal();
    REQUIRE(std::abs(learner.expected_loss(losses) -
                     Oracle::inner(oracle.matrix(), dense(diagonal))) <= 1e-8);
    learner.update(losses);
    matrix.update(diagonal);
    oracle.update(dense(diagonal));
    const Dense weights = dense(learner.weights()).asDiagonal();
    REQUIRE(distance(weights, oracle.matrix() / static_cast<double>(m)) <= 1e-8);
    if (m == 1) REQUIRE(distance(weights, dense(matrix.density())) <= 1e-8);
  }
  const Eigen::VectorXd weights = learner.weights();
  for (const Index i : learner.best()) REQUIRE((weights.array() > weights[i]).count() < m);
}

TEMPLATE_TEST_CASE("MatrixHedge equals its dense formula", "", ALL_SCALARS) {
  const double allowed = std::same_as<bp::RealOf<TestType>, float> ? 1e-4 : 1e-8;
  const std::optional<double> eta = rates[GENERATE(0, 1, 2, 3)];
  const double share = eta == 1.0 ? 0.02 : 0;
  bp::Random random(1);
  bp::MatrixHedge<TestType> learner(9, {.eta = eta, .share = share});
  Oracle oracle(9, 1, true, eta, share);
  const auto play = [&](const auto& feedback, const Dense& loss) {
    REQUIRE(std::abs(learner.expected_loss(feedback) - Oracle::inner(oracle.matrix(), loss)) <=
            allowed);
    learner.update(feedback);
    oracle.update(loss);
    REQUIRE(distance(dense(learner.density()), oracle.matrix()) <= allowed);
  };
  for (int t = 0; t < 100; ++t) {
    const auto term = bp::rank_one(random.unit_vector<TestType>(9), random.normal());
    play(term, term.weight * outer(dense(term.vector)));
    const auto matrix = random_hermitian<TestType>(9, random);
    if (t % 3 == 2) play(matrix, dense(matrix));
  }
  const Dense top = spectrum(oracle.matrix()).vectors.col(8);
  REQUIRE(distance(outer(dense(learner.best())), outer(top)) <= 10 * allowed);
}

TEST_CASE("MatrixHedge equals the exponential of the total loss on digits") {
  const Dense samples = digits(1797);
  bp::MatrixHedge<> learner(64, {.eta = 0.01});
  for (Index t = 0; t < samples.cols(); ++t)
    learner.update(bp::rank_one(samples.col(t).real(), -1));
  const Dense weights = support::apply(outer(samples), [](double s) { return std::exp(0.01 * s); });
  REQUIRE(distance(dense(learner.density()), weights / weights.trace()) <= 1e-8);
}

TEST_CASE("CappedHedge meets its regret bounds") {
  const Index d = 8;
  const Index m = GENERATE(1, 3, 6);
  const double radius = m * std::log(8.0 / m);
  const auto sequences = hard_losses(d, m, 3000);
  const auto play = [&](const Eigen::MatrixXd& losses, bp::CappedHedgeOptions options) {
    bp::CappedHedge<> learner(d, m, options);
    double loss = 0;
    for (Index t = 0; t < losses.cols(); ++t) {
      loss += learner.expected_loss(losses.col(t));
      learner.update(losses.col(t));
    }
    return std::pair(loss, learner.regret_bound());
  };
  for (const auto& losses : sequences) {
    const double best = least_sum(dense(losses.rowwise().sum()).asDiagonal(), m);
    check_hedge_bounds(radius, best, m,
                       [&](std::optional<double> eta) { return play(losses, {.eta = eta}); });
  }
  // In the last sequence one shift of the set brings the loss to 0.
  const double price = radius + m * (std::log(8 / (m * 1e-3)) - 3000 * std::log1p(-1e-3));
  CHECK(play(sequences[2], {.eta = 1, .share = 1e-3}).first <= hedge_bound(1, price, 0));
  CHECK(play(sequences[2], {.eta = 1}).first > hedge_bound(1, price, 0));
}

TEST_CASE("MatrixHedge meets its regret bounds") {
  const Index d = 5;
  bp::Random random(2);
  for (const bool against_leader : {false, true}) {
    std::vector<Dense> losses;
    Dense total = Dense::Zero(d, d);
    for (int t = 0; t < 600; ++t) {
      Dense loss = dense(random_hermitian<ComplexDouble>(d, random, 0, 1));
      if (against_leader && t > 0) loss = outer(spectrum(total).vectors.col(0));
      total += losses.emplace_back(loss);
    }
    check_hedge_bounds(std::log(d), least_sum(total, 1), 1, [&](std::optional<double> eta) {
      bp::MatrixHedge<ComplexDouble> learner(d, {.eta = eta});
      double sum = 0;
      for (const Dense& loss : losses) {
        sum += learner.expected_loss(loss);
        learner.update(loss);
      }
      return std::pair(sum, learner.regret_bound());
    });
  }
}

TEST_CASE("The Hedge learners' actions average to their weights") {
  bp::Random random(3);
  bp::MatrixHedge<> matrix(4, {.eta = 1});
  bp::CappedHedge<> sets(4, 2, {.eta = 1});
  matrix.update(random_hermitian<double>(4, random));
  sets.update(Eigen::VectorXd(Eigen::Vector4d(0, 2, 1, 3)));
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(4);
  Dense density = Dense::Zero(4, 4);
  Eigen::VectorXd weights = zero;
  for (int t = 0; t < 10'000; ++t) {
    density += outer(dense(matrix.predict())) / 10'000;
    for (const Index i : sets.predict()) weights[i] += 0.5 / 10'000;
    matrix.update(bp::rank_one(zero));
    sets.update(zero);
  }
  CHECK(distance(density, dense(matrix.density())) <= 0.015);
  CHECK((weights - sets.weights()).norm() <= 0.015);
}

TEST_CASE("Weights that underflow come back") {
  bp::MatrixHedge<float> matrix(2, {.eta = 1e4});
  bp::CappedHedge<float> sets(2, 1, {.eta = 1e4});
  for (const auto& [punished, count] : {std::pair{0, 100}, {1, 101}}) {
    const Eigen::VectorXf loss = Eigen::VectorXf::Unit(2, punished);
    for (int t = 0; t < count; ++t) {
      matrix.update(bp::rank_one(loss));
      sets.update(loss);
    }
    CHECK(matrix.expected_loss(bp::rank_one(loss)) <= 1e-12);
    CHECK(sets.expected_loss(loss) <= 1e-12);
  }
}

TEST_CASE("A self-set rate starts to learn after a million constant losses", "[long]") {
  const double level = GENERATE(0.0, 0.7);
  bp::CappedHedge<> sets(3, 2);
  bp::MatrixHedge<> matrix(2);
  Eigen::VectorXd losses = Eigen::VectorXd::Constant(3, level);
  bp::Matrix<double> loss = level * bp::Matrix<double>::Identity(2, 2);
  for (int t = 0; t < 1'000'100; ++t) {
    if (t == 1'000'000) losses[1] = loss(1, 1) = 1;
    sets.update(losses);
    matrix.update(loss);
  }
  CHECK(sets.weights()[1] <= 1e-6);
  CHECK(matrix.density()(1, 1) <= 1e-6);
}

TEST_CASE("The self-set Hedge learners are the same at any scale") {
  const auto run = [](double scale) {
    bp::Random random(4);
    bp::CappedHedge<> sets(4, 2);
    bp::MatrixHedge<> matrix(4);
    for (int t = 0; t < 50; ++t) {
      sets.update(Eigen::VectorXd(scale * random.unit_vector(4)));
      matrix.update(bp::rank_one(random.unit_vector(4), scale));
      matrix.update(random_hermitian<double>(4, random, 0, scale));
    }
    return std::pair(sets.weights(), dense(matrix.density()));
  };
  for (const double scale : {1e-200, 1e-30, 1e30, 1e200}) {
    CHECK((run(scale).first - run(1).first).norm() <= 1e-8);
    CHECK(distance(run(scale).second, run(1).second) <= 1e-8);
  }
}

TEMPLATE_TEST_CASE("A round of the Hedge learners allocates nothing", "", float, ComplexDouble) {
  const Index d = 150;
  bp::Random random(5);
  const auto loss = random_hermitian<TestType>(d, random);
  const auto term = bp::rank_one(random.unit_vector<TestType>(d));
  const Eigen::VectorXd losses = random.unit_vector(d);
  bp::MatrixHedge<TestType> matrix(d);
  bp::CappedHedge<> sets(d, 10);
  matrix.update(loss);
  CHECK(allocations_in([&] {
          (void)matrix.predict();
          matrix.update(term);
          matrix.update(loss);
          (void)sets.predict();
          sets.update(losses);
        }) == 0);
}

TEST_CASE("MatrixHedge takes any expression, and rank_one owns its vector") {
  bp::Random random(6);
  const auto loss = random_hermitian<double>(3, random);
  const Eigen::Matrix<double, 3, 3, Eigen::RowMajor> rows = loss;
  bp::MatrixHedge<> plain(3);
  bp::MatrixHedge<> varied(3);
  const auto term = bp::rank_one(Eigen::MatrixXd(loss).row(1).array() * 2);
  plain.update(loss);
  plain.update(bp::RankOne<>{2 * loss.row(1).transpose()});
  varied.update(rows);
  varied.update(term);
  CHECK(saved(plain) == saved(varied));
  CHECK(refuses("x", [&] { (void)bp::rank_one(loss); }));
  CHECK(refuses("dimension", [] { bp::MatrixHedge<>(65'537); }));
  for (const Index m : {0, 4}) CHECK(refuses("set_size", [&] { bp::CappedHedge<>(3, m); }));
}

TEST_CASE("MatrixHedge takes a diagonal matrix and a self-adjoint view") {
  bp::Random random(7);
  const Eigen::VectorXd entries = random.unit_vector(3);
  const auto loss = random_hermitian<double>(3, random);
  const Eigen::MatrixXd lower = loss.triangularView<Eigen::Lower>();
  bp::MatrixHedge<> learner(3, {.eta = 1});
  CHECK(std::abs(learner.expected_loss(entries.asDiagonal()) - entries.mean()) < 1e-15);
  learner.update(entries.asDiagonal());
  learner.update(lower.selfadjointView<Eigen::Lower>());
  Dense total = dense(loss);
  total.diagonal() += dense(entries);
  const Dense expected = support::apply(total, [](double value) { return std::exp(-value); });
  CHECK(distance(dense(learner.density()), expected / expected.trace()) < 1e-12);
  const Eigen::VectorXd long_diagonal = Eigen::VectorXd::Ones(1'000'000);
  CHECK(refuses("loss", [&] { learner.update(long_diagonal.asDiagonal()); }));
}

}  // namespace mirror
