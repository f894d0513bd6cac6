#pragma once

#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>
#include <limits>

/// Gram–Schmidt on contiguous vectors, against orthonormal columns U. Nothing here allocates.
namespace bandit_pca::detail {

/// What is left of a unit vector in a span after its projection is taken away.
template <AnyScalar Scalar>
inline constexpr double projection_error = 16 * std::numeric_limits<RealOf<Scalar>>::epsilon();

/// v ← v − UU*v, a column at a time.
template <Expression Columns, Expression Column>
EIGEN_ALWAYS_INLINE void subtract_projection(const Columns& basis, Column& vector) {
  for (Index j = 0; j < basis.cols(); ++j) {
    add_scaled(vector, -basis.col(j).dot(vector), basis.col(j));
  }
}

/// The same in two products, which is faster. Leaves U*v in the first entries of `overlaps`.
template <Expression Columns, Expression Column, AnyScalar Scalar>
void subtract_projection(const Columns& basis, Column& vector, Vector<Scalar>& overlaps) {
  overlaps.head(basis.cols()).noalias() = basis.adjoint() * vector;
  vector.noalias() -= basis * overlaps.head(basis.cols());
}

/// Calls `subtract`, which takes a projection from `vector`, until the rest is orthogonal, and
/// normalises it. Returns its length, or 0 if it is only rounding error or no longer than `least`.
template <Expression Column, std::invocable Subtract>
EIGEN_ALWAYS_INLINE double orthonormalise(Column& vector, double least, Subtract subtract) {
  // A pass that leaves most of the length leaves it orthogonal, and two passes are enough.
  double before = squared_length(vector);
  for (int pass = 0; pass < 2; ++pass) {
    subtract();
    const double after = squared_length(vector);
    if (after <= least * least) break;
    if (after > before / 2) {
      const double length = std::sqrt(after);
      reals(vector) *= static_cast<RealOf<typename Column::Scalar>>(1 / length);
      return length;
    }
    before = after;
  }
  return 0;
}

/// Orthonormalises `vector` against the first `count` columns of `basis`. False if nothing is left.
template <AnyScalar Scalar>
bool make_orthogonal(const Matrix<Scalar>& basis, Index count, Eigen::Ref<Vector<Scalar>> vector) {
  const auto subtract = [&] { subtract_projection(basis.leftCols(count), vector); };
  return orthonormalise(vector, 1e-100, subtract) > 0;
}

/// Sets `vector` to a uniformly random unit vector outside what `subtract` takes from it.
template <Expression Column, std::invocable Subtract>
void draw_orthogonal(Random& random, Column& vector, Subtract subtract) {
  using Scalar = typename Column::Scalar;
  // A draw fails if it is all but inside the span: once in thousands at the worst.
  constexpr int most_draws = 16;
  const double least = projection_error<Scalar> * std::sqrt(vector.size());
  for (int draw = 0; draw < most_draws; ++draw) {
    for (Scalar& entry : vector) entry = random.normal<Scalar>();
    if (orthonormalise(vector, least, subtract) > 0) return;
  }
  reals(vector).normalize();
}

/// Makes columns `first` to `last` − 1 orthonormal, each to all before it. A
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

/// One Gram–Schmidt step on column j, against all the others. `scratch` and `overlaps` are
/// workspace, at least as long as a column and as a row.
template <AnyScalar Scalar>
void repair_column(Eigen::Ref<Matrix<Scalar>> vectors, Index j, Vector<Scalar>& scratch,
                   Vector<Scalar>& overlaps) {
  auto column = scratch.head(vectors.rows());
  column = vectors.col(j);
  vectors.col(j).setZero();
  subtract_projection(vectors, column, overlaps);
  reals(column).normalize();
  vectors.col(j) = column;
}

}  // namespace bandit_pca::detail
