#pragma once

#include <algorithm>
#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <cstdint>
#include <optional>

namespace bandit_pca {

struct LogDetOmdOptions {
  /// The learning rate η. Required.
  std::optional<double> eta = std::nullopt;
  /// The share γ of uniform exploration. Left out, it is min(1, ηd) with the sparse sampler and 0
  /// with the dense one.
  std::optional<double> gamma = std::nullopt;
  Seed seed = 0;
};

namespace detail {

/// η = min(√(ln T / total), most). T = 1 is tuned as T = 2, since η must be positive.
inline LogDetOmdOptions log_det_tuning(std::int64_t horizon, double total, double most) {
  if (horizon < 1) fail("horizon must be >= 1, but is ", horizon);
  const double log_horizon = std::log((std::max)(2.0, static_cast<double>(horizon)));
  return {.eta = total * most * most > log_horizon ? std::sqrt(log_horizon / total) : most};
}

}  // namespace detail

/// The sparse sampler's theorem: η = min(√(ln T/(rT)), 1/(2d)) and γ = ηd, for ‖L‖ ≤ 1 and r at
/// least the mean of ‖L‖²_F. Additive noise of variance σ² adds dσ² to r.
inline LogDetOmdOptions sparse_tuning(Index dimension, std::int64_t horizon,
                                      double mean_squared_frobenius) {
  const auto d = static_cast<double>(detail::require_dense_dimension(dimension));
  const double r = detail::require_non_negative("mean_squared_frobenius", mean_squared_frobenius);
  auto options = detail::log_det_tuning(horizon, r * static_cast<double>(horizon), 1 / (2 * d));
  options.gamma = options.eta.value_or(0) * d;
  return options;
}

/// The dense sampler's theorem: η = min(√(ln T/(dT)), 1/(2d)) and γ = 0, for ‖L‖ ≤ 1.
inline LogDetOmdOptions dense_tuning(Index dimension, std::int64_t horizon) {
  const auto d = static_cast<double>(detail::require_dense_dimension(dimension));
  auto options = detail::log_det_tuning(horizon, d * static_cast<double>(horizon), 1 / (2 * d));
  options.gamma = 0;
  return options;
}

/// The dense sampler's theorem for 0 ⪯ L ⪯ I, where the best direction's total loss is at most
/// `best_total_loss` (L*): η = min(√(ln T/(dL*)), 1/(4d²)) and γ = 0.
inline LogDetOmdOptions small_loss_tuning(Index dimension, std::int64_t horizon,
                                          double best_total_loss) {
  const auto d = static_cast<double>(detail::require_dense_dimension(dimension));
  const double total = d * detail::require_non_negative("best_total_loss", best_total_loss);
  auto options = detail::log_det_tuning(horizon, total, 1 / (4 * d * d));
  options.gamma = 0;
  return options;
}

}  // namespace bandit_pca
