#pragma once

#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The Householder reflection that completes a unit vector r to an orthonormal basis, given one
/// with columns e₀, e₁, …: bⱼ = eⱼ − factor·conj(eⱼ*r)·(r + phase·e₀), for j > 0.
template <AnyScalar Scalar>
struct Completion {
  /// `first` is e₀*r.
  explicit Completion(Scalar first = 1) {
    const RealOf<Scalar> size = std::abs(first);
    if (size > RealOf<Scalar>(1e-15)) phase = first / size;
    factor = 1 / (1 + size);
  }

  Scalar phase = 1;
  RealOf<Scalar> factor = 1;
};

/// Makes the unit `vector` column k of the unitary `basis` by one reflection, in O(d²) and in
/// place.
template <AnyScalar Scalar>
void reflect_onto(const Scalar* vector, Index k, Matrix<Scalar>& basis) {
  const Index rows = basis.rows();
  Scalar* normal = &basis(0, k);
  const Completion<Scalar> completion(dot(rows, vector, normal));
  add_scaled<Scalar>(rows, 1, normal, completion.phase, vector);
  for (Index j = 0; j < basis.cols(); ++j) {
    if (j == k) continue;
    const Scalar part = -completion.factor * dot(rows, normal, &basis(0, j));
    add_scaled<Scalar>(rows, 1, &basis(0, j), part, normal);
  }
  std::copy_n(vector, rows, normal);
}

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

  const Completion<Scalar> completion(overlaps[k] / length);
  Scalar* column = &basis(0, k);
  Vector<Scalar> normal = unit;
  add_scaled<Scalar>(rows, 1, normal.data(), completion.phase, column);
  for (Index j = k + 1; j < basis.cols(); ++j) {
    const Scalar part = Eigen::numext::conj(overlaps[j]) * (-completion.factor / length);
    add_scaled<Scalar>(rows, 1, &basis(0, j), part, normal.data());
  }
  std::copy_n(unit.data(), rows, column);
  return length;
}

}  // namespace bandit_pca::detail
