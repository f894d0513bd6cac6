#pragma once

#include <bandit_pca/bandit/beamformer/answer.hpp>

namespace bandit_pca::detail {

/// Keeps the surest answer that was seen to be bright, so that bad readings cannot take it away.
///
/// Learning moves an answer by no more than its own error. A model that has moved further is in
/// *dispute* with the kept answer, which stands until a duel of the two shows the model's to be
/// brighter.
class Keeper {
 public:
  explicit Keeper(Index dimension) : kept_(dimension) {}

  [[nodiscard]] const Answer& kept() const { return kept_; }
  [[nodiscard]] bool disputed() const { return disputed_; }
  [[nodiscard]] bool inherited() const { return inherited_; }
  /// Whether the duels favour the model so clearly that one more may settle it.
  [[nodiscard]] bool wavering() const {
    return inherited_ && lead_ > decisive * std::sqrt(duels_ / 2);
  }

  /// The least error that the model may claim. One that fits few readings too well is sure too
  /// soon, so its claim must last before it counts.
  [[nodiscard]] double least_error() const { return least_error_; }

  /// Whether the model's pattern is the best one. A model that has just started must be as sure as
  /// the one before it, and be seen to respond if that was.
  [[nodiscard]] bool admits(const Hardware& hardware, const BeamModel& model) const {
    const bool proven = model.response.alarm() || error_ > unproven_error;
    if (inherited_ && (!proven || error_of(hardware, model) > error_)) return false;
    const double least_share = 1 - reach * error_ - (inherited_ ? 0 : margin);
    return least_share <= 0 || kept_.share_of(hardware, model) >= least_share;
  }

  /// Keeps an answer that no model has given, until the model starts from it.
  template <std::invocable<Index> Gain>
  void keep_guess(Gain gain) {
    kept_.set(gain);
    error_ = guess_error;
    inherited_ = true;
  }

  /// Before the model starts again, from the kept answer.
  void hand_on(const Hardware& hardware, const BeamModel& model) {
    const double least = error_ < 1 ? error_ : model.response.alarm() ? 0 : unproven_error;
    if (admits(hardware, model)) keep(model, (std::max)(error_of(hardware, model), least));
    inherited_ = true;
    least_error_ = 1;
    age_ = 0;
  }

  /// After the model has learned from so many more rounds. It takes O(d) every d/4 of them.
  void review(const Hardware& hardware, const BeamModel& model, double rounds) {
    const auto elements = static_cast<double>(kept_.dimension());
    if (model.response.alarm()) error_ = (std::min)(1.0, error_ + 2 * drift_ * rounds);
    unreviewed_ += rounds;
    if (4 * unreviewed_ < elements) return;
    const double before = age_ + elements / 4;
    age_ += std::exchange(unreviewed_, 0);
    least_error_ = (std::max)(least_error_ * std::pow(before / (age_ + elements / 4), steepest),
                              few_readings / (age_ + few_readings));
    const double error = model.error(hardware);
    least_error_ = (std::max)(least_error_, error);
    disputed_ = !admits(hardware, model);
    offer(model, error);
  }

  /// Keeps the model's answer, if its `error` makes it the surest.
  void offer(const BeamModel& model, double error) {
    error = (std::max)(error, guarded * least_error_);
    const bool credible = model.response.alarm() || (!inherited_ && error < credible_error);
    if (credible && !disputed_ && error <= error_) keep(model, error);
  }

  /// Takes in by how many deviations the model's pattern outshone the kept one. The model has all
  /// the readings behind it, and so needs little, unless the kept answer has more.
  void add_duel(const Hardware& hardware, const BeamModel& model, double lead) {
    lead_ += std::clamp(lead, -most_lead, most_lead);
    ++duels_;
    if (lead_ <= 0) lead_ = duels_ = 0;
    const double error = error_of(hardware, model);
    const bool outranked = inherited_ && error > about_as_sure * error_;
    const double needed = !outranked ? 1 : error_ > guess_error ? decisive / 2 : decisive;
    if (lead > 2 * decisive || lead_ > needed * std::sqrt(duels_)) keep(model, error);
  }

  void fields(Archive& archive) {
    archive(kept_, error_, drift_, inherited_, disputed_, least_error_, age_, unreviewed_, lead_,
            duels_);
    archive.require(error_ >= 0 && error_ <= 1 && least_error_ >= 0 && least_error_ <= 1);
    archive.require(drift_ >= 0 && age_ >= 0 && unreviewed_ >= 0 && duels_ >= 0);
  }

 private:
  /// By the kept answer's gains, a model may lose so many of that answer's errors, and this much
  /// more. Lower holds more duels, and higher lets a fault do more harm.
  static constexpr double reach = 2;
  static constexpr double margin = 0.05;
  /// The share of `least_error` to which a young answer is guarded. Less guards more that are
  /// wrong.
  static constexpr double guarded = 0.4;
  /// So small that as a rule only a duel displaces a guess.
  static constexpr double guess_error = 0.01;
  /// Of a model that never responded. Lower holds on to an answer that may be noise.
  static constexpr double unproven_error = 0.5;
  /// A first answer with this error is kept before the beam was seen. More keeps more that are
  /// wrong.
  static constexpr double credible_error = 0.13;
  /// A factor on the error. More lets a new model take over sooner, and more often a worse one.
  static constexpr double about_as_sure = 2;
  /// In deviations. A single duel needs twice as many, as a fault can spoil one.
  static constexpr double decisive = 4;
  static constexpr double most_lead = 3;
  /// A claimed error falls at most as this power of the readings, and stays above so many over
  /// their number. Bolder stops a loop sooner, and more often too soon.
  static constexpr double steepest = 4;
  static constexpr double few_readings = 5;

  [[nodiscard]] double error_of(const Hardware& hardware, const BeamModel& model) const {
    return (std::max)(model.error(hardware), least_error_);
  }

  void keep(const BeamModel& model, double error) {
    kept_.set(model);
    error_ = error;
    drift_ = model.gains.drift();
    inherited_ = disputed_ = false;
    lead_ = duels_ = 0;
  }

  Answer kept_;
  /// The share of the best power that it is believed to miss, and the rate at which it ages.
  double error_ = 1;
  double drift_ = 0;
  /// Whether it is older than the model.
  bool inherited_ = false;
  bool disputed_ = false;
  double least_error_ = 1;
  /// The model's readings up to the last review, and since.
  double age_ = 0;
  double unreviewed_ = 0;
  /// The sum of the duels' leads since it was last 0, and their number.
  double lead_ = 0;
  double duels_ = 0;
};

}  // namespace bandit_pca::detail
