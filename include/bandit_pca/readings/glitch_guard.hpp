#pragma once

#include <algorithm>
#include <bandit_pca/readings/bursts.hpp>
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
/// as a photon's click. It counts in full if its class depends on the probe, or if the signal could
/// explain it and its class has not turned up everywhere. The others are *capped*, at the size that
/// gives them together a set share of the variance. So glitches cost at most that share, and if the
/// outliers are all the signal there is, that share of it gets through.
class GlitchGuard {
 public:
  /// The residual to learn from.
  EIGEN_ALWAYS_INLINE double screen(double reading, const Expectation& expected) {
    resolution_.add(reading, expected.deviation);
    ++readings_;
    mean_mark_ += mark_gain * (expected.mark - mean_mark_);
    const double residual = reading - expected.loss;
    const double scale = (std::max)(expected.deviation, resolution_.step());
    if (std::abs(residual) > outlying * scale) return screen_outlier(residual, scale, expected);
    outlier_ = false;
    return admit(residual);
  }

  /// Of the last reading: whether it was an outlier, and whether it was capped.
  [[nodiscard]] bool outlier() const { return outlier_; }
  [[nodiscard]] bool capped() const { return capped_; }
  /// Of the last outlier: whether it stood alone and far out, and what `TailTest` says of its
  /// class.
  [[nodiscard]] bool rare() const { return rare_; }
  [[nodiscard]] bool everywhere() const { return everywhere_; }
  [[nodiscard]] bool marked() const { return marked_; }

  /// Whether the readings have moved to a new level or scale for good. The learner should then
  /// measure those anew, and call `restart`.
  [[nodiscard]] bool shifted() const {
    return resolution_.shrunk() || (run_ >= least_run && std::pow(rate(), run_) < run_chance);
  }

  /// The doubted readings in a row, up to the last.
  [[nodiscard]] int run() const { return run_; }

  /// Starts on a new level and scale, of which `reading` is typical. Call it before the first
  /// `screen` too. If the readings so far took only two values, `step` is their distance. `jump` is
  /// their range.
  void restart(double reading, double step = 0, double jump = 0) {
    resolution_.restart(reading, step, jump);
    doubted_ = (std::max)(0.0, doubted_ - run_);
    withheld_ = {};
    run_ = 0;
  }

  /// Rests the rate of outliers on at most this many readings: as many as the learner remembers.
  void limit_memory(double readings) {
    if (remembered() <= readings) return;
    const double kept = readings / remembered();
    doubted_ *= kept;
    for (double& sum : withheld_) sum *= kept;
    forgotten_ = readings_ - readings;
  }

  /// What the capped readings would add to the mean loss. Remote ones are taken for glitches and
  /// left out, unless even at their capped size they would move the mean by `telling` deviations.
  [[nodiscard]] double withheld(double telling = 0) const {
    const bool all = tail_share * doubted_ > telling * telling * (remembered() + 1);
    return (withheld_[0] + (all ? withheld_[1] : 0)) / (remembered() + 1);
  }

  /// The mean readings from one `rare` one to the next.
  [[nodiscard]] double rare_spacing() const { return bursts_.rare_spacing(readings_); }
  /// Whether true rare readings carry most of the variance. Every mean must then span many of them.
  [[nodiscard]] bool bursting() const { return bursts_.going_on(readings_); }

  [[nodiscard]] const Resolution& resolution() const { return resolution_; }

 private:
  /// In deviations. Lower catches smaller glitches, and biases skewed noise more.
  static constexpr double outlying = 3.5;
  /// The capped outliers' share of the variance.
  static constexpr double tail_share = 0.2;
  /// In deviations. It must exceed 1, or a deviation that is too small could never grow.
  static constexpr double least_cap = 1.5;
  /// A run of doubted readings is a shift if it is this long, and this unlikely at their rate.
  static constexpr int least_run = 5;
  static constexpr double run_chance = 1e-8;
  /// In deviations. Noise with a heavy tail has next to nothing of its mean beyond this.
  static constexpr double remote = 100;
  static constexpr double mark_gain = 1.0 / 256;

  [[nodiscard]] double remembered() const { return readings_ - forgotten_; }

  /// Of doubted readings, before the present run.
  [[nodiscard]] double rate() const {
    return ((std::max)(0.0, doubted_ - run_) + 1) / (remembered() + 1);
  }

  double admit(double residual) {
    run_ = 0;
    capped_ = false;
    return residual;
  }

  [[gnu::noinline]] double screen_outlier(double residual, double scale,
                                          const Expectation& expected) {
    // Of several outliers in a row, only the first falls on a probe at random.
    const bool alone = !std::exchange(outlier_, true);
    if (alone) tail_.add(residual, expected.mark, mean_mark_);
    const TailTest::Class& kind = tail_.class_of(residual);
    const double size = std::abs(residual) / (std::max)(scale, 1e-100 * std::abs(residual));
    const bool possible = std::abs(residual) <= expected.swing;
    rare_ = alone && size > Bursts::rare_size;
    everywhere_ = kind.everywhere();
    marked_ = kind.marked();
    const bool burst = alone && bursts_.add(residual, size, kind.signal() && !possible, readings_);
    if (burst || kind.signal() || (possible && !(alone && kind.everywhere())))
      return admit(residual);

    // A run shares one outlier's cap.
    const double cap =
        (std::max)(least_cap, run_ > 0 ? 0 : std::sqrt(tail_share / rate())) * expected.deviation;
    run_ = (std::min)(run_ + 1, 1'000'000);
    ++doubted_;
    capped_ = std::abs(residual) > cap;
    if (!capped_) return residual;
    withheld_[size < remote ? 0 : 1] += residual;
    return std::copysign(cap, residual);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(resolution_, tail_, bursts_, readings_, forgotten_, doubted_, withheld_, mean_mark_,
            run_, outlier_, capped_, rare_, everywhere_, marked_);
    archive.require(forgotten_ >= 0 && forgotten_ <= readings_ && doubted_ >= 0);
    archive.require(mean_mark_ >= 0 && mean_mark_ <= 1 && run_ >= 0 && run_ <= 1'000'000);
  }

  Resolution resolution_;
  TailTest tail_;
  Bursts bursts_;
  double readings_ = 0;
  double forgotten_ = 0;
  /// Of the readings remembered: the outliers not admitted, and the sums of those that were capped,
  /// near and remote.
  double doubted_ = 0;
  std::array<double, 2> withheld_{};
  double mean_mark_ = 0.5;
  /// Doubted readings in a row, up to the last.
  int run_ = 0;
  bool outlier_ = false;
  bool capped_ = false;
  bool rare_ = false;
  bool everywhere_ = false;
  bool marked_ = false;
};

}  // namespace bandit_pca::detail
