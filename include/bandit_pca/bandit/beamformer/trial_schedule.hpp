#pragma once

#include <bandit_pca/bandit/beamformer/keeper.hpp>
#include <bandit_pca/bandit/beamformer/trial.hpp>

namespace bandit_pca::detail {

/// Says when a trial is worth its readings.
class TrialSchedule {
 public:
  struct Due {
    Trial::Kind kind = Trial::Kind::duel;
    Index readings = 0;
  };

  /// Lets so many readings of toggles pass.
  void add(double readings) {
    age_ += readings;
    since_duel_ += readings;
    since_check_ += readings;
    unheard_ += readings;
  }

  /// After a trial has begun, or one of its readings has come.
  void hear() { unheard_ = 0; }

  /// Only trials show that a beam is there at all, and that no direct path opposes it. So this is
  /// the least error that the model may claim.
  [[nodiscard]] double least_error(const BeamModel& model) const {
    return !model.response.alarm() ? unproven_error : swept(model) ? 0 : unswept_error;
  }

  /// After a sweep that was read in full, about this frame.
  void add_sweep(Complex frame) {
    if (std::exchange(searching_, false)) swept_frame_ = frame;
  }

  void ask_for_sweep() { sweep_ = true; }
  [[nodiscard]] bool sweep_due() const { return sweep_; }

  /// Whether a trial's missing readings seem lost. Until some have come, it may only be late.
  [[nodiscard]] bool overdue(const Trial& trial) const {
    return unheard_ >= (trial.heard() ? duel_spacing : 16 * check_spacing);
  }

  /// The trial to hold now, if any. Checks thin out, but not before a model that has half the power
  /// has been seen to have any. In an outage they cost nothing, and tell it from a new zero.
  std::optional<Due> take(const Keeper& keeper, const BeamModel& model) {
    // While only a sweep holds a claim back, every check is one, and one is soon due.
    const bool search = keeper.least_error() < unswept_error && !swept(model);
    if (search && !searching_ && 8 * since_check_ > (swept_frame_ == 0.0 ? 0 : age_))
      sweep_ = searching_ = true;

    if (!sweep_ && keeper.disputed() && (keeper.wavering() || since_duel_ >= duel_spacing))
      return Due{Trial::Kind::duel, share(std::exchange(since_duel_, 0), duel_share)};
    const bool unproven = (!model.response.alarm() && keeper.least_error() < unproven_error) ||
                          model.record.may_be_flat();
    const double soonest =
        keeper.least_error() < worth_keeping ? duel_spacing / 2 : check_spacing / 2;
    const double spacing = unproven ? (std::max)(soonest, age_ / 8)
                                    : std::clamp(age_ / 2, check_spacing,
                                                 (model.direct == 0.0 ? 6 : 16) * check_spacing);
    if (!sweep_ && since_check_ < (model.detector.out() ? outage_spacing : spacing))
      return std::nullopt;
    searching_ = searching_ || search;
    const bool sweep = std::exchange(sweep_, false) || search || model.direct != 0.0;
    return Due{sweep ? Trial::Kind::sweep : Trial::Kind::opposite,
               share(std::exchange(since_check_, 0), unproven ? proof_share : check_share)};
  }

  void fields(Archive& archive) {
    archive(age_, since_duel_, since_check_, unheard_, sweep_, searching_, swept_frame_);
    archive.require(since_duel_ >= 0 && since_check_ >= 0 && unheard_ >= 0);
  }

 private:
  /// The fewest readings between two trials of a kind, and the share of the readings that they get.
  /// More trials settle a question sooner, and leave fewer readings to learn from.
  static constexpr double duel_spacing = 32;
  static constexpr double duel_share = 0.1;
  static constexpr double check_spacing = 128;
  static constexpr double outage_spacing = 8;
  static constexpr double check_share = 0.008;
  static constexpr double proof_share = 0.15;
  /// An error. Higher guards an answer sooner, and delays more the focus of a small array.
  static constexpr double worth_keeping = 0.2;
  /// The errors at which a proof and a sweep are sought. Higher does so with a poorer beam, which
  /// shows less.
  static constexpr double unproven_error = 0.5;
  static constexpr double unswept_error = 0.1;
  /// The cosine between two frames. Lower sweeps less, and on two settings stops too soon more
  /// often.
  static constexpr double same_frame = 0.95;

  /// Whether a good beam has been swept at about the model's common phase.
  [[nodiscard]] bool swept(const BeamModel& model) const {
    return inner(swept_frame_, model.frame) > same_frame;
  }

  static Index share(double readings, double part) {
    return static_cast<Index>((std::min)(part * readings, 1e3));
  }

  double age_ = 0;
  double since_duel_ = 0;
  double since_check_ = 0;
  double unheard_ = 0;
  bool sweep_ = false;
  bool searching_ = false;
  Complex swept_frame_;
};

}  // namespace bandit_pca::detail
