#include <bandit_pca/full_information/simplex_eg.hpp>
#include <bandit_pca/simulation/simplex_minimum.hpp>
#include <support/allocations.hpp>
#include <support/subspace.hpp>
#include "mirror_oracle.hpp"

namespace mirror {
namespace {

using namespace support;

template <class Real>
struct SimplexEgSubject {
  [[maybe_unused]] static constexpr bool plays_its_weights = true;
  using Learner = bp::SimplexEg<Real>;

  static Learner make(Index d, bp::Random& random) {
    return Learner(d, {.eta = rates[random.index(4)], .risk_aversion = 2 * random.uniform()});
  }

  static void feed(Learner& learner, bp::Random& random, double scale) {
    const Index d = learner.dimension();
    const auto matrix = random_hermitian<Real>(d, random, 0, scale);
    const auto term = bp::rank_one(random.unit_vector<Real>(d), scale);
    const Eigen::VectorXd gains = scale * random.unit_vector(d);
    switch (random.index(4)) {
      case 0:
        return learner.update(matrix);
      case 1:
        return learner.update(term);
      case 2:
        return learner.update(bp::with_gains(matrix, gains));
      default:
        return learner.update(bp::with_gains(term, gains));
    }
  }

  static void feed_bad(Learner& learner, bp::Random& random) {
    const Index d = learner.dimension();
    bp::Matrix<Real> matrix = bp::Matrix<Real>::Ones(d, d);
    switch (random.index(4)) {
      case 0:
        return learner.update(bp::rank_one(bad_vector<Real>(d, random)));
      case 1:
        return learner.update(bp::rank_one(bp::Vector<Real>(1e10F * matrix.col(0)), 1e300));
      case 2:
        return learner.update(bp::with_gains(matrix, bad_vector<double>(d, random)));
      default:
        matrix(0, d - 1) = d > 1 ? 2 : infinity;
        return learner.update(matrix);
    }
  }

  static void check_action(const Learner& learner, const bp::Vector<Real>& action) {
    REQUIRE(action.size() == learner.dimension());
    check_distribution(action.template cast<double>(), tolerance<Real>);
  }

  static void check_state(const Learner& learner) { check_action(learner, learner.weights()); }
};

}  // namespace

TEMPLATE_TEST_CASE("SimplexEg conforms", "", float, double) {
  check_conformance<SimplexEgSubject<TestType>>();
}

TEST_CASE("SimplexEg equals its formula, with and without gains") {
  const std::optional<double> eta = rates[GENERATE(0, 1, 3)];
  bp::Random random(1);
  const Dense samples = GENERATE(true, false) ? random_samples<double>(6, 100, random)
                                              : Dense(digits(100).middleRows(18, 12));
  const Index d = samples.rows();
  bp::SimplexEg<> learner(d, {.eta = eta, .risk_aversion = 3});
  Oracle oracle(d, 1, true, eta);
  for (Index t = 0; t < samples.cols(); ++t) {
    const auto term = bp::rank_one(samples.col(t).real(), 2);
    const bp::Matrix<double> matrix = 2 * outer(samples.col(t)).real();
    const Eigen::VectorXd gains = random.unit_vector(d);
    Dense half_gradient = product(dense(matrix), oracle.matrix().diagonal());
    if (t % 4 >= 2) half_gradient = 3 * half_gradient - dense(gains) / 2;
    if (t % 4 == 0) learner.update(matrix);
    if (t % 4 == 1) learner.update(term);
    if (t % 4 == 2) learner.update(bp::with_gains(matrix, gains));
    if (t % 4 == 3) learner.update(bp::with_gains(term, gains));
    oracle.update(half_gradient.asDiagonal());
    REQUIRE(distance(dense(learner.predict()), oracle.matrix().diagonal()) <= 1e-8);
  }
  if (!eta) REQUIRE(std::abs(learner.regret_bound().value() - 4 * oracle.total_gap()) <= 1e-8);
}

TEST_CASE("SimplexEg meets its regret bounds") {
  const Index d = 5;
  const bool against_leader = GENERATE(false, true);
  bp::Random random(2);
  Eigen::MatrixXd samples = random_samples<double>(d, 500, random).real();
  bp::Matrix<double> total = bp::Matrix<double>::Zero(d, d);
  double range = 0;  // r
  for (auto x : samples.colwise()) {
    if (against_leader) {
      // On a diagonal total the leader puts most weight on the least entry.
      Index heaviest = 0;
      total.diagonal().minCoeff(&heaviest);
      x.setUnit(heaviest);
    }
    total += outer(dense(x)).real();
    range = (std::max)(range, std::pow(x.maxCoeff() - x.minCoeff(), 2) / 2);
  }
  const auto play = [&](std::optional<double> eta, double gain) {
    bp::SimplexEg<> learner(d, {.eta = eta});
    const Eigen::VectorXd gains = Eigen::VectorXd::LinSpaced(d, 0, gain);
    double loss = 0;
    for (const auto x : samples.colwise()) {
      loss += std::pow(learner.predict().dot(x), 2) - learner.predict().dot(gains);
      learner.update(bp::with_gains(bp::rank_one(x), gains));
    }
    const double best = bp::detail::simplex_minimum(total, 500 * gains);
    if (!eta) CHECK(loss - best <= learner.regret_bound().value());
    return loss;
  };
  const double best = bp::detail::simplex_minimum(total, Eigen::VectorXd::Zero(d));
  const double tuned = 2 / (range + std::sqrt(range * best / std::log(d)));
  for (const double eta : {0.1 / range, 1 / range, 1.9 / range, tuned}) {
    CHECK(play(eta, 0) <= best / (1 - eta * range / 2) + 2 * std::log(d) / eta);
  }
  play(std::nullopt, 0);
  play(std::nullopt, 0.3);
}

TEST_CASE("SimplexEg takes a diagonal covariance") {
  const Eigen::VectorXd variances = Eigen::Vector2d(1, 3);
  bp::SimplexEg<> plain(2, {.eta = 1});
  bp::SimplexEg<> rewarded = plain;
  plain.update(variances.asDiagonal());
  rewarded.update(bp::with_gains(variances.asDiagonal(), variances));
  CHECK(std::abs(plain.weights()(0) - 1 / (1 + std::exp(-1))) < 1e-15);
  CHECK(std::abs(rewarded.weights()(0) - 0.5) < 1e-15);
}

TEST_CASE("A round of SimplexEg allocates nothing") {
  bp::Random random(3);
  const auto matrix =
      bp::with_gains(random_hermitian<double>(20, random, 0, 1), random.unit_vector(20));
  const auto term = bp::rank_one(random.unit_vector(20));
  bp::SimplexEg<> learner(20);
  learner.update(matrix);
  CHECK(allocations_in([&] {
          (void)learner.predict();
          learner.update(matrix);
          learner.update(term);
        }) == 0);
  CHECK(refuses("risk_aversion", [] { bp::SimplexEg<>(2, {.risk_aversion = -1}); }));
}

}  // namespace mirror
