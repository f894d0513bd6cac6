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
  }

  /// No smaller error can be claimed before a sweep has sought a direct path with a good beam.
  [[nodiscard]] double least_error() const { return search_ == Search::done ? 0 : worth_sweeping; }

  /// The trial that was taken last has ended.
  void end() {
    if (search_ == Search::begun) search_ = Search::done;
  }

  void ask_for_sweep() { sweep_ = true; }
  [[nodiscard]] bool sweep_due() const { return sweep_; }

  /// Whether a trial's missing readings seem lost. Until some have come, it may only be late.
  [[nodiscard]] bool overdue(const Trial& trial) const {
    return (std::min)(since_duel_, since_check_) >=
           (trial.heard() ? duel_spacing : 16 * check_spacing);
  }

  /// The trial to hold now, if any. Checks thin out, but not before a model that has half the power
  /// has been seen to have any. In an outage they cost nothing, and tell it from a new zero.
  std::optional<Due> take(const Keeper& keeper, const BeamModel& model) {
    if (keeper.disputed() && (keeper.wavering() || since_duel_ >= duel_spacing))
      return Due{Trial::Kind::duel, share(std::exchange(since_duel_, 0), duel_share)};
    const bool unproven =
        (!model.response.alarm() && keeper.least_error() < 0.5) || model.record.may_be_flat();
    const double soonest =
        keeper.least_error() < worth_keeping ? duel_spacing / 2 : check_spacing / 2;
    const double spacing = unproven ? (std::max)(soonest, age_ / 8)
                                    : std::clamp(age_ / 2, check_spacing,
                                                 (model.direct == 0.0 ? 6 : 16) * check_spacing);
    if (search_ == Search::ahead && keeper.least_error() < worth_sweeping) {
      search_ = Search::begun;
      sweep_ = true;
    }
    if (!sweep_ && since_check_ < (model.detector.out() ? outage_spacing : spacing))
      return std::nullopt;
    const bool sweep = std::exchange(sweep_, false) || model.direct != 0.0;
    return Due{sweep ? Trial::Kind::sweep : Trial::Kind::opposite,
               share(std::exchange(since_check_, 0), unproven ? proof_share : check_share)};
  }

  void fields(Archive& archive) {
    archive(age_, since_duel_, since_check_, sweep_);
    archive.choice(search_, Search::done);
    archive.require(since_duel_ >= 0 && since_check_ >= 0);
  }

 private:
  /// For a direct path, by the sweep that every run holds.
  enum class Search : std::uint8_t { ahead, begun, done };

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
  /// An error. Higher sweeps with a poorer beam, which shows less.
  static constexpr double worth_sweeping = 0.1;

  static Index share(double readings, double part) {
    return static_cast<Index>((std::min)(part * readings, 1e3));
  }

  double age_ = 0;
  double since_duel_ = 0;
  double since_check_ = 0;
  bool sweep_ = false;
  Search search_ = Search::ahead;
};

}  // namespace bandit_pca::detail
