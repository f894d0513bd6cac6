#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <cmath>
#include <type_traits>

namespace bandit_pca::detail {

/// Contiguous entries as reals. Eigen vectorises neither a complex `squaredNorm` nor arithmetic
/// that mixes real and complex numbers.
template <Expression Plain>
auto reals(Plain& values) {
  using Real = RealOf<typename Plain::Scalar>;
  using Part = std::conditional_t<std::is_const_v<Plain>, const Real, Real>;
  return Vector<Real>::Map(reinterpret_cast<Part*>(values.data()),
                           real_parts<typename Plain::Scalar> * values.size());
}

/// Of contiguous entries.
template <Expression Source>
double squared_length(const Source& vector) {
  return reals(vector).squaredNorm();
}

/// Whether a sum of squares shows that its entries are finite, and has lost none to underflow.
inline bool is_plain_square(double square) { return is_finite(square) && square > 1e-280; }

/// The Euclidean norm of contiguous, finite entries, also where their squares overflow or
/// underflow.
template <Expression Source>
double magnitude(const Source& source) {
  const auto parts = reals(source);
  const double square = parts.template cast<double>().squaredNorm();
  if (is_plain_square(square)) return std::sqrt(square);
  const double largest = parts.size() > 0 ? parts.cwiseAbs().maxCoeff() : 0;
  return largest > 0 ? largest * (parts.template cast<double>() / largest).norm() : 0;
}

}  // namespace bandit_pca::detail
