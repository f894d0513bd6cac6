#pragma once

#include <bandit_pca/bandit/beamformer/detector_slope.hpp>
#include <bandit_pca/bandit/beamformer/gain_filter.hpp>
#include <bandit_pca/bandit/beamformer/light_level.hpp>
#include <bandit_pca/bandit/beamformer/noise_law.hpp>
#include <bandit_pca/bandit/beamformer/warm_up.hpp>
#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/readings/glitch_guard.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>

namespace bandit_pca::detail {

/// All that a beamformer believes of its rig: the gains, and the detector behind them.
///
/// It counts power from the warm-up's mean, in units of its spread, so that neither the offset nor
/// the scale of the losses matters.
class BeamModel {
 public:
  explicit BeamModel(Index dimension) : gains(dimension) {}

  /// Forgets everything, and starts from a pattern that was drawn at random.
  void start_at_random(const Hardware& hardware, Random& random) {
    restart(hardware, [&](Index) { return hardware.bright_gain(hardware.any(random)); });
    loyalty_ = 0;
  }

  /// Forgets everything, and starts from the pattern of `entry(k)`.
  template <std::invocable<Index> Entry>
  void start_from(const Hardware& hardware, Entry entry) {
    restart(hardware, [&](Index k) { return hardware.guessed_gain(entry(k)); });
    loyalty_ = guess_log_odds;
  }

  /// A function that gives each element's setting in the best pattern.
  [[nodiscard]] auto best_settings(const Hardware& hardware, CommonPhase& search) const {
    const bool loyal = guessed() && gains.log_odds() < loyalty_;
    const auto gain = [=, this](Index k) {
      return loyal ? gains.direction(k) : gains.belief(k).mean;
    };
    const Complex frame = loyal ? 1 : search.find(hardware, gains.dimension(), gain);
    return [=, &hardware](Index k) { return hardware.best_for(times(frame, gain(k))); };
  }

  /// Starts again from the best pattern. If the beam is only blocked, all that follows is noise, so
  /// it takes readings that are well on the way to a focus to displace that pattern.
  void start_from_best(const Hardware& hardware, CommonPhase& search) {
    const auto best = best_settings(hardware, search);
    const bool wary = loyalty_ != second_trial;
    start_from(hardware, [&](Index k) { return best(k).value; });
    if (wary) loyalty_ += static_cast<double>(gains.dimension());
  }

  [[nodiscard]] bool guessed() const { return loyalty_ > 0; }
  [[nodiscard]] bool warmed_up() const { return unit_ > 0; }

  /// Takes the scale from the warm-up. Gives the factor by which the starting pattern's believed
  /// field grew.
  double set_scale(const BeamWarmUp& warm_up) {
    zero_ = warm_up.mean_loss;
    unit_ = warm_up.deviation;
    start_level_ = (std::max)(power_of(warm_up.start_loss.value_or(zero_)), -0.5);
    const double amplitude = std::sqrt(start_level_ + 1);
    gains.set_prior(amplitude / overlap_, 1 / contrast_);
    level = LightLevel(warm_up.patterns);
    guard.restart(0);
    return amplitude;
  }

  [[nodiscard]] double power_of(double loss) const {
    return std::clamp((zero_ - loss) / unit_, -most_power, most_power);
  }

  /// The detector's slope where it reads this power above the dark.
  [[nodiscard]] double slope_at(double power) const { return slope.at(soft(power)); }

  /// Takes in the score for the log of the signals' variance at a reference's power. It tells less
  /// where the gains are uneven, and no more than that power is known.
  void add_slope(Power power, Score found) {
    const double doubt = power.variance / (power.mean * power.mean);
    const double weight = 1 / (1 + 2 * gains.unevenness() + doubt * found.information);
    slope.add(soft(power.mean), {weight * found.score, weight * found.information});
  }

  /// Takes in a block's mean reading. Tells whether it is the first light since a start whose own
  /// pattern read dark. The beam may then have been blocked, and that pattern deserves a new trial.
  bool finds_light(Power read) {
    if (loyalty_ <= guess_log_odds || !level.is_bright(read)) return false;
    loyalty_ = start_level_ > clearly_bright ? guess_log_odds : second_trial;
    return loyalty_ == second_trial;
  }

