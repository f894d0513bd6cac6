#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

TEST_CASE("gram_schmidt keeps the span and replaces what adds nothing") {
  bp::Random random(1);
  bp::Matrix<ComplexDouble> basis = random.normal_matrix<ComplexDouble>(5, 5);
  basis.col(1) = basis.col(0) + 1e-6 * basis.col(1);
  basis.col(2) = basis.col(0);
  basis.col(3).setZero();
  const support::Dense span = support::orthonormalised(basis.leftCols(2));
  bp::detail::gram_schmidt(basis, 0, 5);
  REQUIRE(support::orthonormality_error(basis) < 1e-14);
  REQUIRE(support::distance(support::outer(basis.leftCols(2)), support::outer(span)) < 1e-8);
}
