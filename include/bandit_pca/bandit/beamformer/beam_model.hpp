#pragma once

#include <bandit_pca/bandit/beamformer/block_record.hpp>
#include <bandit_pca/bandit/beamformer/ceiling.hpp>
#include <bandit_pca/bandit/beamformer/detector_slope.hpp>
#include <bandit_pca/bandit/beamformer/gain_filter.hpp>
#include <bandit_pca/bandit/beamformer/light_level.hpp>
#include <bandit_pca/bandit/beamformer/noise_law.hpp>
#include <bandit_pca/bandit/beamformer/warm_up.hpp>
#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/detector/detector.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <bandit_pca/readings/median.hpp>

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
    guessed_ = false;
  }

  /// Forgets everything, and starts from the pattern of `entry(k)`.
  template <std::invocable<Index> Entry>
  void start_from(const Hardware& hardware, Entry entry) {
    restart(hardware, [&](Index k) { return hardware.guessed_gain(entry(k)); });
    guessed_ = true;
  }

  /// Forgets everything, and starts from gains that are known up to their scale, and whose beam may
  /// have been `seen`.
  void start_from_gains(const Hardware& hardware, const Vector<std::complex<float>>& known,
                        bool seen) {
    const double rms = known.norm() / std::sqrt(static_cast<double>(known.size())) + 1e-30;
    restart(hardware, [&](Index k) { return Complex(known[k]) / rms; });
    guessed_ = true;
    if (seen) add_response(2 * clearly_bright);
  }

  /// Gain k's mean, turned by the frame. The element's best setting is the best for this.
  [[nodiscard]] Complex aim(Index k) const { return times(frame, gains.belief(k).mean); }

  /// Moves the frame to the best common phase, in O(d log d). Of equal ones it takes the nearest,
  /// which is the right one if there is a direct path that has not yet been seen.
  void find_frame(const Hardware& hardware, CommonPhase& search) {
    const auto mean = [&](Index k) { return gains.belief(k).mean; };
    double amplitude = 0;
    for (Index k = 0; k < gains.dimension() && !hardware.any_phase(); ++k)
      amplitude += modulus(mean(k));
    const Complex pull = direct + inertia * amplitude * std::conj(frame);
    frame = search.find(hardware, gains.dimension(), mean, pull, frame);
  }

  /// The amplitude of a pattern, and what the best one is expected to have more: by its elements'
  /// settings at this common phase, and by a better common phase.
  struct Shortfall {
    double amplitude = 0;
    double settings = 0;
    double phase = 0;

    /// The share of the best power that is missed.
    [[nodiscard]] double error() const {
      const double most = amplitude + settings + phase;
      const double error = 1 - amplitude * amplitude / (most * most + 1e-100);
      return is_finite(error) ? std::clamp(error, 0.0, 1.0) : 1;
    }
  };

  /// Of the pattern of `setting(k)`.
  template <std::invocable<Index> Setting>
  [[nodiscard]] Shortfall shortfall(const Hardware& hardware, Setting setting) const {
    Complex field = direct;
    FieldPower energy;
    double most = times(frame, direct).real();
    for (Index k = 0; k < gains.dimension(); ++k) {
      const Belief belief = gains.belief(k);
      field += times(setting(k).value, belief.mean);
      energy.known += squared(belief.mean);
      energy.unknown += belief.covariance.trace();
      most += belief.expected([&](Complex gain) { return hardware.reach(times(frame, gain)); });
    }
    Shortfall found{modulus(field), most - modulus(field)};
    if (hardware.any_phase()) return found;
    const double coarseness = hardware.edge(0).length / std::pow(hardware.corners(), 2);
    found.phase = frame_gain * coarseness * energy.unknown /
                  std::sqrt(energy.known + energy.unknown + squared(direct) + 1e-100);
    return found;
  }
  [[nodiscard]] Shortfall shortfall(const Hardware& hardware) const {
    return shortfall(hardware, [&](Index k) { return hardware.best_for(aim(k)); });
  }

  /// The share of the best power that the pattern of `setting(k)` is expected to miss.
  template <std::invocable<Index> Setting>
  [[nodiscard]] double error(const Hardware& hardware, Setting setting) const {
    return warmed_up() ? shortfall(hardware, setting).error() : 1;
  }
  [[nodiscard]] double error(const Hardware& hardware) const {
    return warmed_up() ? shortfall(hardware).error() : 1;
  }

  /// The largest believed amplitude of a reference that leaves room under the ceiling for toggles
  /// of this power.
  [[nodiscard]] double most_amplitude(double toggles) const {
    if (!ceiling.loss()) return most_power;
    const double light = soft(power_of(*ceiling.loss()) - level.dark());
    const double top = std::sqrt(ceiling.headroom() * light) / last_slope;
    return (std::max)(top - clearly_bright * std::sqrt(toggles / 2), top / 2) /
           std::sqrt(level.calibration());
  }

  /// The share of the elements to play against a reference of this amplitude, to make that room.
  [[nodiscard]] double dimming(double amplitude, double toggles) const {
    const double excess = amplitude - most_amplitude(toggles);
    return excess > 0
               ? (std::min)(1.0, excess / (2 * std::abs(amplitude - modulus(direct)) + 1e-100))
               : 0;
  }

  /// Takes in a direct path, and the factor and the dark reading that were found with it. Gives the
  /// factor by which the believed fields grew.
  double set_direct(Complex field, double calibration, Power dark) {
    const double growth = std::sqrt(calibration);
    gains.rescale(growth);
    direct = growth * field;
    level.set_speckle(contrast_ * gains.speckle());
    level.set_dark({dark.mean - level.speckle(), dark.variance});
    slope = {};
    last_slope = 1;
    return growth;
  }

  /// Takes in by how many deviations the beam outshone the dark, and tells whether it is there now.
  bool add_response(double lead) {
    response.add(lead - 1, clearly_bright);
    return response.alarm() && lead > clearly_bright - 1;
  }

  /// After readings that were all at this power, but for noise of this deviation.
  void suspect_ceiling(double power, double deviation) {
    ceiling.suspect(zero_ - unit_ * power, unit_ * deviation);
  }

  /// The variance of the readings' level from block to block. It outlasts a new start, or a zero
  /// that never rests would cause one after another.
  [[nodiscard]] double unsteadiness() const {
    return std::pow((std::min)(wander_ / unit_, most_power), 2);
  }

  /// Takes in the variance of a trend in so many readings, beside their `white` noise. One step is
  /// no lasting unsteadiness, so it grows by a limited factor.
  void add_trend(double variance, double white, double readings) {
    const double before = unsteadiness();
    const double found = (std::min)(unseen_trend * variance, most_rise * (before + white));
    wander_ =
        unit_ * std::sqrt(before + (found - before) * (std::min)(0.5, readings / trend_memory));
  }

  /// Whether a noise law that is too high would do harm, and show. Rare counts leave many readings
  /// quiet by right.
  [[nodiscard]] bool noise_matters(double variance, double light) const {
    const double deviation = std::sqrt(variance);
    return deviation > harmless_noise * light && detector.changes().analogue(deviation);
  }

  [[nodiscard]] Health health() const {
    Health now = detector.health();
    now.responds = response.alarm() && !detector.out();
    now.saturated = ceiling.saturated();
    now.recalibrations = recalibrations;
    return now;
  }

  [[nodiscard]] bool guessed() const { return guessed_; }
  [[nodiscard]] bool warmed_up() const { return unit_ > 0; }

  /// Takes the scale from the warm-up. Gives the factor by which the starting pattern's believed
  /// field grew.
  double set_scale(const BeamWarmUp& warm_up) {
    zero_ = warm_up.mean_loss;
    unit_ = warm_up.deviation;
    wander_ = (std::min)(wander_, most_wander * unit_);
    start_level_ = (std::max)(power_of(warm_up.start_loss.value_or(zero_)), -0.5);
    const double amplitude = std::sqrt(start_level_ + 1);
    gains.set_prior(amplitude / overlap_, 1 / contrast_);
    level = LightLevel(warm_up.patterns);
    detector.restart(0);
    detector.set_spans(patience(), 0);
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

  /// Lets `rounds` pass, and fits the priors to what was measured in them.
  /// Gives the factor by which the believed fields grew.
  double refit(double rounds) {
    gains.refit(rounds);
    const double growth = level.take_growth();
    if (growth != 1) gains.rescale(growth);
    direct *= growth;
    level.set_speckle(contrast_ * gains.speckle());
    // In noise a start reads brighter than it is. It keeps what is beyond doubt, or else as much
    // as the brightest of a few speckles has.
    const double power = start_level_ + level.speckle();
    const double likely = std::clamp(power, level.speckle() / 2, 3 * level.speckle());
    gains.limit_amplitude(std::sqrt((std::max)(power - clearly_bright, likely)) / overlap_);
    return growth;
  }

  /// What is believed of the field of the pattern of `setting(k)`.
  template <std::invocable<Index> Setting>
  [[nodiscard]] FieldPower field_of(Setting setting) const {
    Complex field = direct;
    double unknown = 0;
    for (Index k = 0; k < gains.dimension(); ++k) {
      const Belief belief = gains.belief(k);
      const Complex value = setting(k).value;
      field += times(value, belief.mean);
      unknown += squared(value) * belief.covariance.trace();
    }
    return {squared(field), unknown};
  }

  /// Its loss.
  template <std::invocable<Index> Setting>
  [[nodiscard]] LossEstimate loss_of(Setting setting) const {
    if (!warmed_up()) return {zero_, std::numeric_limits<double>::infinity()};
    const auto [known, unknown] = field_of(setting);
    // The slope is that at the pattern's own brightness, which depends on the slope.
    double square = last_slope * last_slope;
    for (int k = 0; k < 32; ++k)
      square = std::pow(slope_at(level.calibration() * square * known), 2);
    const Power power = level.predict({square * known, square * unknown});
    const double bend =
        std::pow(power.mean - level.dark(), 2) * slope.doubt(square / (last_slope * last_slope));
    const double loss = zero_ - unit_ * power.mean;
    return {(std::max)(loss, ceiling.loss().value_or(loss)),
            unit_ * std::sqrt(power.variance + bend)};
  }

  /// Version 1 kept to a guess until the gains' log-odds reached a threshold, which follows the
  /// model. Reads that, and tells whether the guess still stands.
  bool migrate_guess(Archive& archive) {
    const auto threshold = archive.read<double>();
    guessed_ = threshold > 0;
    return guessed_ && gains.log_odds() < threshold;
  }

  GainFilter gains;
  NoiseLaw noise;
  LightLevel level;
  DetectorSlope slope;
  Detector detector;
  Ceiling ceiling;
  BlockRecord record;
  /// The times that it was started again.
  std::int64_t recalibrations = 0;
  /// Sounds while trials show the beam to be brighter than the dark.
  Cusum response;
  /// The field that passes the elements by.
  Complex direct;
  /// The beam is meant to arrive at the conjugate of this phase.
  Complex frame = 1;
  /// The detector's slope at the brightness of the last block.
  double last_slope = 1;

 private:
  /// Its square fits a float.
  static constexpr double most_power = 1e15;
  /// The longest outage to sit out is so many readings, and d/4 more. Longer is slower to start
  /// again.
  static constexpr double least_patience = 32;
  /// Of what a better frame may gain. More learns longer before it claims a small error.
  static constexpr double frame_gain = 2.5;
  /// The level varies so many times more than the trend within a block shows. More rides out more
  /// hum, and misses more outages.
  static constexpr double unseen_trend = 2;
  /// A trend counts as at most so many times the variance so far, and for so many readings. More of
  /// the first, or less of the second, finds a hum sooner and takes more steps for one.
  static constexpr double most_rise = 8;
  static constexpr double trend_memory = 128;
  /// In spreads of a new warm-up. More is slower to follow a gain that has fallen.
  static constexpr double most_wander = 10;
  /// Of the light. Lower starts again on rigs with next to no noise.
  static constexpr double harmless_noise = 0.05;
  /// The share of the amplitude that a quarter turn of the frame must gain.
  static constexpr double inertia = 2e-3;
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
    record = {};
    response = {};
    direct = 0;
    frame = 1;
    unit_ = 0;
  }

  [[nodiscard]] double patience() const {
    return least_patience + static_cast<double>(gains.dimension()) / 4;
  }

  /// No block is darker than its own speckle.
  [[nodiscard]] double soft(double power) const { return (std::max)(power, 0.0) + level.speckle(); }

  friend class Archive;
  void fields(Archive& archive) {
    archive(gains, noise, level, slope, last_slope, zero_, unit_, start_level_, overlap_,
            contrast_);
    archive.require(overlap_ > 0 && contrast_ > 0);
    if (archive.version() > 1) {
      archive(guessed_, ceiling, response, direct, frame);
      archive.working([&] { archive(detector, record, recalibrations, wander_); });
      archive.require(is_count(recalibrations) && wander_ >= 0);
    } else {
      archive.working([&] { drop_first_guard(archive); });
    }
    if (archive.version() > 1 && !archive.rebuilding()) return;
    detector.restart(0);
    detector.set_spans(patience(), 0);
  }

  /// Version 1 had another guard against glitches.
  static void drop_first_guard(Archive& archive) {
    archive.drop_range<std::uint64_t>(7);
    archive.drop<std::optional<double>>();
    archive.drop_range<std::uint64_t>(415);
  }

  double zero_ = 0;
  /// 0 until the warm-up is over.
  double unit_ = 0;
  /// The root of `unsteadiness`, as a loss.
  double wander_ = 0;
  /// What the starting pattern read.
  double start_level_ = 0;
  /// The starting pattern's field, if the gains were just their expected directions, over d.
  double overlap_ = 1;
  double contrast_ = 1;
  bool guessed_ = false;
};

}  // namespace bandit_pca::detail
