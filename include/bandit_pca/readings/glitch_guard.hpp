#pragma once

#include <algorithm>
#include <bandit_pca/readings/resolution.hpp>
#include <bandit_pca/readings/tail_test.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// What a learner expected of a reading.
struct Expectation {
  double loss = 0;
  /// Of the residual. Learn it from what `GlitchGuard::screen` returns.
  double deviation = 0;
  /// How far the signal itself could move the reading. 0 is safe where the noise has a continuum.
  double swing = 0;
  /// In [0, 1]: any trait of the probe on which a true signal would depend. See `TailTest`.
  double mark = 0;
};

/// Stands between the detector and a learner, of any kind of probe.
///
/// A residual of many deviations is an *outlier*. It may be a glitch, or a rare true reading such
/// as a photon's click. It counts in full if `TailTest` shows that its kind depends on the probe,
/// or if the signal could explain it and the test does not object. The others are *capped*, at the
/// size that gives them together a set share of the variance. So glitches cost at most that share,
/// and if they are all the signal there is, that share of it gets through.
class GlitchGuard {
 public:
  /// The residual to learn from.
  EIGEN_ALWAYS_INLINE double screen(double reading, const Expectation& expected) {
    resolution_.add(reading);
    ++readings_;
    mean_mark_ += mark_gain * (expected.mark - mean_mark_);
    const double residual = reading - expected.loss;
    const double scale = (std::max)(expected.deviation, resolution_.step());
    if (std::abs(residual) > outlying * scale) return screen_outlier(residual, scale, expected);
    run_ = 0;
    return residual;
  }

  /// Whether the last reading was capped.
  [[nodiscard]] bool capped() const { return run_ > 0; }

  /// Whether the readings have moved to a new level or scale for good. The learner should then
  /// measure those anew, and call `restart`.
  [[nodiscard]] bool shifted() const {
    return resolution_.shrunk() || (run_ >= least_run && std::pow(rate(), run_) < run_chance);
  }

  /// Starts on a new level and scale, of which `reading` is typical. Call it before the first
  /// `screen` too.
  void restart(double reading) {
    resolution_.restart(reading);
    outliers_ = (std::max)(0.0, outliers_ - run_);
    run_ = 0;
  }

  /// Rests the rate of outliers on at most this many readings: as many as the learner remembers.
  void limit_memory(double readings) {
    if (readings_ <= readings) return;
    const double kept = readings / readings_;
    outliers_ *= kept;
    undecided_ *= kept;
    withheld_ *= kept;
    readings_ = readings;
  }

  /// The share of the readings that were capped with no verdict. Probes with more varied marks
  /// would settle it.
  [[nodiscard]] double undecided() const { return undecided_ / (readings_ + 1); }

  /// The mean over all readings of the residuals that were capped, at their full size.
  [[nodiscard]] double withheld() const { return withheld_ / (readings_ + 1); }

  [[nodiscard]] const Resolution& resolution() const { return resolution_; }

 private:
  /// In deviations. Lower catches smaller glitches, and biases skewed noise more.
  static constexpr double outlying = 3.5;
  /// The capped outliers' share of the variance.
  static constexpr double tail_share = 0.2;
  /// In deviations. It must exceed 1, or a deviation that is too small could never grow.
  static constexpr double least_cap = 2;
  /// A run of capped readings is a shift if it is this long, and this unlikely at their rate.
  static constexpr int least_run = 5;
  static constexpr double run_chance = 1e-8;
  static constexpr double mark_gain = 1.0 / 256;

  /// Of capped readings, before the present run.
  [[nodiscard]] double rate() const {
    return ((std::max)(0.0, outliers_ - run_) + 1) / (readings_ + 1);
  }

  [[gnu::noinline]] double screen_outlier(double residual, double scale,
                                          const Expectation& expected) {
    using Verdict = TailTest::Verdict;
    // Glitches may come in bursts, in which only the first falls on a probe at random.
    const auto verdict =
        capped() ? tail_.verdict(residual) : tail_.add(residual, expected.mark, mean_mark_);
    if (verdict == Verdict::signal ||
        (verdict == Verdict::undecided && std::abs(residual) <= expected.swing)) {
      run_ = 0;
      return residual;
    }
    // A run shares one outlier's cap.
    const double cap = (std::max)(least_cap, capped() ? 0 : std::sqrt(tail_share / rate())) * scale;
    run_ = (std::min)(run_ + 1, 1'000'000);
    ++outliers_;
    undecided_ += verdict == Verdict::undecided ? 1 : 0;
    withheld_ += residual;
    return std::clamp(residual, -cap, cap);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(resolution_, tail_, readings_, outliers_, undecided_, withheld_, mean_mark_, run_);
    archive.require(readings_ >= 0 && outliers_ >= 0 && mean_mark_ >= 0 && mean_mark_ <= 1);
    archive.require(run_ >= 0 && run_ <= 1'000'000);
  }

  Resolution resolution_;
  TailTest tail_;
  double readings_ = 0;
  double outliers_ = 0;
  double undecided_ = 0;
  double withheld_ = 0;
  double mean_mark_ = 0.5;
  /// Capped readings in a row, up to the last.
  int run_ = 0;
};

}  // namespace bandit_pca::detail
