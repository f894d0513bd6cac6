#include <bandit_pca/core/measured_copy.hpp>
#include <support/catch.hpp>

using support::refusal;
using support::refuses;

TEST_CASE("a refusal names the argument, what was expected and what came") {
  CHECK(refusal([] { bp::detail::require_dense_dimension(65'537); }) ==
        "bandit_pca: dimension must be in [1, 65536], but is 65537");
  CHECK(refusal([] { bp::detail::require_positive("eta", -0.5); }) ==
        "bandit_pca: eta must be > 0, but is -0.5");
  CHECK(refusal([] { bp::detail::require_between("gamma", support::nan, 0, 1); }) ==
        "bandit_pca: gamma must be in [0, 1], but is nan");
}

TEMPLATE_TEST_CASE("only NaN and infinity are not finite", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  for (const TestType value : {Limits::max(), Limits::lowest(), Limits::denorm_min()}) {
    CHECK(bp::detail::is_finite(value));
  }
  for (const TestType value : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()}) {
    CHECK_FALSE(bp::detail::is_finite(value));
    CHECK_FALSE(bp::detail::is_finite(std::complex<TestType>(0, value)));
  }
}

TEST_CASE("a vector may be any row, column or expression") {
  const Eigen::Matrix<double, 3, 3, Eigen::RowMajor> table{{1, 2, 3}, {2, 5, 6}, {3, 6, 9}};
  const auto copy = [](const auto& source) {
    bp::Vector<ComplexFloat> workspace(3);
    bp::detail::copy_vector("x", source, workspace);
    return workspace;
  };
  const Eigen::Vector3cf expected(1, 2, 3);
  CHECK(copy(table.row(0)) == expected);
  CHECK(copy(table.col(0)) == expected);
  CHECK(copy(table.topRows(1)) == expected);
  CHECK(copy(Eigen::MatrixXd(table.col(0))) == expected);
  CHECK(copy(table.col(2).array() / 3) == expected);
  CHECK(copy(expected.array() + 0) == expected);
  CHECK(copy(table * Eigen::Vector3d::UnitX()) == expected);
  CHECK(refusal([&] { copy(table); }) == "bandit_pca: x must be a vector of size 3, but is 3x3");
  CHECK(refuses("x", [&] { copy(table.row(0) * 1e300); }));
}

TEST_CASE("a Hermitian matrix may be off by rounding only") {
  bp::Matrix<double> workspace(2, 2);
  const auto with_corner = [&](double corner) {
    return refusal([&] {
      bp::detail::copy_hermitian("L", Eigen::Matrix2d{{1, 2}, {corner, 1}} * 1e-30, workspace);
    });
  };
  CHECK(with_corner(2 + 1e-14).empty());
  CHECK(with_corner(2.001).starts_with("bandit_pca: L must be Hermitian"));
}
