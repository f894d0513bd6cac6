#pragma once

#include <bandit_pca/bandit/beamformer/answer.hpp>
#include <bandit_pca/bandit/beamformer/pattern_player.hpp>

namespace bandit_pca::detail {

/// A few whole patterns, read in turn several times. It shows what no toggle of single elements
/// can: whether the beam is there, which of two answers is the brighter, and whether the beam's
/// common phase matters.
class Trial {
 public:
  /// The model's pattern is read against a dark one, and against the kept answer, its own opposite,
  /// or itself at all four quarter turns. Those give a direct path h, as |h + F|² has the fringe
  /// 2·Re(h̄F).
  enum class Kind : std::uint8_t { duel, opposite, sweep };

  static constexpr Index most_repeats = 15;

  /// What a sweep found, in the model's units.
  struct DirectPath {
    Complex field;
    /// The power that is read, over that which was believed.
    double calibration = 1;
    Power dark;
  };

  explicit Trial(Index dimension) : candidate_(dimension) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool open() const { return ended_ < size(); }
  [[nodiscard]] bool heard() const { return ended_ > 0; }
  [[nodiscard]] bool issuing() const { return issued_ < size(); }
  [[nodiscard]] Index size() const { return patterns() * repeats_; }

  /// With about so many readings. Under a ceiling all are dimmed, but for one more pattern: the
  /// model's own, which shows whether the ceiling is still there.
  void begin(Kind kind, Index readings, const Hardware& hardware, const BeamModel& model,
             Random& random) {
    cancel();
    kind_ = kind;
    candidate_.set(model);
    frame_ = model.frame;
    dimming_ = start_ = 0;
    if (model.ceiling.loss()) {
      const double amplitude = measure_axis(hardware, model, 1).radius + modulus(model.direct);
      dimming_ = model.dimming(amplitude, model.level.speckle() / 4);
    }
    start_ = random.uniform();
    axes_ = {};
    if (kind != Kind::duel) axes_[0] = measure_axis(hardware, model, 1);
    if (kind == Kind::sweep) axes_[1] = measure_axis(hardware, model, {0, 1});
    repeats_ =
        std::clamp<Index>(readings / patterns(), kind == Kind::opposite ? 2 : 3, most_repeats);
    losses_.fill(std::nullopt);
  }

  /// Its probes in flight then count for nothing.
  void cancel() { repeats_ = issued_ = ended_ = 0; }

  /// Writes the next pattern, and gives its number.
  template <ComplexScalar Scalar>
  std::int64_t issue(const Hardware& hardware, const Answer& kept, Pattern<Scalar>& pattern) {
    const Index number = issued_ % patterns();
    const bool duel = kind_ == Kind::duel;
    const bool undimmed = dimming_ > 0 && number + 1 == patterns();
    const Answer& answer = duel && number == 1 ? kept : candidate_;
    const Complex turn = duel || undimmed ? 1 : turns[number];
    const double dimming = undimmed ? 0 : number < dark() ? dimming_ : 0.5;
    for (Index k = 0; k < answer.dimension(); ++k)
      pattern.set(k, hardware, setting(hardware, answer, k, turn, dimming));
    ++issued_;
    return next_probe_++;
  }

  /// Ends a probe, and tells whether that completes the trial.
  bool end(std::int64_t probe, std::optional<double> loss) {
    const std::int64_t place = probe - next_probe_ + issued_;
    if (place < 0 || place >= issued_ || !open()) return false;
    losses_[place] = loss;
    return ++ended_ == size();
  }

  /// By how many deviations the model's pattern outshone the kept one, and the dark one.
  [[nodiscard]] double lead(const BeamModel& model) const { return lead_over(model, 1); }
  [[nodiscard]] double response(const BeamModel& model) const { return lead_over(model, dark()); }
  [[nodiscard]] Power dark_reading(const BeamModel& model) const { return read(model, dark()); }

  /// Readings of one pattern differ by noise alone, of which a small array's blocks tell little.
  void measure_noise(BeamModel& model) const {
    if (model.noise.count() > enough_residuals) return;
    for_each_repeat(model, [&](double brightness, double residual) {
      const double most = significance * std::sqrt(model.noise.variance(brightness));
      model.noise.add(brightness, std::clamp(residual, -most, most), 0);
    });
  }

