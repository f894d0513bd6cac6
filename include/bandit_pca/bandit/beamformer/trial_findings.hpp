#pragma once

#include <bandit_pca/bandit/beamformer/trial.hpp>

namespace bandit_pca::detail {

/// What a trial shows that no toggle of single elements can: whether the beam is there, which of
/// two answers is the brighter, how the detector bends, and whether the common phase matters.
class TrialFindings {
 public:
  /// What a sweep found, in the model's units.
  struct DirectPath {
    Complex field;
    /// The power that is read, over that which was believed.
    double calibration = 1;
    Power dark;
  };

  /// The beam that was read, against the one that the model believes in.
  enum class Beam : std::uint8_t { as_believed, dimmer, brighter };

  TrialFindings(const Trial& trial, BeamModel& model) : trial_(&trial), model_(&model) {}

  /// By how many deviations the model's pattern outshone the kept one, and the dark one.
  [[nodiscard]] double lead() const { return lead_of(0, 1); }
  [[nodiscard]] double response() const {
    return lead_of(trial_->extra() == Trial::Extra::undimmed ? trial_->last() : 0, trial_->dark());
  }

  /// Whether each pattern was read often enough to count.
  [[nodiscard]] bool complete() const {
    for (Index number = 0; number < trial_->patterns(); ++number) {
      if (read(number).variance >= unread) return false;
    }
    return true;
  }

  /// Readings of one pattern differ by noise alone, of which a small array's blocks tell little.
  void measure_noise() {
    if (model_->noise.count() > enough_residuals) return;
    for_each_repeat([&](double brightness, double residual, double variance) {
      const double most = significance * std::sqrt(variance);
      model_->noise.add(brightness, std::clamp(residual, -most, most), 0);
    });
  }

  /// A model that is wrong takes its own errors for noise, which then hides the response. Tells
  /// whether the repeats show that.
  bool hidden_by_noise() {
    if (response() >= refuted) return false;
    double squares = 0;
    double count = 0;
    for_each_repeat([&](double brightness, double residual, double variance) {
      if (!model_->noise_matters(variance, brightness)) return;
      squares += residual * residual / variance;
      ++count;
    });
    return count > 0 && model_->record.too_quiet(squares / count, repeat_weight * count + 1);
  }

  /// Tells whether the zero has moved.
  bool measure_dark() { return model_->level.add_dark(forecast().dark, read(trial_->dark())); }

  /// At the reading of the model's pattern.
  void suspect_ceiling() {
    const double bright = read(0).mean;
    const double contrast = bright - read(trial_->dark()).mean;
    model_->suspect_ceiling(bright, std::sqrt(model_->noise.variance(contrast)));
  }

  /// Holds the dimmed beam against the whole one. Tells whether that has now shown a new ceiling.
  bool measure_slope() {
    const auto [believed, doubt] = forecast().dimmed;
    const bool undimmed = trial_->extra() == Trial::Extra::undimmed;
    if (!undimmed && (trial_->extra() == Trial::Extra::none || std::abs(believed - 0.5) > 0.25))
      return false;
    const Power bright = read(undimmed ? trial_->last() : 0);
    const Power dim = read(undimmed ? 0 : trial_->last());
    const Power dark = read(trial_->dark());
    const double contrast = bright.mean - dark.mean;
    if (contrast < 1e-30) return false;
    const double share = std::clamp((dim.mean - dark.mean) / contrast, 0.01, 2.0);
    const double noise = (dim.variance + share * share * bright.variance +
                          std::pow(1 - share, 2) * (dark.variance + forecast().dark.crosstalk())) /
                         (contrast * contrast);
    const double if_linear = std::pow(share - believed, 2) / (noise + doubt + 1e-100);
    if (undimmed) {
      if (share > believed && if_linear > hint * hint) model_->ceiling.confirm(trial_->repeats());
      if (if_linear < 1) model_->ceiling.dismiss();
      return false;
    }
    const double if_flat = std::pow(1 - share, 2) / (noise + std::pow(knee * (1 - believed), 2));
    if (!model_->ceiling.loss() && model_->record.flat((if_linear - if_flat) / 2)) {
      suspect_ceiling();
      model_->ceiling.confirm(2 * trial_->repeats());
      return true;
    }
    const double variance = noise / (share * share) + doubt / (believed * believed) + 1e-12;
    model_->slope.add_law(contrast, {std::log((std::min)(share, 1.0)) / std::log(believed),
                                     variance / std::pow(std::log(believed), 2)});
    return false;
  }

