#pragma once

#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Takes from `vector` its parts along the first `count` columns of `basis`, which are orthonormal,
/// and normalises what is left. Returns false if that is only rounding error.
template <AnyScalar Scalar>
bool make_orthogonal(const Matrix<Scalar>& basis, Index count, Eigen::Ref<Vector<Scalar>> vector) {
  // A pass that leaves most of the length leaves it orthogonal, and two passes are enough.
  double before = squared_length(vector);
  for (int pass = 0; pass < 2; ++pass) {
    for (Index j = 0; j < count; ++j) add_scaled(vector, -basis.col(j).dot(vector), basis.col(j));
    const double after = squared_length(vector);
    if (after > before / 2 && after > 1e-200) {
      reals(vector) *= 1 / std::sqrt(after);
      return true;
    }
    before = after;
  }
  return false;
}

/// Makes columns `first` to `last` − 1 orthonormal, each to all before it, without allocating. A
/// column with nothing new in it, such as a zero one, is replaced by the axis that has the most.
template <AnyScalar Scalar>
requires std::same_as<Scalar, DoubleOf<Scalar>>
void gram_schmidt(Matrix<Scalar>& basis, Index first, Index last) {
  for (Index j = first; j < last; ++j) {
    auto column = basis.col(j);
    if (make_orthogonal<Scalar>(basis, j, column)) continue;
    column.setZero();
    for (Index i = 0; i < j; ++i) column.real() += basis.col(i).cwiseAbs2();
    Index axis = 0;
    column.real().minCoeff(&axis);
    column.setUnit(axis);
    make_orthogonal<Scalar>(basis, j, column);
  }
}

/// One Gram–Schmidt step on column u: u ← u − Σ (v*u)v over the others, and then to unit length.
/// `scratch` and `overlaps` are workspace, at least as long as a column and as a row.
template <AnyScalar Scalar>
void repair_column(Eigen::Ref<Matrix<Scalar>> vectors, Index j, Vector<Scalar>& scratch,
                   Vector<Scalar>& overlaps) {
  auto column = scratch.head(vectors.rows());
  column = vectors.col(j);
  overlaps.head(vectors.cols()).noalias() = vectors.adjoint() * column;
  overlaps[j] = 0;
  column.noalias() -= vectors * overlaps.head(vectors.cols());
  reals(column).normalize();
  vectors.col(j) = column;
}

}  // namespace bandit_pca::detail