  /// Whether the model's pattern outshone the dark by far less or far more than the model believes.
  /// A model that is wrong takes its own errors for noise, so the repeats are asked for that.
  [[nodiscard]] bool contradicts(const Hardware& hardware, const BeamModel& model) const {
    if (kind_ == Kind::sweep || model.direct != 0.0 || model.ceiling.loss() ||
        model.slope.exponent() != 0)
      return false;
    double squares = law_weight;
    double count = law_weight;
    for_each_repeat(model, [&](double brightness, double residual) {
      squares += residual * residual / model.noise.variance(brightness);
      ++count;
    });
    const Power bright = read(model, 0);
    const Power dark = dark_reading(model);
    const double contrast = bright.mean - dark.mean;
    const double noise = (std::min)(1.0, squares / count) * (bright.variance + dark.variance);
    const FieldPower field =
        model.field_of([&](Index k) { return hardware.best_for(candidate_.gain(k)); });
    const double square = model.last_slope * model.last_slope;
    const double believed = square * field.known;
    const double doubt =
        noise + square * square * field.crosstalk() + std::pow(model.level.speckle(), 2);
    const double least = believed / (model.response.alarm() ? tolerance : unproven_tolerance);
    return contrast < least - refuted * std::sqrt(noise) ||
           contrast > tolerance * (believed + std::sqrt(doubt));
  }

  /// Whether the opposite pattern read otherwise than it would with no direct path.
  [[nodiscard]] bool shows_direct_path(const BeamModel& model) const {
    return fringe(model, 0, model.level.calibration() * model.last_slope * model.last_slope) != 0;
  }

  /// Nothing, if the sweep's patterns all read alike.
  [[nodiscard]] std::optional<DirectPath> direct_path(const BeamModel& model) const {
    const Power bright = average(read(model, 0), read(model, 1));
    const Power dark = average(read(model, 4), read(model, 5));
    const double power = axes_[0].radius * axes_[0].radius + 1e-30;
    const double found = (bright.mean - dark.mean) / power;
    const double variance = (bright.variance + dark.variance) / (power * power);
    const bool clear = found > significance * std::sqrt(variance);
    const double calibration = clear ? std::clamp(found, 1e-6, 1e6) : model.level.calibration();
    const Complex field(fringe(model, 0, calibration), -fringe(model, 1, calibration));
    if (!clear && field == 0.0) return std::nullopt;
    const double light = calibration * squared(field + Complex(axes_[0].centre, -axes_[1].centre));
    const double doubt = clear ? variance / (found * found) : 1;
    return DirectPath{times(std::conj(frame_), field),
                      calibration,
                      {dark.mean - light, dark.variance + doubt * light * light + 2 * light + 1}};
  }

  /// How many probes were issued is learned state, so that no later trial takes an old answer.
  void fields(Archive& archive) {
    archive(next_probe_);
    archive.working([&] {
      archive.choice(kind_, Kind::sweep);
      archive(repeats_, issued_, ended_, dimming_);
      archive.require(repeats_ >= 0 && repeats_ <= most_repeats);
      if (open() || issuing()) archive(candidate_, frame_, start_, axes_, losses_);
    });
    archive.require(is_count(next_probe_) && issued_ >= 0 && issued_ <= size() && ended_ >= 0);
  }

 private:
  /// In deviations. Lower finds a fainter direct path, and more that are not there.
  static constexpr double significance = 4;
  /// Of the beam's amplitude. A fainter direct path cannot cost 2% of the power.
  static constexpr double negligible = 0.005;
  /// The factors by which a contrast may be off, after and before the beam was seen to respond, and
  /// the deviations beyond that. Less starts again sooner after a fault, and more often without
  /// one.
  static constexpr double tolerance = 3;
  static constexpr double unproven_tolerance = 1.7;
  static constexpr double refuted = 2;
  /// A noise law that rests on more needs no repeats.
  static constexpr double enough_residuals = 100;
  /// In repeats: the weight of the noise law against them.
  static constexpr double law_weight = 0.5;
  static constexpr std::array<Complex, 6> turns{{1, -1, {0, 1}, {0, -1}, 1, -1}};

  /// The believed fields of two opposite patterns are `centre` ± `radius`, along their direction.
  /// Their errors cancel in the centre only if each setting has an opposite.
  struct Axis {
    double centre = 0;
    double radius = 0;
    double variance = 0;

    void fields(Archive& archive) { archive(centre, radius, variance); }
  };

