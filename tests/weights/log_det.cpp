#include <bandit_pca/core/random.hpp>
#include <bandit_pca/weights/log_det.hpp>
#include <support/catch.hpp>

TEST_CASE("the log-det renormalisation shifts any values to weights that sum to 1") {
  bp::Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Index d = 1 + random.index(40);
    const double scale = std::pow(10, 60 * random.uniform() - 30);
    const Eigen::VectorXd before = scale * random.normal_matrix(d, 1);
    Eigen::VectorXd after = before;
    bp::renormalise_log_det(after);
    CAPTURE(trial, d, scale);
    REQUIRE(after.minCoeff() >= 1);
    REQUIRE(std::abs(after.cwiseInverse().sum() - 1) < 1e-13);
    const Eigen::ArrayXd gaps = before.array() - before.minCoeff();
    REQUIRE(((after.array() - after.minCoeff() - gaps).abs() <= 1e-13 * (1 + gaps)).all());
  }
}

TEST_CASE("the log-det renormalisation refuses what is not finite") {
  for (const Eigen::Vector2d& bad :
       {Eigen::Vector2d(1, support::nan), Eigen::Vector2d(-1e308, 1e308)}) {
    Eigen::VectorXd values = bad;
    CHECK(support::refuses("values", [&] { bp::renormalise_log_det(values); }));
    CHECK(values[0] == bad[0]);
  }
}