  /// Whether the model's pattern outshone the dark by far less or far more than the model believes.
  /// The noise is the repeats' own, where that is less than the model's.
  [[nodiscard]] Beam beam(const Hardware& hardware) const {
    const BeamModel& model = *model_;
    if (trial_->kind() == Trial::Kind::sweep || model.direct != 0.0 || model.ceiling.loss() ||
        model.slope.exponent() != 0)
      return Beam::as_believed;
    double squares = law_weight;
    double count = law_weight;
    for_each_repeat([&](double, double residual, double variance) {
      squares += residual * residual / variance;
      ++count;
    });
    const Power bright = read(0);
    const Power dark = read(trial_->dark());
    const double contrast = bright.mean - dark.mean;
    const double noise = (std::min)(1.0, squares / count) * (bright.variance + dark.variance);
    const FieldPower field =
        model.field_of([&](Index k) { return hardware.best_for(trial_->candidate().gain(k)); });
    const double square = model.last_slope * model.last_slope;
    const double believed = square * field.known;
    const double crosstalk = square * square * field.crosstalk();
    const double least = believed / (model.response.alarm() ? tolerance : unproven_tolerance) -
                         forecast().dark.known - forecast().dark.unknown;
    const double doubt = noise + crosstalk + std::pow(model.level.speckle(), 2);
    if (contrast < least - refuted * std::sqrt(noise + excused * crosstalk)) return Beam::dimmer;
    return contrast > tolerance * (believed + std::sqrt(doubt)) ? Beam::brighter
                                                                : Beam::as_believed;
  }

  /// Whether the opposite pattern read otherwise than it would with no direct path.
  [[nodiscard]] bool shows_direct_path() const {
    const double calibration =
        model_->level.calibration() * model_->last_slope * model_->last_slope;
    return part(fringe(0, calibration), 0, hint) != 0;
  }

  /// Nothing, if the sweep's patterns all read alike.
  [[nodiscard]] std::optional<DirectPath> direct_path() const {
    const auto& axes = forecast().axes;
    const Power bright = average(read(0), read(1));
    const Power dark = average(read(4), read(5));
    const double power = axes[0].radius * axes[0].radius + 1e-30;
    const double found = (bright.mean - dark.mean) / power;
    const double variance = (bright.variance + dark.variance) / (power * power);
    const bool clear = found > significance * std::sqrt(variance);
    const double calibration = clear ? std::clamp(found, 1e-6, 1e6) : model_->level.calibration();
    const Power along = fringe(0, calibration);
    Power across = fringe(1, calibration);
    // Patterns that are not quite a quarter turn away take up some of the first fringe.
    across.variance += axes[1].blur * std::pow(along.mean + axes[0].centre, 2);
    const Complex field(part(along, 0, significance),
                        axes[1].blur < most_blur ? -part(across, 1, significance) : 0);
    if (!clear && field == 0.0) return std::nullopt;
    const double light = calibration * squared(field + Complex(axes[0].centre, -axes[1].centre));
    const double doubt = clear ? variance / (found * found) : 1;
    return DirectPath{times(std::conj(forecast().frame), field),
                      calibration,
                      {dark.mean - light, dark.variance + doubt * light * light + 2 * light + 1}};
  }

