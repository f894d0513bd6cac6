#pragma once

#include <algorithm>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/inner_products.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// Orthonormal columns and the eigenvalue of each, in decreasing order.
template <AnyScalar Scalar>
struct Eigenpairs {
  Matrix<Scalar> vectors;
  Vector<double> values;
};

/// Gives A·Q for a matrix Q.
template <class F, class Scalar>
concept MatrixProduct = requires(const F& times, const Matrix<Scalar>& columns) {
  { times(columns) } -> std::convertible_to<Matrix<Scalar>>;
};

/// The `count` leading eigenpairs of a positive semidefinite A of at most this norm, in the
/// complement of the orthonormal columns of `basis`, by block Lanczos with full
/// reorthogonalisation.
///
/// The start is random, from a fixed seed: a warm one could hide a direction. The values are always
/// v*Av of the vectors, converged or not.
template <AnyScalar Scalar, MatrixProduct<Scalar> Times>
Eigenpairs<Scalar> leading_eigenpairs(const Times& times, double norm, Matrix<Scalar> basis,
                                      Index count) {
  constexpr double tolerance = 1e-10;
  constexpr double rounding = 1e-14;
  // Only a spectrum without gaps takes so many, and there the values are by then within 0.1%.
  constexpr Index most_steps = 40;
  // A space that so few steps would fill is taken whole.
  constexpr Index few_steps = 8;

  const Index first = basis.cols();
  const Index room = basis.rows() - first;
  const double scale = (std::max)(norm, 1e-290);
  const Index usual_width = count + 2;
  Matrix<Scalar> block = Random().normal_matrix<Scalar>(
      basis.rows(), room / few_steps < usual_width ? room : usual_width);
  Matrix<Scalar> projected;
  HermitianSolver<Scalar> solver;
  for (Index step = 1, next_check = 2;; ++step) {
    const Index width = (std::min)(block.cols(), room - projected.cols());
    const Index size = projected.cols() + width;
    basis.conservativeResize(Eigen::NoChange, first + size);
    basis.rightCols(width) = block.leftCols(width);
    gram_schmidt(basis, basis.cols() - width, basis.cols());

    block = times(basis.rightCols(width));
    reals(block) *= 1 / scale;
    const Matrix<Scalar> overlaps = inner_products<Scalar>(basis, block);
    block.noalias() -= basis * overlaps;
    projected.conservativeResize(size, size);
    projected.bottomRows(width) = overlaps.bottomRows(size).adjoint();

    bool done = size == room || step == most_steps;
    if (!done && step < next_check) continue;
    next_check = step + 1 + step / 3;
    const Matrix<Scalar> mix = solver.principal_axes(projected, count);
    const Vector<double> values = solver.values().head(count).cwiseMax(0.0);
    if (!done) {
      const Matrix<Scalar> residuals = block * mix.bottomRows(width);
      done = (residuals.colwise().norm().transpose().array() <=
              tolerance * values.array() + rounding * values(0))
                 .all();
    }
    if (done) return {basis.rightCols(size) * mix, scale * values};
  }
}

}  // namespace bandit_pca::detail