  /// The number of the first dark pattern.
  [[nodiscard]] Index dark() const { return kind_ == Kind::sweep ? 4 : 2; }
  [[nodiscard]] Index patterns() const {
    return (kind_ == Kind::sweep ? 6 : 3) + (dimming_ > 0 ? 1 : 0);
  }

  [[nodiscard]] Hardware::Setting setting(const Hardware& hardware, const Answer& answer, Index k,
                                          Complex turn, double dimming) const {
    return hardware.best_for(times(is_dimmed(k, dimming, start_) ? -turn : turn, answer.gain(k)));
  }

  [[nodiscard]] Axis measure_axis(const Hardware& hardware, const BeamModel& model,
                                  Complex turn) const {
    Axis axis;
    for (Index k = 0; k < candidate_.dimension(); ++k) {
      const Complex first = setting(hardware, candidate_, k, turn, dimming_).value;
      const Complex middle =
          (first + setting(hardware, candidate_, k, -turn, dimming_).value) / 2.0;
      const Complex gain = times(turn, candidate_.gain(k));
      axis.centre += times(gain, middle).real();
      axis.radius += times(gain, first - middle).real();
      if (middle != 0.0)
        axis.variance += squared(middle) * model.gains.belief(k).covariance.trace();
    }
    return axis;
  }

  /// Visits the brightness and the noise of each pattern's first few pairs of readings.
  template <std::invocable<double, double> Visit>
  void for_each_repeat(const BeamModel& model, Visit visit) const {
    for (Index place = patterns(); place < (std::min)(size(), 4 * patterns()); ++place) {
      const std::optional<double> first = losses_[place - patterns()];
      const std::optional<double> second = losses_[place];
      if (!first || !second) continue;
      const double a = model.power_of(*first);
      const double b = model.power_of(*second);
      visit((std::max)(0.0, (a + b) / 2 - model.level.dark()), (a - b) / std::numbers::sqrt2);
    }
  }

  static Power average(Power a, Power b) {
    return {(a.mean + b.mean) / 2, (a.variance + b.variance) / 4};
  }

  /// The median of one pattern's readings. A wild one among so few widens its variance instead.
  [[nodiscard]] Power read(const BeamModel& model, Index number) const {
    std::array<double, most_repeats> powers{};
    std::size_t count = 0;
    for (Index place = number; place < size(); place += patterns()) {
      if (losses_[place]) powers[count++] = model.power_of(*losses_[place]);
    }
    if (count < 2) return {0, 1e100};
    const double centre = (median(powers, count) + ranked(powers, count, count / 2)) / 2;
    const double noise = model.noise.variance((std::max)(0.0, centre - model.level.dark()));
    const double variance = (std::max)(noise, std::pow(spread(powers, centre, count), 2));
    return {centre, std::numbers::pi / 2 * variance / static_cast<double>(count)};
  }

  [[nodiscard]] double lead_over(const BeamModel& model, Index number) const {
    const Power first = read(model, 0);
    const Power other = read(model, number);
    return (first.mean - other.mean) / std::sqrt(first.variance + other.variance + 1e-100);
  }

  /// The direct path's part along one axis, or 0 if that is in doubt.
  [[nodiscard]] double fringe(const BeamModel& model, Index number, double calibration) const {
    const Axis& axis = axes_[number];
    const Power first = read(model, 2 * number);
    const Power second = read(model, 2 * number + 1);
    const double lever = 1 / (4 * calibration * std::abs(axis.radius) + 1e-30);
    const double field = lever * (first.mean - second.mean) - axis.centre;
    // The centre is no surer than the calibration.
    const double variance = lever * lever * (first.variance + second.variance) + axis.variance +
                            axis.centre * axis.centre / 16;
    const double least = significance * std::sqrt(variance) + negligible * std::abs(axis.radius);
    return std::abs(field) > least && std::abs(field) < 1e9 ? field : 0;
  }

  Kind kind_ = Kind::duel;
  Answer candidate_;
  Complex frame_;
  double dimming_ = 0;
  double start_ = 0;
  std::array<Axis, 2> axes_{};
  std::array<std::optional<double>, 7 * most_repeats> losses_{};
  std::int64_t next_probe_ = 0;
  Index repeats_ = 0;
  Index issued_ = 0;
  Index ended_ = 0;
};

}  // namespace bandit_pca::detail
