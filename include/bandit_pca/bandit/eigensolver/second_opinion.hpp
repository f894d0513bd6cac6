#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/detector/detector.hpp>
#include <cmath>
#include <vector>

namespace bandit_pca::detail {

/// A `Detector` that uses what a sweep offers: a surprising reading is real if the next of the
/// same columns bears it out.
class SecondOpinion {
 public:
  /// What the learner knows of a reading before it comes.
  struct Prior {
    double gain = 0;
    /// The part of that which is due to the two columns' own gains.
    double level = 0;
    double deviation = 0;
    /// See `Residuals::tails`.
    double tails = 1;
    /// See `NoiseCurve`.
    double height = 0;
    /// From the lowest gain to the highest, or 0 while the readings show no signal.
    double range = 0;
    /// The most by which a gain may be wrong.
    double largest_signal = 0;
    /// Whether any two outliers of one pair bear each other out, however unlike they are.
    bool lenient = false;
    /// Whether the noise has proved to be skewed, as on a stream of samples.
    bool skewed = false;
    /// Of the entry: see `count_surprise`.
    int surprises = 0;
  };

  /// A reading as it is to be learned from.
  struct Admitted {
    double residual = 0;
    /// What was cut from the last reading, if this one has borne it out.
    double restored = 0;
    bool capped = false;
  };

  explicit SecondOpinion(Index dimension) : tails_(dimension) {}

  /// An entry's record of capped readings. Each counts as much as three others undo.
  static int count_surprise(int surprises, bool capped) {
    return std::clamp(surprises + (capped ? 3 : -1), 0, 15);
  }

  /// Whether such a record shows more than one capped reading of late.
  static bool recurring(int surprises) { return surprises > 3; }

  EIGEN_ALWAYS_INLINE Detector::Verdict check(double gain, const Prior& prior) {
    const double deviation =
        (std::max)(prior.tails * prior.deviation, least_deviation * prior.range);
    // Late readings can teach the gains in reverse, and then fit the way back from a step. They
    // cannot fit a step that follows a standstill.
    const double step = std::abs(prior.level - std::exchange(level_, prior.level));
    const bool testable = step > standstill * std::exchange(step_, step);
    return detector_.check(-gain, {.loss = -prior.gain,
                                   .deviation = deviation,
                                   .excess = -prior.level,
                                   .testable = testable});
  }

  EIGEN_ALWAYS_INLINE Admitted screen(const PairProbe& probe, double gain, const Prior& prior) {
    Suspect& suspect = probe.alone() ? alone_ : paired_;
    const double whole = gain - prior.gain;
    const double vouched = suspect.vouches_for(probe, whole, prior);

    detector_.screen(-gain, {.loss = -prior.gain,
                             .deviation = prior.tails * prior.deviation,
                             .doubt = vouched,
                             .covariate = covariate(probe, prior.height),
                             .alikeness = alikeness});
    const Tails::Finding& found = detector_.tails().last();
    // Under skewed noise the true outliers would vouch for ever larger glitches.
    const bool beyond_tail = prior.skewed && prior.range > 0 &&
                             prior.deviation > least_deviation * prior.range &&
                             std::abs(whole) > longest_tail * (prior.range + prior.deviation);
    ++readings_;
    const bool capped =
        (found.capped || beyond_tail) && !(prior.skewed && affordable(whole / prior.deviation));
    // Glitches do not come back to one entry visit after visit.
    if (!capped || (std::abs(whole) < prior.largest_signal ? recurring(prior.surprises)
                                                           : prior.surprises >= 12)) {
      const bool borne_out =
          vouched > 0 && found.outlier &&
          std::abs(suspect.residual) < (prior.lenient ? prior.largest_signal : 4 * std::abs(whole));
      const double restored = borne_out ? suspect.residual - suspect.kept : 0;
      suspect.residual = 0;
      return {whole, restored, capped};
    }
    tails_[probe.pair.i] += std::abs(whole);
    tails_[probe.pair.j] += std::abs(whole);
    mean_tail_ += std::abs(whole) / static_cast<double>(tails_.size());
    // Once the other readings show a signal, the tail need only be able to widen the deviation.
    // Until then it may be all the signal there is. A cap that went by the readings since the last
    // outlier would be lowest on the probes that have most.
    const double even = (std::max)(least_cap, std::sqrt(tail_share * readings_ / ++capped_));
    const double cap =
        (prior.range > 0 ? tight_cap : even) * (std::min)(1.0, prior.tails) * prior.deviation;
    suspect = {probe.pair, whole, std::copysign((std::min)(cap, std::abs(whole)), whole)};
    return {suspect.kept, 0, true};
  }

