#pragma once

#include <bandit_pca/kernels/exponentials.hpp>
#include <bandit_pca/weights/repeated.hpp>
#include <cmath>

namespace bandit_pca {
namespace detail {

/// A weight e⁻⁶⁰⁰ times the anchor's is as good as none, and its products are still not subnormal.
inline constexpr double least_log_weight = -600;
/// A weight e³⁰ times the m-th largest is capped at any d.
inline constexpr double most_log_weight = 30;

/// The θ for which Σ min(1, θwᵢ) = `total`, or one above e³⁰ if the weights are too small to tell.
inline double capping_scale(const Values& weights, Index repeats, Index total) {
  double scale = static_cast<double>(total) / repeated_sum(weights, repeats);
  if (total == 1 || scale * weights.maxCoeff() <= 1) return scale;

  // Newton's method on a concave, piecewise linear function: each pass caps more weights, and cuts
  // the product of the slope and the shortfall to a quarter.
  for (Index capped = 0; scale < std::exp(most_log_weight);) {
    const auto is_over = where_positive(weights.array() - 1 / scale);
    const auto over = static_cast<Index>(repeated_sum(is_over, repeats));
    if (over <= capped || over >= total) break;
    capped = over;
    const double uncapped = repeated_sum((1 - is_over) * weights.array(), repeats);
    scale = static_cast<double>(total - capped) / (std::max)(uncapped, std::exp(least_log_weight));
  }
  return scale;
}

/// Sets pᵢ = min(1, exp(logᵢ + ν)), with the ν for which Σp = `total`, and replaces the logarithms
/// by ln p. The first entry counts `repeats` times. With `total` = 1 this is the softmax.
/// Needs 1 ≤ total ≤ the number of entries; allocates nothing. Returns Σ pᵢ(ln pᵢ − logᵢ).
inline double cap_into(Values logs, Index repeats, Index total, Values probabilities) {
  const auto scale_from = [&](double anchor) {
    probabilities = (logs.array() - anchor).cwiseMax(least_log_weight).cwiseMin(most_log_weight);
    exponentiate(probabilities.size(), probabilities.data());
    return capping_scale(probabilities, repeats, total);
  };
  double anchor = logs.maxCoeff();
  double scale = scale_from(anchor);
  if (scale >= std::exp(most_log_weight)) {
    anchor = kth_largest(logs, repeats, total, probabilities);
    scale = scale_from(anchor);
  }
  const double shift = std::log(scale);
  probabilities = (scale * probabilities).cwiseMin(1.0);
  const double divergence =
      total == 1
          ? shift - anchor
          : repeated_sum(probabilities.cwiseProduct((-logs).cwiseMin(shift - anchor)), repeats);
  logs = ((logs.array() - anchor) + shift).cwiseMin(0.0);
  return divergence;
}

}  // namespace detail

/// The distribution with no entry above 1/m that is nearest to `weights` in relative entropy: the
/// largest weights become 1/m and the rest keep their ratios (Warmuth and Kuzmin 2008).
/// The weights need not sum to 1, but at least m must be positive.
template <ExpressionOf<double> Source>
Vector<double> cap(const Source& weights, Index m) {
  const Vector<double> checked = detail::checked_values("weights", weights);
  detail::require_count("m", m, 1, checked.size());
  detail::require_non_negative("each weight", checked.minCoeff());
  const auto positive = checked.array() > 0;
  detail::require_count("the number of positive weights", positive.count(), m, checked.size());
  Vector<double> probabilities = checked / checked.maxCoeff();
  if (const double scale = detail::capping_scale(probabilities, 1, m);
      scale < std::exp(detail::most_log_weight)) {
    probabilities = (scale * probabilities).cwiseMin(1.0) * (1.0 / m);
    return probabilities;
  }
  // Only their logarithms can hold weights that lie so far apart.
  Vector<double> logs = checked.unaryExpr([](double w) { return w > 0 ? std::log(w) : -1e300; });
  detail::cap_into(logs, 1, m, probabilities);
  return positive.select(probabilities / static_cast<double>(m), 0.0);
}

/// The distribution proportional to exp(logᵢ), at any scale.
template <ExpressionOf<double> Source>
Vector<double> softmax(const Source& log_weights) {
  Vector<double> logs = detail::checked_values("log_weights", log_weights);
  detail::require_between("the largest |log-weight|", logs.cwiseAbs().maxCoeff(), 0, 1e300);
  Vector<double> probabilities(logs.size());
  detail::cap_into(logs, 1, 1, probabilities);
  return probabilities;
}

}  // namespace bandit_pca
