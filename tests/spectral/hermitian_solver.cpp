#include <bandit_pca/spectral/divide_and_conquer.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <bandit_pca/spectral/large_hermitian_solver.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

namespace {

template <bp::AnyScalar Scalar, std::default_initializable Solver>
void check_hermitian_solver() {
  Solver solver;
  solver.reserve(45);
  for (int seed = 0; seed < 140; ++seed) {
    bp::Random random(seed);
    const Index size = seed < 5 ? seed + 1 : 1 + random.index(45);
    // Spectra that are plain, zero, of low rank, graded, repeated, clustered and indefinite.
    Eigen::VectorXd values(size);
    for (Index i = 0; i < size; ++i) {
      const double u = random.uniform();
      values(i) = std::array{u,
                             0.0,
                             i < 2 ? u : 0,
                             std::pow(1e-30, u),
                             std::floor(3 * u),
                             1 + 1e-14 * u,
                             u - 0.7}[seed % 7];
    }
    const support::Dense matrix = support::compose(
        support::dense(support::random_orthonormal<Scalar>(size, size, random)), values);
    const double scale = std::pow(1e100, seed % 5 - 2);
    solver.start(size) = support::narrow<Scalar>(scale * matrix);
    solver.solve();
    bp::Matrix<Scalar> vectors(size, 1 + random.index(size));
    solver.leading_vectors(vectors);

    CAPTURE(seed);
    std::sort(values.begin(), values.end(), std::greater<>());
    REQUIRE((solver.values() / scale - values).norm() < 1e-13);
    support::Dense found = support::dense(vectors);
    REQUIRE(support::orthonormality_error(found) < 1e-13);
    const support::Dense image = support::product(matrix, found);
    for (Index j = 0; j < found.cols(); ++j) found.col(j) *= values(j);
    REQUIRE(support::distance(image, found) < 1e-13);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("The Hermitian solver finds a known spectrum", "", double, ComplexDouble) {
  using namespace bp::detail;
  check_hermitian_solver<TestType, HermitianSolver<TestType, ImplicitQl>>();
  check_hermitian_solver<TestType, HermitianSolver<TestType, DivideAndConquer>>();
  check_hermitian_solver<TestType, LargeHermitianSolver<TestType>>();
}

TEST_CASE("The Hermitian solver scales a matrix whose diagonal is zero") {
  bp::detail::HermitianSolver<double> solver;
  solver.reserve(2);
  solver.start(2)(1, 0) = -1e200;
  solver.solve();
  REQUIRE((solver.values() / 1e200 - Eigen::Vector2d(1, -1)).norm() < 1e-15);
}
