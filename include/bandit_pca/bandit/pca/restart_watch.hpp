#pragma once

#include <algorithm>
#include <bandit_pca/readings/running_mean.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Forgets nearly everything when the target vanishes or is outdone, which shows as the hub's loss
/// lying for long above its own usual level, or above the challenger's (a CUSUM test).
///
/// A fading signal or a wandering zero looks the same at first. So each alarm doubles the patience,
/// and only one that proves true, by leading to a quiet spell on another direction, wins it back.
class RestartWatch {
 public:
  explicit RestartWatch(Index dimension)
      : least_patience_(patience_a_direction * static_cast<double>(dimension)),
        patience_(least_patience_) {}

  void add(double hub_loss) { usual_.add(hub_loss); }

  /// Drops what it knew of the hub's loss.
  void clear() {
    usual_ = {};
    rise_ = 0;
  }

  /// For an outage. A hub that still explores much has more to gain from a new start.
  [[nodiscard]] double patience(double exploration) const {
    return patience_ / (std::max)(1.0, patience_a_direction * exploration);
  }

  /// Notes a restart, whoever has called for it.
  void restarted() {
    patience_ = (std::min)(2 * patience_, 1e18);
    on_trial_ = true;
    quiet_ = 0;
    clear();
  }

  /// What the test needs to know of the learner.
  struct Situation {
    /// The rounds since the last call.
    double rounds;
    double evidence;
    /// How far the weak directions' loss is above the hub's, or 0 if the hub has not settled.
    double gap;
    /// Of the hub's loss.
    double variance;
    /// The challenger's loss, at the most.
    double rival;
  };

  /// The factor to forget by: 1, unless this is an alarm.
  /// `moved()` tells whether the hub is far from where it was at the last one.
  template <std::predicate Moved>
  double factor(const Situation& now, Moved moved) {
    const auto [rounds, evidence, gap, variance, rival] = now;
    quiet_ += rounds;
    const double outdone = (std::max)(0.0, usual_.mean() - rival);
    const bool testing = gap > 0 && usual_.count() > 0;
    rise_ = testing ? (std::max)(0.0, rise_ + usual_.batch_excess(slack * gap - outdone)) : 0;
    usual_.close_batch(evidence);
    if (on_trial_ && quiet_ > trial * least_patience_) {
      on_trial_ = false;
      if (moved()) patience_ = (std::max)(least_patience_, patience_ / 4);
    }
    if (!testing || rise_ <= evidence_needed * variance / gap + patience_ * gap) return 1;

    const double kept = (std::min)(most_kept, kept_share * patience_ / evidence);
    restarted();
    return kept;
  }

 private:
  /// A rise of less than this share of the gap is ignored.
  static constexpr double slack = 0.25;
  /// Twice `slack` times this is the log-odds against an alarm from noise alone.
  static constexpr double evidence_needed = 36;
  /// A rise of one gap must last about this long. More sits out longer fades, and recovers later
  /// from a switch.
  static constexpr double patience_a_direction = 30;
  /// An alarm is judged after a quiet spell of this many times the least patience.
  static constexpr double trial = 10;
  /// An alarm keeps this share of the patience as evidence, and at most `most_kept` of what there
  /// was.
  static constexpr double kept_share = 0.25;
  static constexpr double most_kept = 0.05;

  friend class Archive;
  void fields(Archive& archive) {
    archive(patience_, usual_, rise_, quiet_, on_trial_);
    archive.require(patience_ >= 1);
  }

  double least_patience_;
  double patience_;
  /// The hub's loss over the evidence kept.
  RunningMean usual_;
  double rise_ = 0;
  double quiet_ = 0;
  bool on_trial_ = false;
};

}  // namespace bandit_pca::detail
