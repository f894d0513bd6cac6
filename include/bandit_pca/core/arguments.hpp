#pragma once

#include <algorithm>
#include <bandit_pca/core/errors.hpp>
#include <bandit_pca/core/types.hpp>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace bandit_pca {

/// The largest d of anything that stores a d×d matrix. With a 32-bit `Index`, such a matrix and the
/// workspaces beside it must still have few enough reals to count.
inline constexpr Index max_dense_dimension = sizeof(Index) < 8 ? 16'384 : 65'536;
/// The largest d of everything else.
inline constexpr Index max_dimension = Index{1} << 27;

}  // namespace bandit_pca

/// Checks of what users pass in. Each throws `std::invalid_argument`, naming the argument.
namespace bandit_pca::detail {

/// The entries of the largest matrix of any shape.
inline constexpr Index max_matrix_entries = max_dense_dimension * max_dense_dimension;

/// Reads the exponent's bits, because `-ffast-math` deletes `std::isfinite`.
template <RealScalar Real>
bool is_finite(Real value) {
  if constexpr (std::same_as<Real, float>) {
    return (std::bit_cast<std::uint32_t>(value) << 1U) < 0xFF00'0000U;
  } else {
    return (std::bit_cast<std::uint64_t>(value) << 1U) < 0xFFE0'0000'0000'0000U;
  }
}

template <ComplexScalar Complex>
bool is_finite(Complex value) {
  return is_finite(value.real()) && is_finite(value.imag());
}

inline double require_finite(const char* name, double value) {
  if (!is_finite(value)) fail(name, " must be finite, but is ", value);
  return value;
}

inline double require_positive(const char* name, double value) {
  if (require_finite(name, value) <= 0) fail(name, " must be > 0, but is ", value);
  return value;
}

inline double require_non_negative(const char* name, double value) {
  if (require_finite(name, value) < 0) fail(name, " must be >= 0, but is ", value);
  return value;
}

inline double require_between(const char* name, double value, double least, double most) {
  if (!is_finite(value) || value < least || value > most) {
    fail(name, " must be in [", least, ", ", most, "], but is ", value);
  }
  return value;
}

/// As `require_between(name, value, -most, most)`, in one comparison, for use in every round.
inline void require_size(const char* name, double value, double most) {
  if ((std::bit_cast<std::uint64_t>(value) << 1U) > (std::bit_cast<std::uint64_t>(most) << 1U)) {
    fail(name, " must be in [", -most, ", ", most, "], but is ", value);
  }
}

inline Index require_count(const char* name, Index value, Index least, Index most) {
  if (value < least || value > most) {
    fail(name, " must be in [", least, ", ", most, "], but is ", value);
  }
  return value;
}

inline Index require_dimension(Index dimension) {
  return require_count("dimension", dimension, 1, max_dimension);
}

inline Index require_dense_dimension(Index dimension) {
  return require_count("dimension", dimension, 1, max_dense_dimension);
}

template <AnyScalar Scalar>
bool all_finite(Index size, const Scalar* values) {
  // No early exit, so that the pass which nearly always succeeds vectorises.
  const auto* reals = reinterpret_cast<const RealOf<Scalar>*>(values);
  unsigned bad = 0;
  for (Index k = 0; k < size * real_parts<Scalar>; ++k) bad |= is_finite(reals[k]) ? 0U : 1U;
  return bad == 0;
}

template <PlainObject Plain>
void require_finite(const char* name, const Plain& values) {
  if (all_finite(values.size(), values.data())) return;
  for (Index k = 0; k < values.size(); ++k) {
    if (!is_finite(values(k))) fail(name, " must be finite, but entry ", k, " is ", values(k));
  }
}

/// Copies a finite row or column into `workspace`, whose size it must have.
template <AnyScalar Scalar, ExpressionOf<Scalar> Source>
void copy_vector(const char* name, const Source& source, Vector<Scalar>& workspace) {
  if ((source.rows() != 1 && source.cols() != 1) || source.size() != workspace.size()) {
    fail(name, " must be a vector of size ", workspace.size(), ", but is ", source.rows(), "x",
         source.cols());
  }
  using Row = Eigen::Matrix<Scalar, 1, Eigen::Dynamic>;
  // Each is named, as a cast to the same type returns a reference to what it was called on.
  const auto& matrix = source.matrix();
  const auto& entries = matrix.template cast<Scalar>();
  if constexpr (Source::IsVectorAtCompileTime) {
    workspace = entries;
  } else if (source.cols() == 1) {
    workspace = entries.col(0);
  } else {
    Eigen::Map<Row>(workspace.data(), workspace.size()) = entries.row(0);
  }
  require_finite(name, workspace);
}

/// Copies a finite matrix into `workspace`, whose shape it must have.
template <AnyScalar Scalar, ExpressionOf<Scalar> Source>
void copy_matrix(const char* name, const Source& source, Matrix<Scalar>& workspace) {
  if (source.rows() != workspace.rows() || source.cols() != workspace.cols()) {
    fail(name, " must be ", workspace.rows(), "x", workspace.cols(), ", but is ", source.rows(),
         "x", source.cols());
  }
  workspace = source.matrix().template cast<Scalar>();
  require_finite(name, workspace);
}

}  // namespace bandit_pca::detail
