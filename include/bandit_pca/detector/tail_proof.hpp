#pragma once

#include <bandit_pca/detector/cusum.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Tests whether the rare, large readings of one sign depend on the probe. A signal does, and a
/// glitch does not.
///
/// Each probe has a *covariate* in [0, 1], such as its brightness. Two gamblers bet on the
/// covariate of each such reading, one high and one low, at fair odds, and more on a larger
/// reading. Glitches fall on probes at random, so on them neither can grow rich.
///
/// A proof lapses once enough later readings have come to show the dependence again, and have not.
class TailProof {
 public:
  /// Takes in a residual of this `size`, when covariates have this `mean`. See `Expected`.
  void add(double size, double covariate, double mean, double alikeness = 1) {
    const double step = 2 / (std::min)(++count_, window);
    typical_ = count_ == 1       ? size
               : size > typical_ ? typical_ * (1 + step)
                                 : typical_ / (1 + fall * step);
    const double weight = std::pow((std::min)(1.0, size / typical_), 2);
    const double high = mean + mean_doubt;
    const double low = (1 - mean_doubt) * mean;
    const bool rich_high = high_.add(std::log1p(weight * stake * (covariate - high) / high), proof);
    const bool rich_low =
        low_.add(std::log1p(weight * stake * (low - covariate) / (1 - low)), proof);
    score_ += weight * (covariate - mean);
    information_ += weight * weight * mean * (1 - mean);
    if (!rich_high && !rich_low && information_ < alikeness * enough) return;
    holds_ =
        rich_high || rich_low || (holds_ && score_ * score_ > renewal * renewal * information_);
    score_ = information_ = 0;
  }

  /// Whether they have been shown to be signal.
  [[nodiscard]] bool holds() const { return holds_; }
  /// The same for a reading of this size. One far beyond the others may still be a glitch.
  [[nodiscard]] bool covers(double size) const { return holds_ && size < widest * typical_; }

  /// The size that about a quarter of the recent ones pass.
  [[nodiscard]] double typical() const { return typical_; }

 private:
  /// The log of the wealth that is proof: glitches reach it once in e^this at the most.
  static constexpr double proof = 14;
  /// The share of the wealth that is staked. More proves a strong dependence sooner, and a weak
  /// one never.
  static constexpr double stake = 0.6;
  /// Allows for the error of the mean covariate.
  static constexpr double mean_doubt = 0.02;
  /// A proof is renewed if the score is so many deviations, once its variance is `enough`.
  static constexpr double renewal = 2;
  static constexpr double enough = 256;
  /// In typical sizes. Less would bias a wide spread of sizes, and more would let glitches in.
  static constexpr double widest = 32;
  /// Its steps down, over those up. Less bets only on the largest readings, which depend most on
  /// the probe but are few.
  static constexpr double fall = 0.3;
  /// The readings that the typical size rests on.
  static constexpr double window = 16;

  friend class Archive;
  void fields(Archive& archive) {
    archive(high_, low_, typical_, count_, score_, information_, holds_);
    archive.require(count_ >= 0 && typical_ >= 0 && typical_ < 1e130);
  }

  Cusum high_;
  Cusum low_;
  double typical_ = 0;
  double count_ = 0;
  /// Since the proof was last judged: the covariates' excess over their mean, and its variance.
  double score_ = 0;
  double information_ = 0;
  bool holds_ = false;
};

}  // namespace bandit_pca::detail
