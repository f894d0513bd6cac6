#include <bandit_pca/core/centring.hpp>
#include <support/allocations.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

TEMPLATE_TEST_CASE("Centred samples sum to the exact scatter matrix", "", float, ComplexDouble) {
  bp::Random random(1);
  const bp::Matrix<TestType> samples = random.normal_matrix<TestType>(4, 30).array() + 10'000;
  bp::detail::Centring<TestType> centring(4, true);
  support::Dense scatter = support::Dense::Zero(4, 4);
  for (Index t = 0; t < samples.cols(); ++t) {
    const auto preview = centring.centred(samples.col(t));
    REQUIRE((centring.stage(samples.col(t)) == preview));
    REQUIRE(support::allocations_in([&] { centring.add(samples.col(t)); }) == 0);
    scatter += support::outer(support::dense(preview));
  }
  const support::Dense wide = support::dense(samples);
  const Eigen::VectorXcd mean = wide.rowwise().mean();
  REQUIRE(support::distance(support::dense(centring.mean()), mean) < 1e-10);
  REQUIRE(support::distance(scatter, support::outer(wide.colwise() - mean)) < 1e-9);
}

TEST_CASE("Centring that is off only checks") {
  bp::detail::Centring<double> centring(2, false);
  REQUIRE((centring.add(Eigen::RowVector2d(1, 2)) == Eigen::Vector2d(1, 2)));
  REQUIRE(centring.mean().isZero(0));
  for (const double bad : {support::nan, -support::infinity, -1e101}) {
    REQUIRE(support::refuses("sample", [&] { centring.add(Eigen::Vector2d(1, bad)); }));
  }
  REQUIRE(support::refuses<std::logic_error>("commit", [&] { centring.commit(); }));
  REQUIRE(centring.count() == 1);
}
