#pragma once

#include <array>
#include <bandit_pca/detector/cusum.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Tells when an event comes in a spell: far more often than at its own usual rate.
///
/// It assumes nothing of the noise. The more common an event has been, the longer the run that it
/// takes, and one that comes in most readings is the rule and makes no spell.
class SpellTest {
 public:
  SpellTest() { reweigh(); }

  /// Returns whether this leaves no doubt of a spell. While `quiet`, only events need be added.
  bool add(bool event) {
    new_events_ += static_cast<double>(event);
    return evidence_.add(steps_[static_cast<int>(event)], threshold);
  }

  /// Takes the last `readings` into the rate. Those of a spell wait for its end.
  void review(double readings) {
    new_readings_ += readings;
    if (alarm() || suspected()) return;
    readings_ += new_readings_;
    const double kept = (std::min)(1.0, memory / readings_);
    readings_ *= kept;
    events_ = kept * (events_ + new_events_);
    new_readings_ = new_events_ = 0;
    reweigh();
  }

  [[nodiscard]] bool quiet() const { return evidence_.sum() == 0; }
  /// Whether a spell may have begun, and whether one is known to have begun and not to have ended.
  [[nodiscard]] bool suspected() const { return evidence_.sum() > threshold / 3; }
  [[nodiscard]] bool alarm() const { return evidence_.alarm(); }

  void end_spell() { evidence_ = {}; }
  /// Leaves the present spell out of the rate.
  void excuse_spell() { new_readings_ = new_events_ = 0; }

 private:
  /// Log-odds. More lets longer faults through, and fewer sound readings are lost by chance.
  static constexpr double threshold = 12;
  /// In a spell, readings without the event are this many times rarer. More ends a spell sooner,
  /// and misses one that is patchy.
  static constexpr double contrast = 4;
  /// In readings. Less follows a learner's progress sooner, and forgets sooner what is common.
  static constexpr double memory = 4096;
  /// The rate starts as if from these. A learner errs most at first, so it starts high.
  static constexpr double prior_events = 1;
  static constexpr double prior_readings = 8;

  void reweigh() {
    const double rate = (events_ + prior_events) / (readings_ + prior_readings);
    steps_ = {-std::log(contrast), rate > 0.5 ? 0 : std::log((1 - (1 - rate) / contrast) / rate)};
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(evidence_, readings_, events_, new_readings_, new_events_);
    archive.require(readings_ >= 0 && events_ >= 0 && new_readings_ >= 0 && new_events_ >= 0);
    if (archive.loading()) reweigh();
  }

  Cusum evidence_;
  /// The log-likelihood ratios of a reading without the event, and of one with it.
  std::array<double, 2> steps_{};
  double readings_ = 0;
  double events_ = 0;
  double new_readings_ = 0;
  double new_events_ = 0;
};

}  // namespace bandit_pca::detail
