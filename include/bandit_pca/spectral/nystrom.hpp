#pragma once

#include <bandit_pca/spectral/leading_eigenpairs.hpp>

namespace bandit_pca::detail {

/// The eigenpairs of AQ(Q*AQ)⁺Q*A, after so many steps of subspace iteration have turned the Q of
/// unit columns towards the leading eigenvectors of a positive semidefinite A.
///
/// This approximation never exceeds A in any direction, and agrees with it on Q.
template <AnyScalar Scalar, MatrixProduct<Scalar> Times>
Eigenpairs<Scalar> nystrom_pairs(const Times& times, Matrix<Scalar> start, int steps) {
  // Dividing by less of the largest value would magnify rounding error.
  constexpr double resolution = 1e-13;
  const Index width = start.cols();
  Eigenpairs<Scalar> pairs{std::move(start), {}};
  LargeHermitianSolver<Scalar> solver;
  for (int step = 0; step < steps; ++step) {
    const Matrix<Scalar> image = times(pairs.vectors);
    Matrix<Scalar> projected(width, width);
    inner_products<Scalar>(pairs.vectors, image, projected, true);
    auto [mix, values] = solver.leading_pairs(projected, width);
    const double least = (std::max)(resolution * values(0), 1e-280);
    for (Index j = 0; j < width; ++j)
      mix.col(j) *= values(j) > least ? 1 / std::sqrt(values(j)) : 0;
    pairs = singular_pairs<Scalar>(product<Scalar>(image, mix), width);
  }
  return pairs;
}

}  // namespace bandit_pca::detail
