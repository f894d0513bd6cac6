#pragma once

#include <algorithm>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/inner_products.hpp>
#include <bandit_pca/kernels/panel_product.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/spectral/large_hermitian_solver.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// The `count` leading eigenpairs of FF*, from those of F*F. Vector j is orthonormal only to within
/// rounding times λ₁/λⱼ, and is zero where that leaves nothing.
template <AnyScalar Scalar>
Eigenpairs<Scalar> singular_pairs(const Eigen::Ref<const Matrix<Scalar>>& factor, Index count) {
  constexpr double resolution = 1e-15;
  const Index size = (std::max)(factor.cols(), count);
  Matrix<Scalar> gram = Matrix<Scalar>::Zero(size, size);
  PanelProduct<Scalar>().add_gram(factor, gram);
  auto [mix, values] = LargeHermitianSolver<Scalar>().leading_pairs(gram, count);
  const double noise = (std::max)(resolution * values(0), 1e-280);
  for (Index j = 0; j < count; ++j) {
    if (values(j) <= noise) values(j) = 0;
    mix.col(j) *= values(j) > 0 ? 1 / std::sqrt(values(j)) : 0;
  }
  return {product<Scalar>(factor, mix.topRows(factor.cols())), values};
}

/// Gives A·Q for a matrix Q.
template <class F, class Scalar>
concept MatrixProduct = requires(const F& times, const Matrix<Scalar>& columns) {
  { times(columns) } -> std::convertible_to<Matrix<Scalar>>;
};

/// Ends an orthonormal basis with columns that span what is new in `block`.
template <AnyScalar Scalar>
void write_last_columns(Matrix<Scalar>& block, Matrix<Scalar>& basis) {
  const Index first = basis.cols() - block.cols();
  gram_schmidt(block, 0, block.cols());
  const Matrix<Scalar> overlaps = inner_products<Scalar>(basis.leftCols(first), block);
  basis.rightCols(block.cols()) = block - product<Scalar>(basis.leftCols(first), overlaps);
  // Taking away so little leaves the block orthonormal, and is the rule after the first step.
  if (squared_length(overlaps) > 1e-16) gram_schmidt(basis, first, basis.cols());
}

/// The `count` leading eigenpairs of a positive semidefinite A of at most this norm, in the
/// complement of the orthonormal columns of `basis`, by block Lanczos with full
/// reorthogonalisation.
///
/// The start is random, from a fixed seed: a warm one could hide a direction. The values are always
/// v*Av of the vectors, converged or not. It stops at residuals of `tolerance` times each value.
template <AnyScalar Scalar, MatrixProduct<Scalar> Times>
Eigenpairs<Scalar> leading_eigenpairs(const Times& times, double norm, Matrix<Scalar> basis,
                                      Index count, double tolerance = 1e-10) {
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
  LargeHermitianSolver<Scalar> solver;
  for (Index step = 1, next_check = 2;; ++step) {
    const Index width = (std::min)(block.cols(), room - projected.cols());
    const Index size = projected.cols() + width;
    basis.conservativeResize(Eigen::NoChange, first + size);
    block.conservativeResize(Eigen::NoChange, width);
    write_last_columns(block, basis);

    block = times(basis.rightCols(width));
    reals(block) *= 1 / scale;
    const Matrix<Scalar> overlaps = inner_products<Scalar>(basis, block);
    block -= product<Scalar>(basis, overlaps);
    projected.conservativeResize(size, size);
    projected.bottomRows(width) = overlaps.bottomRows(size).adjoint();

    bool done = size == room || step == most_steps;
    if (!done && step < next_check) continue;
    next_check = step + 1 + step / 3;
    const auto [mix, values] = solver.leading_pairs(projected, count);
    if (!done) {
      const Matrix<Scalar> residuals = product<Scalar>(block, mix.bottomRows(width));
      done = (residuals.colwise().norm().transpose().array() <=
              tolerance * values.array() + rounding * values(0))
                 .all();
    }
    if (done) return {product<Scalar>(basis.rightCols(size), mix), scale * values};
  }
}

}  // namespace bandit_pca::detail
