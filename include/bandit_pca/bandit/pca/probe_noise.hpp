#pragma once

#include <algorithm>
#include <bandit_pca/bandit/pca/hub_probe.hpp>
#include <bandit_pca/detector/detector.hpp>
#include <bandit_pca/readings/noise_model.hpp>

namespace bandit_pca::detail {

/// The noise of each kind of probe, and the tilt that suits it.
class ProbeNoise {
 public:
  /// Starts from `count` readings' worth of these deviations.
  explicit ProbeNoise(double hub = 0, double tilted = 0, double weak = 0, int count = 1) {
    for (int k = 0; k < count; ++k) {
      model_.add(on_hub, hub);
      model_.add(on_tilt, tilted);
      model_.add(on_weak, weak);
    }
    model_.close_batch([](int) { return 0.0; });
  }

  void add(const HubProbe& probe, double residual) {
    if (probe.kind == HubProbe::Kind::hub) {
      model_.add(on_hub, residual);
      if (!probe.alone()) model_.add(on_tilt, residual);
    } else if (probe.kind == HubProbe::Kind::wide) {
      // It counts for more, as it tells less for its regret.
      model_.add(on_tilt, residual / std::sqrt(1 - probe.tilt));
    } else {
      model_.add(on_weak, residual);
    }
  }

  /// With `evidence` rounds kept, of which the shares `tilting` and `scouting` were of those kinds.
  void close_batch(Index dimension, double evidence, double tilting, double scouting) {
    const double window =
        (std::max)(window_a_direction * static_cast<double>(dimension), window_share * evidence);
    const std::array<double, 3> shares{1, tilting, scouting};
    model_.close_batch(
        [&](int level) { return (std::max)(least_window * spacing_, window * shares[level]); });
  }

  /// Judges the detector, `age` rounds after a restart, with probes at this `tilt`.
  void review(const Detector& detector, double gap, double tilt, double age) {
    const double step = detector.changes().coarse_step(gap);
    // A tilt raises the mean by tilt·gap. A counter that follows it has step times that variance.
    unseen_step_ = tilted() * tilted() < unresponsive * tilt * gap * step ? step : 0;
    // Rare clicks are large for the gap, and rare misses large for the deviation.
    const double clicks = gap > 0 ? hub() / gap : 1;
    const double misses = (step - unseen_step_) / (std::max)(hub(), 1e-9 * step + 1e-300);
    spacing_ = std::pow(std::clamp((std::max)(clicks, misses), 1.0, std::sqrt(1 + age)), 2);
    burst_deviation_ = detector.tails().burst_deviation();
    if (detector.tails().bursting())
      spacing_ = (std::max)(spacing_, detector.tails().rare_spacing());
  }

  /// Deviations.
  [[nodiscard]] double hub() const { return model_.deviation(on_hub); }
  [[nodiscard]] double weak() const { return model_.deviation(on_weak); }
  [[nodiscard]] double of(const HubProbe& probe) const {
    return probe.kind == HubProbe::Kind::scout ? weak()
           : probe.alone()                     ? hub()
                                               : (std::max)(tilted(), unseen_step_ / 2);
  }

  /// σ, which sets the rate. Readings that are too coarse to vary are not free of noise, and
  /// neither is a hub whose rival has the bursts.
  [[nodiscard]] double effective() const {
    return (std::max)({tilted(), unseen_step_ / 2, burst_deviation_});
  }

  /// The rounds from one informative reading to the next. Any mean must span many of these.
  [[nodiscard]] double spacing() const { return spacing_; }

  /// The tilt that buys the most information for its regret, or 0 if that is the narrowest.
  [[nodiscard]] double wide_tilt(double gap, Random& random) const {
    if (gap > 0 && unseen_step_ > 0) {
      // Dither: the mean reading then falls anywhere between two steps of the detector.
      return (std::min)(widest_tilt, 2 * unseen_step_ / gap) * (0.1 + 0.9 * random.uniform());
    }
    // This maximises (1−e)/σ(e)², for σ(e) = (1−e)·σ_hub + e·σ_weak, which is the noise of a stream
    // of samples. Shot noise peaks between the two instead, so the hub's must also be large.
    if (model_.count(on_weak) < 8 ||
        !(hub() > (std::max)(wide_noise * gap, wide_contrast * weak())))
      return 0;
    const double ratio = weak() / hub();
    return (std::min)(widest_tilt, 1 - ratio / (1 - ratio));
  }

 private:
  enum Level { on_hub, on_tilt, on_weak };

  /// The window of the means: in spacings, or as a share of the evidence. A longer one is steadier
  /// under rare large residuals, and slower to see the noise fall.
  static constexpr double least_window = 32;
  static constexpr double window_a_direction = 4;
  static constexpr double window_share = 0.2;
  /// Readings with less than this share of a counter's variance are too coarse for the probes.
  static constexpr double unresponsive = 0.4;
  /// Probes go wide if the hub's deviation is this many gaps, and this many weak deviations.
  static constexpr double wide_noise = 0.63;
  static constexpr double wide_contrast = 2.45;
  /// Wider suits the quietest directions better, and the hub's rivals worse.
  static constexpr double widest_tilt = 0.75;

  [[nodiscard]] double tilted() const { return model_.deviation(on_tilt); }

  friend class Archive;
  void fields(Archive& archive) {
    archive(model_);
    archive.working([&] { archive(unseen_step_, spacing_, burst_deviation_); });
    archive.require(unseen_step_ >= 0 && spacing_ >= 1);
  }

  NoiseModel<3> model_;
  /// The detector's step if the tilts are too narrow to cross it, or else 0.
  double unseen_step_ = 0;
  double spacing_ = 1;
  double burst_deviation_ = 0;
};

}  // namespace bandit_pca::detail
