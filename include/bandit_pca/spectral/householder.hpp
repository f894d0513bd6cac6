#pragma once

#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Makes `vector` column k of `basis`, whose columns are orthonormal and stay so, in O(d²). The
/// columns before k are kept, and the later ones change by one Householder reflection.
///
/// Only the part of `vector` in the span of columns k and later counts, scaled to unit length.
/// Returns its length. If that is 0, nothing changes.
template <AnyScalar Scalar>
double reflect_into_column(const Scalar* vector, Index k, Matrix<Scalar>& basis) {
  using Real = RealOf<Scalar>;
  const Index rows = basis.rows();
  Vector<Scalar> overlaps = filled(basis.cols(), Scalar{});
  Vector<Scalar> unit = filled(rows, Scalar{});
  for (Index j = k; j < basis.cols(); ++j) {
    overlaps[j] = dot(rows, &basis(0, j), vector);
    add_scaled<Scalar>(rows, 1, unit.data(), overlaps[j], &basis(0, j));
  }
  const Real length = std::sqrt(squared_norm(rows, unit.data()));
  if (!(length > 0)) return 0;
  for (Scalar& entry : entries(unit)) entry /= length;

  const Scalar first = overlaps[k] / length;
  const Real size = std::abs(first);
  Scalar* column = &basis(0, k);
  Vector<Scalar> normal = unit;
  add_scaled<Scalar>(rows, 1, normal.data(), size > Real(1e-15) ? first / size : Scalar(1), column);
  for (Index j = k + 1; j < basis.cols(); ++j) {
    const Scalar part = Eigen::numext::conj(overlaps[j]) * (-1 / (length * (1 + size)));
    add_scaled<Scalar>(rows, 1, &basis(0, j), part, normal.data());
  }
  std::copy_n(unit.data(), rows, column);
  return length;
}

}  // namespace bandit_pca::detail