  [[nodiscard]] const Detector& detector() const { return detector_; }
  Detector& detector() { return detector_; }

  /// Drops all that it has learned of the outliers.
  void forget() {
    detector_.forget_outliers();
    std::fill(tails_.begin(), tails_.end(), 0);
    mean_tail_ = 0;
  }

 private:
  /// In ranges. On a quiet rig the residuals change their scale all the time, below this.
  static constexpr double least_deviation = 0.018;
  /// A step this many times smaller than the next counts as none. Less lets late readings pass.
  static constexpr double standstill = 4;
  /// In deviations.
  static constexpr double tight_cap = 2.5;
  static constexpr double least_cap = 1.5;
  /// The capped outliers' share of the variance, while no signal shows.
  static constexpr double tail_share = 0.2;
  /// Near the answer all probes of the leader read about the same. See `Expected`.
  static constexpr double alikeness = 16;
  /// In ranges of the gains plus deviations. Samples of a stream all but never pass it.
  static constexpr double longest_tail = 10;
  /// More lets more of a long tail in, and more glitches with it.
  static constexpr double size_share = 0.1;
  /// From this many readings the share grows too, so that in the end every true size gets in.
  static constexpr double share_growth = 1e5;
  static constexpr int sizes = 16;

  /// The last reading of its kind, with a residual of 0 unless it was capped.
  struct Suspect {
    Pair pair;
    double residual = 0;
    double kept = 0;

    /// The largest residual of `probe` that this one explains. An entry gives twins opposite
    /// residuals. A wrong gain gives them equal ones, but so does a burst of glitches.
    [[nodiscard]] double vouches_for(const PairProbe& probe, double next,
                                     const Prior& prior) const {
      if (residual == 0 || pair.i != probe.pair.i || pair.j != probe.pair.j) return 0;
      if (prior.lenient) return prior.largest_signal;
      const bool opposite = (residual > 0) != (next > 0) && !probe.alone();
      // Equal residuals of different parts would not cancel, and would turn the pair.
      if (!opposite && pair.phase.imaginary() != probe.pair.phase.imaginary()) return 0;
      return (std::min)(3 * std::abs(residual), (opposite ? 4 : 1) * prior.largest_signal);
    }

    void fields(Archive& archive) { archive(pair, residual, kept); }
  };

  /// Counts an outlier, and tells whether those of its size together add little to the variance.
  /// So the cap on a long tail rises with the readings, and its bias falls.
  bool affordable(double standard) {
    double& squares = squares_[std::clamp(std::ilogb(standard), 0, sizes - 1)];
    squares += standard * standard;
    return squares < size_share * readings_ * std::sqrt(1 + readings_ / share_growth);
  }

  /// True outliers depend on the probe's gain or, where the other readings tell of another matrix,
  /// come back to the columns that have had them.
  [[nodiscard]] double covariate(const PairProbe& probe, double height) const {
    const bool had_them = (std::min)(tails_[probe.pair.i], tails_[probe.pair.j]) > mean_tail_;
    return (height + (had_them ? 1 : 0)) / 2;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(detector_, alone_, paired_, mean_tail_, squares_, readings_, capped_, level_, step_);
    archive.require(readings_ >= 0 && capped_ >= 0);
    archive.range(tails_.data(), static_cast<Index>(tails_.size()));
  }

  Detector detector_;
  Suspect alone_;
  Suspect paired_;
  /// For each column, the total size of its capped readings.
  std::vector<double> tails_;
  double mean_tail_ = 0;
  /// Of the outliers of each power of two, under skewed noise.
  std::array<double, sizes> squares_{};
  double readings_ = 0;
  double capped_ = 0;
  /// Of the last `Prior`, and the size of its change from the one before.
  double level_ = 0;
  double step_ = 0;
};

}  // namespace bandit_pca::detail
