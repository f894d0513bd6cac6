#pragma once

#include <algorithm>
#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/reciprocal_sums.hpp>
#include <cmath>

namespace bandit_pca {
namespace detail {

/// For gaps ≥ 0, one of them 0: the β with Σ 1/(gapᵢ + β) = 1, which lies in [1, d].
///
/// Newton's method on the reciprocal of the sum, which is concave and nearly straight, so that it
/// converges from any `start`. The weights' relative error is at most about `last_step` squared.
inline double log_det_shift(const Vector<double>& gaps, double start, double last_step) {
  const auto most = static_cast<double>(gaps.size());
  double shift = std::clamp(start, 1.0, most);
  for (int pass = 0; pass < 100; ++pass) {
    const auto [sum, square] = reciprocal_sums(gaps, shift);
    const double step = sum * (sum - 1) / square;
    shift = std::clamp(shift + step, 1.0, most);
    if (std::abs(step) < last_step * shift) break;
  }
  return shift;
}

}  // namespace detail

/// The log-det projection onto trace 1: adds to every aᵢ, an eigenvalue of W⁻¹, the one β that
/// makes them all positive with Σ 1/aᵢ = 1. It exists for any finite values. O(d) a pass; two or
/// three passes if β is small.
inline void renormalise_log_det(Vector<double>& values) {
  detail::require_dimension(values.size());
  detail::require_finite("values", values);
  // Taking out the least first keeps the heaviest weights exact, however large β is.
  const double least = detail::least(values);
  detail::require_finite("the spread of values", detail::most(values) - least);
  for (double& value : detail::entries(values)) value -= least;
  const double shift = detail::log_det_shift(values, least, 1e-7);
  for (double& value : detail::entries(values)) value += shift;
}

}  // namespace bandit_pca
