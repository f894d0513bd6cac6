#pragma once

#include <bandit_pca/bandit/beamformer/answer.hpp>
#include <bandit_pca/bandit/beamformer/pattern_player.hpp>

namespace bandit_pca::detail {

/// A few whole patterns, read in turn several times. `TrialFindings` has what they show.
class Trial {
 public:
  /// The model's pattern is read against a dark one, and against the kept answer, its own opposite,
  /// or itself at all four quarter turns. Those give a direct path h, as |h + F|² has the fringe
  /// 2·Re(h̄F).
  enum class Kind : std::uint8_t { duel, opposite, sweep };

  /// One more pattern, which comes last. Under a ceiling all others are dimmed, and the undimmed
  /// one shows whether it is still there. One of half the power shows how the detector bends.
  enum class Extra : std::uint8_t { none, undimmed, halved };

  /// The believed fields of two opposite patterns are `centre` ± `radius`, along their direction.
  /// Their errors cancel in the centre only if each setting has an opposite.
  struct Axis {
    double centre = 0;
    double radius = 0;
    double variance = 0;
    /// The relative variance of the radius, with its part across the direction.
    double blur = 0;

    void fields(Archive& archive) {
      archive(centre, radius, variance, blur);
      archive.require(std::abs(centre) < 1e50 && std::abs(radius) < 1e50 && variance >= 0 &&
                      blur >= 0);
    }
  };

  /// What the model believed when the trial began.
  struct Forecast {
    Complex frame;
    std::array<Axis, 2> axes{};
    FieldPower dark;
    /// With an extra pattern: the dimmer one's share of the power.
    Power dimmed;

    void fields(Archive& archive) {
      archive(frame, axes, dark.known, dark.unknown, dimmed.mean, dimmed.variance);
      archive.require(dark.known >= 0 && dark.unknown >= 0 && dimmed.variance >= 0);
    }
  };

  static constexpr Index most_repeats = 15;

  explicit Trial(Index dimension) : candidate_(dimension) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] Extra extra() const { return extra_; }
  [[nodiscard]] const Answer& candidate() const { return candidate_; }
  [[nodiscard]] const Forecast& forecast() const { return forecast_; }

  [[nodiscard]] bool open() const { return ended_ < size(); }
  [[nodiscard]] bool heard() const { return ended_ > 0; }
  [[nodiscard]] bool issuing() const { return issued_ < size(); }

  /// The numbers of the first dark pattern, and of the extra one.
  [[nodiscard]] Index dark() const { return kind_ == Kind::sweep ? 4 : 2; }
  [[nodiscard]] Index last() const { return patterns() - 1; }
  [[nodiscard]] Index patterns() const {
    return (kind_ == Kind::sweep ? 6 : 3) + (extra_ != Extra::none ? 1 : 0);
  }
  [[nodiscard]] Index repeats() const { return repeats_; }
  [[nodiscard]] std::optional<double> loss(Index number, Index repeat) const {
    return losses_[repeat * patterns() + in_order(number, repeat)];
  }

  /// With about so many readings.
  void begin(Kind kind, Index readings, const Hardware& hardware, const BeamModel& model,
             Random& random) {
    cancel();
    kind_ = kind;
    candidate_.set(model);
    forecast_ = {};
    forecast_.frame = model.frame;
    dimming_ = 0;
    if (model.ceiling.loss()) {
      const double amplitude = measure_axis(hardware, model, 1).radius + modulus(model.direct);
      dimming_ = model.dimming(amplitude, model.level.speckle() / 4);
    }
    choose_dark(hardware, model, random);
    const bool halved = kind == Kind::opposite && model.response.alarm();
    extra_ = dimming_ > 0 ? Extra::undimmed : halved ? Extra::halved : Extra::none;
    if (extra_ != Extra::none)
      forecast_.dimmed = dimmed_share(hardware, model, dimming_ > 0 ? dimming_ : halving);
    if (kind != Kind::duel) forecast_.axes[0] = measure_axis(hardware, model, 1);
    if (kind == Kind::sweep) forecast_.axes[1] = measure_axis(hardware, model, {0, 1});
    repeats_ =
        std::clamp<Index>(readings / patterns(), kind == Kind::opposite ? 2 : 3, most_repeats);
    // An odd number, so that most late readings of the dark follow a bright pattern.
    if (repeats_ > 2) repeats_ -= 1 - repeats_ % 2;
    losses_.fill(std::nullopt);
  }

  /// Its probes in flight then count for nothing.
  void cancel() { repeats_ = issued_ = ended_ = 0; }