 private:
  /// In deviations. Lower finds a fainter direct path, and more that are not there.
  static constexpr double significance = 4;
  /// The same for holding a sweep, and for confirming a ceiling, as both do little harm.
  static constexpr double hint = 3;
  /// An axis that is known no better measures nothing. More takes the model's errors for a path.
  static constexpr double most_blur = 0.5;
  /// Of the beam's amplitude. A fainter direct path cannot cost 2% of the power.
  static constexpr double negligible = 0.005;
  /// The factors by which a contrast may be off, after and before the beam was seen to respond, the
  /// deviations beyond that, and the share of the model's own doubt that excuses a low one. Less
  /// starts again sooner after a fault, and more often without one.
  static constexpr double tolerance = 3;
  static constexpr double unproven_tolerance = 1.7;
  static constexpr double refuted = 2;
  static constexpr double excused = 0.15;
  /// The variance of a pattern that has too few readings.
  static constexpr double unread = 1e100;
  /// A noise law that rests on more needs no repeats.
  static constexpr double enough_residuals = 100;
  /// In repeats: the weight of the noise law against them.
  static constexpr double law_weight = 0.5;
  /// In a block's residuals. Repeats are rare, and more lets them speak sooner.
  static constexpr double repeat_weight = 3;
  /// The share of the halved pattern's drop that still shows under a ceiling. More takes a gentle
  /// bend for one.
  static constexpr double knee = 0.2;

  [[nodiscard]] const Trial::Forecast& forecast() const { return trial_->forecast(); }

  /// Visits each pattern's first few pairs of readings: their brightness, their residual, and its
  /// variance by the noise law.
  template <std::invocable<double, double, double> Visit>
  void for_each_repeat(Visit visit) const {
    for (Index repeat = 1; repeat < (std::min<Index>)(trial_->repeats(), 4); ++repeat) {
      for (Index number = 0; number < trial_->patterns(); ++number) {
        const std::optional<double> first = trial_->loss(number, repeat - 1);
        const std::optional<double> second = trial_->loss(number, repeat);
        if (!first || !second || model_->ceiling.saturates((std::min)(*first, *second))) continue;
        const double a = model_->power_of(*first);
        const double b = model_->power_of(*second);
        const double brightness = (std::max)(0.0, (a + b) / 2 - model_->level.dark());
        visit(brightness, (a - b) / std::numbers::sqrt2, model_->noise.variance(brightness));
      }
    }
  }

  static Power average(Power a, Power b) {
    return {(a.mean + b.mean) / 2, (a.variance + b.variance) / 4};
  }

  /// The median of one pattern's readings. A wild one among so few widens its variance instead.
  [[nodiscard]] Power read(Index number) const {
    std::array<double, Trial::most_repeats> powers{};
    std::size_t count = 0;
    for (Index repeat = 0; repeat < trial_->repeats(); ++repeat) {
      if (const auto loss = trial_->loss(number, repeat)) powers[count++] = model_->power_of(*loss);
    }
    if (count < 2) return {0, unread};
    const double centre = (median(powers, count) + ranked(powers, count, count / 2)) / 2;
    const double noise = model_->noise.variance((std::max)(0.0, centre - model_->level.dark()));
    const double variance = (std::max)(noise, std::pow(spread(powers, centre, count), 2));
    return {centre, std::numbers::pi / 2 * variance / static_cast<double>(count)};
  }

  [[nodiscard]] double lead_of(Index number, Index other) const {
    const Power first = read(number);
    const Power second = read(other);
    return (first.mean - second.mean) / std::sqrt(first.variance + second.variance + 1e-100);
  }

  /// The direct path's part along one axis.
  [[nodiscard]] Power fringe(Index number, double calibration) const {
    const Trial::Axis& axis = forecast().axes[number];
    const Power first = read(2 * number);
    const Power second = read(2 * number + 1);
    const double lever = 1 / (4 * calibration * std::abs(axis.radius) + 1e-30);
    const double field = lever * (first.mean - second.mean) - axis.centre;
    // The centre is no surer than the calibration.
    const double variance = lever * lever * (first.variance + second.variance) + axis.variance +
                            axis.centre * axis.centre / 16;
    return {field, variance};
  }

  /// The same, or 0 unless it stands out by so many deviations.
  [[nodiscard]] double part(Power fringe, Index number, double deviations) const {
    const double least = deviations * std::sqrt(fringe.variance) +
                         negligible * std::abs(forecast().axes[number].radius);
    return std::abs(fringe.mean) > least && std::abs(fringe.mean) < 1e9 ? fringe.mean : 0;
  }

  const Trial* trial_;
  BeamModel* model_;
};

}  // namespace bandit_pca::detail
