#pragma once

#include <bandit_pca/weights/repeated.hpp>
#include <cmath>

namespace bandit_pca {
namespace detail {

/// A weight e⁻⁶⁰⁰ times the anchor's is as good as none, and its products are still not subnormal.
inline constexpr double least_log_weight = -600;
/// A weight e³⁰ times the m-th largest is capped at any d.
inline constexpr double most_log_weight = 30;

/// Sets wᵢ = exp(logᵢ − anchor) and returns the θ for which Σ min(1, θwᵢ) = `total`, or one above
/// e³⁰ if the anchor is too high to tell.
inline double capping_scale(const ConstValues& logs, Index repeats, double anchor, Index total,
                            Values weights) {
  weights = (logs.array() - anchor).cwiseMax(least_log_weight).cwiseMin(most_log_weight).exp();
  double scale = static_cast<double>(total) / repeated_sum(weights, repeats);
  if (total == 1 || scale * weights.maxCoeff() <= 1) return scale;

  // Newton's method on a concave, piecewise linear function: each pass caps more weights, and cuts
  // the product of the slope and the shortfall to a quarter.
  for (Index capped = 0; scale < std::exp(most_log_weight);) {
    const double limit = 1 / scale;
    Index over = weights[0] > limit ? repeats : 0;
    double rest = weights[0] > limit ? 0 : static_cast<double>(repeats) * weights[0];
    for (Index i = 1; i < weights.size(); ++i) {
      const bool is_over = weights[i] > limit;
      over += static_cast<Index>(is_over);
      rest += weights[i] * static_cast<double>(!is_over);
    }
    if (over <= capped || over >= total) break;
    capped = over;
    scale = static_cast<double>(total - capped) / rest;
  }
  return scale;
}

/// Sets pᵢ = min(1, exp(logᵢ + ν)), with the ν for which Σp = `total`, and replaces the logarithms
/// by ln p. The first entry counts `repeats` times. With `total` = 1 this is the softmax.
/// Needs 1 ≤ total ≤ the number of entries; allocates nothing. Returns Σ pᵢ(ln pᵢ − logᵢ).
inline double cap_into(Values logs, Index repeats, Index total, Values probabilities) {
  double anchor = logs.maxCoeff();
  double scale = capping_scale(logs, repeats, anchor, total, probabilities);
  if (scale >= std::exp(most_log_weight)) {
    anchor = kth_largest(logs, repeats, total, probabilities);
    scale = capping_scale(logs, repeats, anchor, total, probabilities);
  }
  const double shift = std::log(scale);
  probabilities = (scale * probabilities).cwiseMin(1.0);
  const double divergence =
      repeated_sum(probabilities.cwiseProduct((-logs).cwiseMin(shift - anchor)), repeats);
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
  Vector<double> logs = checked.unaryExpr([](double w) { return w > 0 ? std::log(w) : -1e300; });
  Vector<double> probabilities(logs.size());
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
