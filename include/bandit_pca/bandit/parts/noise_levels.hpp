#pragma once

#include <algorithm>
#include <bandit_pca/readings/running_mean.hpp>
#include <bandit_pca/sampling/hub_sampler.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The mean squared residual of each kind of probe. They are equal under additive noise, and far
/// apart under shot noise or on a stream of samples.
class NoiseLevels {
 public:
  void add(const HubProbe& probe, double residual) {
    const double square = residual * residual;
    if (probe.near_hub) hub_.add(square);
    if (!probe.from_hub) {
      weak_.add(square);
    } else if (!probe.alone()) {
      tilted_.add(probe.near_hub ? square : square / (1 - probe.tilt));
    }
  }

  /// Closes a batch, with `evidence` rounds kept, of which the share `tilting` tilt the hub. The
  /// readings change every `spacing` rounds.
  void fold(Index dimension, double evidence, double tilting, double spacing) {
    const double least =
        spacing * (std::max)(least_window, window_a_direction * static_cast<double>(dimension));
    const double window = (std::max)(least, window_share * evidence);
    hub_.close_batch(window);
    tilted_.close_batch((std::max)(spacing * least_window, window * tilting));
    weak_.close_batch(least);
    precision_ = hub() > 1e-300 ? 1 / hub() : 0;
  }

  [[nodiscard]] double hub() const { return hub_.mean(); }
  /// 1/`hub()`, or 0.
  [[nodiscard]] double precision() const { return precision_; }
  /// σ², which sets the rate. A wide probe counts for more, as it tells less for its regret.
  [[nodiscard]] double tilted() const { return tilted_.count() > 0 ? tilted_.mean() : hub(); }
  [[nodiscard]] double weak() const { return weak_.count() > 0 ? weak_.mean() : tilted(); }

  /// Cuts the residual of a suspect reading to an ordinary size. Its sign still counts, in case
  /// rare large readings are the signal.
  [[nodiscard]] double tame(double residual) const {
    const double limit = 3 * std::sqrt(tilted());
    return std::clamp(residual, -limit, limit);
  }

  /// The tilt that buys the most information for its regret, or 0 if that is the narrowest.
  ///
  /// It maximises (1−e)/σ(e)², for σ(e) = (1−e)·σ_hub + e·σ_weak, which is the noise of a stream of
  /// samples. Shot noise peaks between the two instead, so the hub's must also be large for its
  /// `gap`.
  [[nodiscard]] double wide_tilt(double gap) const {
    if (weak_.count() < 8 || !(hub() > wide_noise * gap * gap) || !(hub() > wide_contrast * weak()))
      return 0;
    const double ratio = std::sqrt(weak() / hub());
    return (std::min)(widest_tilt, 1 - ratio / (1 - ratio));
  }

 private:
  /// The window of the means: in events, or as a share of the evidence. A longer one is steadier
  /// under rare large residuals, and slower to see the noise fall.
  static constexpr double least_window = 32;
  static constexpr double window_a_direction = 4;
  static constexpr double window_share = 0.2;
  /// Probes go wide if the hub's variance is this many squared gaps, and this many weak variances.
  static constexpr double wide_noise = 0.4;
  static constexpr double wide_contrast = 6;
  /// Wider suits the quietest directions better, and the hub's rivals worse.
  static constexpr double widest_tilt = 0.75;

  friend class Archive;
  void fields(Archive& archive) {
    archive(hub_, tilted_, weak_, precision_);
    archive.require(hub() >= 0 && tilted() >= 0 && weak() >= 0 && precision_ >= 0);
  }

  RunningMean hub_;
  RunningMean tilted_;
  RunningMean weak_;
  double precision_ = 0;
};

}  // namespace bandit_pca::detail
