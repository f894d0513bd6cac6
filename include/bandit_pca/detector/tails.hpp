#pragma once

#include <algorithm>
#include <bandit_pca/detector/burst_watch.hpp>
#include <bandit_pca/detector/expected.hpp>
#include <bandit_pca/detector/tail_classes.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca::detail {

/// Decides how much of an *outlier* counts. It may be a glitch, or a rare true reading such as a
/// photon's click.
///
/// It counts in full if its class depends on the probe, or if the learner's errors could explain
/// it and its class has not turned up everywhere. The others are *capped*: each gets a set share of
/// the variance of the readings since the one before. So glitches cost at most that share, whenever
/// they begin, and if the outliers are all the signal there is, that share of it gets through.
class Tails {
 public:
  /// What is known of a reading.
  struct Finding {
    bool outlier = false;
    bool capped = false;
    /// Of an outlier: whether it stood alone and far out, and what `TailClasses` says of its class.
    bool rare = false;
    bool everywhere = false;
    bool mostly_high = false;
  };

  EIGEN_ALWAYS_INLINE void add_ordinary(const Expected& expected) {
    count(expected);
    last_.outlier = last_.capped = false;
  }

  /// Returns what counts of a `residual` of `size` deviations.
  [[gnu::noinline]] double add_outlier(double residual, double size, const Expected& expected) {
    count(expected);
    // Of several outliers in a row, only the first falls on a probe at random.
    const bool alone = !last_.outlier;
    if (alone) classes_.add(residual, expected.covariate, mean_covariate_);
    const TailClasses::Class& kind = classes_.class_of(residual);
    last_ = {.outlier = true,
             .rare = alone && size > BurstWatch::rare_size,
             .everywhere = kind.everywhere(),
             .mostly_high = kind.mostly_high()};
    const bool proven_burst = kind.signal() && std::abs(residual) > expected.range;
    if (alone && bursts_.add(residual, size, proven_burst, readings_)) return residual;
    const bool explained = std::abs(residual) <= expected.doubt && !(alone && kind.everywhere());
    if (kind.signal() || explained) return residual;

    ++doubted_;
    const double calm = readings_ - std::exchange(last_doubted_, readings_);
    const double cap =
        std::sqrt((std::max)(least_cap * least_cap, share * calm)) * expected.deviation;
    last_.capped = std::abs(residual) > cap;
    if (!last_.capped) return residual;
    withheld_[size < remote ? 0 : 1] += residual;
    return std::copysign(cap, residual);
  }

  [[nodiscard]] const Finding& last() const { return last_; }

  /// What the capped readings would add to the mean loss. Remote ones are taken for glitches and
  /// left out, unless even at their capped size they would move the mean by so many `deviations`.
  [[nodiscard]] double withheld(double deviations = 0) const {
    const bool all = share * doubted_ > deviations * deviations * (remembered() + 1);
    return (withheld_[0] + (all ? withheld_[1] : 0)) / (remembered() + 1);
  }

  /// Rests `withheld` on at most this many readings: as many as the learner remembers.
  void limit_memory(double readings) {
    if (remembered() <= readings) return;
    const double kept = readings / remembered();
    doubted_ *= kept;
    for (double& sum : withheld_) sum *= kept;
    forgotten_ = readings_ - readings;
  }

  /// The mean readings from one `rare` one to the next.
  [[nodiscard]] double rare_spacing() const { return bursts_.rare_spacing(readings_); }
  /// Whether true rare readings carry most of the variance. Every mean must then span many of them.
  [[nodiscard]] bool bursting() const { return bursts_.going_on(readings_); }

 private:
  /// The capped outliers' share of the variance.
  static constexpr double share = 0.2;
  /// In deviations. It must exceed 1, or a deviation that is too small could never grow.
  static constexpr double least_cap = 1.5;
  /// In deviations. Noise with a heavy tail has next to nothing of its mean beyond this.
  static constexpr double remote = 100;
  /// In readings. More makes the mean covariate steadier, and late when the play changes.
  static constexpr double covariate_window = 256;

  [[nodiscard]] double remembered() const { return readings_ - forgotten_; }

  EIGEN_ALWAYS_INLINE void count(const Expected& expected) {
    const double surprise = expected.covariate - mean_covariate_;
    mean_covariate_ +=
        ++readings_ < covariate_window ? surprise / (readings_ + 1) : surprise / covariate_window;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(classes_, bursts_, readings_, forgotten_, doubted_, last_doubted_, withheld_,
            mean_covariate_, last_.outlier);
    archive.require(forgotten_ >= 0 && forgotten_ <= readings_ && doubted_ >= 0);
    archive.require(mean_covariate_ >= 0 && mean_covariate_ <= 1);
  }

  TailClasses classes_;
  BurstWatch bursts_;
  Finding last_;
  double readings_ = 0;
  double forgotten_ = 0;
  /// Of the readings remembered: the outliers not admitted, and the sums of those that were capped,
  /// near and remote.
  double doubted_ = 0;
  std::array<double, 2> withheld_{};
  double last_doubted_ = 0;
  double mean_covariate_ = 0.5;
};

}  // namespace bandit_pca::detail