  /// Lets `rounds` pass, and fits the priors to what was measured in them.
  void refit(double rounds) {
    gains.refit(rounds);
    guard.limit_memory(guard_memory);
    level.set_speckle(contrast_ * gains.speckle());
    // In noise a start reads brighter than it is. It keeps what is beyond doubt, or else as much
    // as the brightest of a few speckles has.
    const double power = start_level_ + level.speckle();
    const double likely = std::clamp(power, level.speckle() / 2, 3 * level.speckle());
    gains.limit_amplitude(std::sqrt((std::max)(power - clearly_bright, likely)) / overlap_);
  }

  /// The loss of the pattern of `setting(k)`.
  template <std::invocable<Index> Setting>
  [[nodiscard]] LossEstimate loss_of(Setting setting) const {
    if (!warmed_up()) return {zero_, std::numeric_limits<double>::infinity()};
    Complex field;
    double unknown = 0;
    for (Index k = 0; k < gains.dimension(); ++k) {
      const Belief belief = gains.belief(k);
      const Complex value = setting(k).value;
      field += times(value, belief.mean);
      unknown += squared(value) * belief.covariance.trace();
    }
    // The slope is that at the pattern's own brightness, which depends on the slope.
    double square = last_slope * last_slope;
    for (int k = 0; k < 32; ++k)
      square = std::pow(slope_at(level.calibration() * square * squared(field)), 2);
    const Power power = level.predict({square * squared(field), square * unknown});
    const double bend =
        std::pow(power.mean - level.dark(), 2) * slope.doubt(square / (last_slope * last_slope));
    return {zero_ - unit_ * power.mean, unit_ * std::sqrt(power.variance + bend)};
  }

  GainFilter gains;
  NoiseLaw noise;
  LightLevel level;
  DetectorSlope slope;
  GlitchGuard guard;
  /// The detector's slope at the brightness of the last block.
  double last_slope = 1;

 private:
  /// Its square fits a float.
  static constexpr double most_power = 1e15;
  /// In readings.
  static constexpr double guard_memory = 1e4;
  /// Higher keeps a good guess safer, and a poor one longer.
  static constexpr double guess_log_odds = 6;
  static constexpr double second_trial = 1e300;
  /// In spreads of the warm-up.
  static constexpr double clearly_bright = 3;

  template <std::invocable<Index> Direction>
  void restart(const Hardware& hardware, Direction direction) {
    gains.restart(direction);
    Complex overlap;
    for (Index k = 0; k < gains.dimension(); ++k)
      overlap += times(hardware.best_for(gains.direction(k)).value, gains.direction(k));
    overlap_ = (std::max)(modulus(overlap) / static_cast<double>(gains.dimension()), 0.01);
    contrast_ = hardware.contrast();
    gains.set_prior(1 / overlap_, 1 / contrast_);
    noise = {};
    level = LightLevel();
    slope = {};
    last_slope = 1;
    unit_ = 0;
  }

  /// No block is darker than its own speckle.
  [[nodiscard]] double soft(double power) const { return (std::max)(power, 0.0) + level.speckle(); }

  friend class Archive;
  void fields(Archive& archive) {
    archive(gains, noise, level, slope, last_slope, zero_, unit_, start_level_, overlap_, contrast_,
            loyalty_);
    archive.require(overlap_ > 0 && contrast_ > 0);
    archive.working([&] { archive(guard); });
    if (archive.rebuilding()) guard.restart(0);
  }

  double zero_ = 0;
  /// 0 until the warm-up is over.
  double unit_ = 0;
  /// What the starting pattern read.
  double start_level_ = 0;
  /// The starting pattern's field, if the gains were just their expected directions, over d.
  double overlap_ = 1;
  double contrast_ = 1;
  /// The best pattern is the guess until the gains' `log_odds` reach this. 0 if there is no guess.
  double loyalty_ = 0;
};

}  // namespace bandit_pca::detail