  /// Writes the next pattern, and gives its number.
  template <ComplexScalar Scalar>
  std::int64_t issue(const Hardware& hardware, const Answer& kept, Pattern<Scalar>& pattern) {
    const Index number = in_order(issued_ % patterns(), issued_ / patterns());
    const bool duel = kind_ == Kind::duel;
    const bool extra = extra_ != Extra::none && number == last();
    const Answer& answer = duel && number == 1 ? kept : candidate_;
    const Complex turn = duel || extra ? 1 : turns[number];
    double dimming = number < dark() ? dimming_ : 0.5;
    if (extra) dimming = extra_ == Extra::halved ? halving : 0;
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

  /// How many probes were issued is learned state, so that no later trial takes an old answer.
  void fields(Archive& archive) {
    archive(next_probe_);
    archive.working([&] {
      archive.choice(kind_, Kind::sweep);
      archive.choice(extra_, Extra::halved);
      archive(repeats_, issued_, ended_, dimming_, start_);
      archive.require(repeats_ >= 0 && repeats_ <= most_repeats);
      if (open() || issuing()) archive(candidate_, forecast_, losses_);
    });
    archive.require(is_count(next_probe_) && issued_ >= 0 && issued_ <= size() && ended_ >= 0);
  }

 private:
  /// The share of the elements that halves the power, if they are played against it.
  static constexpr double halving = 0.15;
  /// The relative variance of a dimmed pattern's power, however sure the model is.
  static constexpr double share_doubt = 0.003;
  /// Of a random pattern's power, and the most draws to get below it. More take more time.
  static constexpr double dark_enough = 0.25;
  static constexpr int most_draws = 8;
  static constexpr std::array<Complex, 6> turns{{1, -1, {0, 1}, {0, -1}, 1, -1}};

  [[nodiscard]] Index size() const { return patterns() * repeats_; }

  /// Every other repeat runs backwards, so that readings which are a frame late disagree.
  [[nodiscard]] Index in_order(Index number, Index repeat) const {
    return repeat % 2 == 0 ? number : last() - number;
  }

  [[nodiscard]] Hardware::Setting setting(const Hardware& hardware, const Answer& answer, Index k,
                                          Complex turn, double dimming) const {
    return hardware.best_for(times(is_dimmed(k, dimming, start_) ? -turn : turn, answer.gain(k)));
  }

  [[nodiscard]] FieldPower field(const Hardware& hardware, const BeamModel& model,
                                 double dimming) const {
    return model.field_of([&](Index k) { return setting(hardware, candidate_, k, 1, dimming); });
  }

  /// Half of a few elements need not cancel the others.
  void choose_dark(const Hardware& hardware, const BeamModel& model, Random& random) {
    for (int draw = 0; draw < most_draws; ++draw) {
      start_ = random.uniform();
      forecast_.dark = field(hardware, model, 0.5);
      if (forecast_.dark.known < dark_enough * model.level.speckle() || model.direct != 0.0) return;
    }
  }

  [[nodiscard]] Power dimmed_share(const Hardware& hardware, const BeamModel& model,
                                   double dimming) const {
    const FieldPower whole = field(hardware, model, 0);
    const double inverse = 1 / (whole.known + 1e-100);
    const double share = (std::min)(1.0, field(hardware, model, dimming).known * inverse);
    return {share, share * (8 * dimming * whole.unknown * inverse + share * share_doubt)};
  }

  [[nodiscard]] Axis measure_axis(const Hardware& hardware, const BeamModel& model,
                                  Complex turn) const {
    Axis axis;
    Complex radius;
    double across = 0;
    for (Index k = 0; k < candidate_.dimension(); ++k) {
      const Complex first = setting(hardware, candidate_, k, turn, dimming_).value;
      const Complex middle =
          (first + setting(hardware, candidate_, k, -turn, dimming_).value) / 2.0;
      const Complex gain = times(turn, candidate_.gain(k));
      axis.centre += times(gain, middle).real();
      radius += times(gain, first - middle);
      const Belief belief = model.gains.belief(k);
      axis.variance += belief.variance_of(times(times(turn, model.frame), middle));
      across += squared(middle) * belief.covariance.trace();
      axis.blur += squared(first - middle) * belief.covariance.trace();
    }
    axis.radius = radius.real();
    axis.blur = (axis.blur + radius.imag() * radius.imag()) / (axis.radius * axis.radius + 1e-30);
    axis.variance += across * (std::min)(1.0, axis.blur);
    return axis;
  }

  Kind kind_ = Kind::duel;
  Extra extra_ = Extra::none;
  Answer candidate_;
  Forecast forecast_;
  /// See `is_dimmed`.
  double dimming_ = 0;
  double start_ = 0;
  std::array<std::optional<double>, 7 * most_repeats> losses_{};
  std::int64_t next_probe_ = 0;
  Index repeats_ = 0;
  Index issued_ = 0;
  Index ended_ = 0;
};

}  // namespace bandit_pca::detail
