#include <bandit_pca/baselines/ccipca.hpp>
#include <bandit_pca/full_information/simplex_eg.hpp>
#include <bandit_pca/simulation/covariances.hpp>
#include <bandit_pca/simulation/loss_matrices.hpp>
#include <bandit_pca/simulation/loss_vectors.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bandit_pca/simulation/simplex_minimum.hpp>
#include <bandit_pca/simulation/subspace_samples.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

TEST_CASE("LossVectors charges a set its sum") {
  using Set = Eigen::Matrix<Index, 2, 1>;
  const Eigen::MatrixXd losses{{1, 4}, {2, 0}, {8, 1}};
  bp::LossVectors<double> environment(3, 2, bp::columns_of(losses));
  for (const Set& bad : {Set(1, 1), Set(2, 0), Set(-1, 0), Set(0, 3)}) {
    REQUIRE(support::refuses("action", [&] { environment.respond(bad); }));
  }
  REQUIRE(environment.respond(Set(0, 2)).loss == 9);
  REQUIRE((environment.respond(Set(0, 2)).feedback == losses.col(1)));
  REQUIRE(environment.respond(Set(1, 2)).loss == 10);
  REQUIRE(environment.best_loss() == 10);
  REQUIRE(support::refuses("sequence", [] { bp::LossVectors<double>(3, 2, nullptr); }));
  REQUIRE(support::refuses("data", [] { bp::columns_of(Eigen::MatrixXd(3, 0)); }));
}

TEST_CASE("LossMatrices charges the quadratic form") {
  bp::Random random(1);
  bp::LossMatrices<ComplexFloat> environment(
      4, [&](std::int64_t) { return support::random_hermitian<ComplexFloat>(4, random); });
  support::Dense total = support::Dense::Zero(4, 4);
  for (int t = 0; t < 5; ++t) {
    const auto direction = random.unit_vector<ComplexFloat>(4);
    const auto response = environment.respond(direction);
    const support::Dense loss = support::dense(response.feedback);
    REQUIRE(std::abs(response.loss - support::quadratic(loss, support::dense(direction))) < 1e-12);
    total += loss;
  }
  REQUIRE(std::abs(environment.best_loss() - support::spectrum(total).values(0)) < 1e-6);
}

TEST_CASE("SubspaceSamples charges what a basis misses") {
  const bool center = GENERATE(false, true);
  bp::Random random(2);
  const support::Dense samples = random.normal_matrix<ComplexDouble>(5, 12).array() + 1;
  const support::Dense basis = support::random_orthonormal<ComplexDouble>(5, 2, random);
  bp::SubspaceSamples<ComplexDouble> environment(5, 2, bp::columns_of(samples), {.center = center});
  double total = 0;
  for (Index t = 0; t < samples.cols(); ++t) {
    const auto response = environment.respond(basis);
    REQUIRE((response.feedback == samples.col(t)));
    total += response.loss;
  }
  const Eigen::VectorXcd mean = samples.rowwise().mean() * (center ? 1.0 : 0.0);
  const support::Dense scatter = support::outer(samples.colwise() - mean);
  REQUIRE(std::abs(total - scatter.trace().real() + support::quadratic(scatter, basis)) < 1e-11);
  REQUIRE(std::abs(environment.best_loss() - support::spectrum(scatter).values.head(3).sum()) <
          1e-11);
}

TEST_CASE("simplex_minimum finds a planted minimum") {
  for (int seed = 0; seed < 40; ++seed) {
    bp::Random random(seed);
    const Index d = 1 + random.index(20);
    const Eigen::MatrixXd quadratic =
        support::outer(support::dense(random.normal_matrix(d, random.index(2 * d)))).real();
    // A point is a minimum if its slopes are equal where it has weight, and no lower elsewhere.
    Eigen::VectorXd weights = Eigen::VectorXd::Unit(d, d - 1);
    Eigen::VectorXd slopes = Eigen::VectorXd::Zero(d);
    for (Index i = 0; i + 1 < d; ++i)
      (random.index(2) == 0 ? weights : slopes)(i) = random.uniform();
    weights /= weights.sum();
    const Eigen::VectorXd pull = quadratic.lazyProduct(weights);
    const Eigen::VectorXd gains = 2 * pull - slopes;
    const double scale = std::pow(1e30, seed % 3 - 1);
    CAPTURE(seed);
    REQUIRE(std::abs(bp::detail::simplex_minimum(scale * quadratic, scale * gains) / scale -
                     weights.dot(pull - gains)) < 1e-10);
  }
}

TEST_CASE("LossMatrices expands a rank-one loss") {
  bp::LossMatrices<double, bp::RankOne<double>> environment(
      2, [](std::int64_t) { return bp::rank_one(Eigen::Vector2d(3, 4), -2); });
  REQUIRE(environment.respond(Eigen::Vector2d(0, 1)).loss == -32);
  REQUIRE(std::abs(environment.best_loss() + 50) < 1e-12);
}

TEST_CASE("Covariances charges variance less gains") {
  const Eigen::MatrixXd covariance{{1, 0}, {0, 3}};
  bp::Covariances<double> plain(
      2, [&](std::int64_t) -> const auto& { return covariance; });
  REQUIRE(plain.respond(Eigen::Vector2d(0.5, 0.5)).loss == 1);
  REQUIRE(std::abs(plain.best_loss() - 0.75) < 1e-12);

  // A weight w on the first entry costs 2(2w − 1)² − 4w, which is least at w = 3/4.
  bp::Covariances<double, bp::WithGains<bp::RankOne<double>>> market(
      2,
      [](std::int64_t) {
        return bp::with_gains(bp::rank_one(Eigen::Vector2d(1, -1)), Eigen::Vector2d(4, 0));
      },
      {.risk_aversion = 2});
  bp::SimplexEg<double> learner(2, {.risk_aversion = 2});
  const double regret = bp::regret(learner, market, 1'000);
  REQUIRE(std::abs(market.best_loss() + 2'500) < 1e-8);
  REQUIRE((regret >= 0.5 && regret < 50));
}

TEST_CASE("SubspaceSamples centres as its learner does, unless it is told") {
  // The second axis has all of the variance, and the first a large mean.
  const Eigen::MatrixXd samples{{5, 5}, {1, -1}};
  const auto regret = [&](bool learner_centers, std::optional<bool> center) {
    bp::Ccipca<> learner(2, 1, {.center = learner_centers});
    bp::SubspaceSamples<> environment(2, 1, bp::columns_of(samples), {.center = center});
    return bp::regret(learner, environment, 1'000);
  };
  CHECK(regret(true, std::nullopt) == regret(true, true));
  CHECK(regret(false, std::nullopt) == regret(false, false));
  CHECK(regret(true, std::nullopt) < 10);
  CHECK(regret(true, false) > 10'000);
}
