#pragma once

#include <algorithm>
#include <bandit_pca/detector/expected.hpp>
#include <bandit_pca/detector/tail_proof.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca::detail {

/// Decides how much of an *outlier* counts. It may be a glitch, or a rare true reading such as a
/// photon's click.
///
/// It counts in full if the learner's errors could explain it, or if such readings have been
/// shown to depend on the probe. The others are *capped*: each gets a set share of
/// the variance of the readings since the one before. So glitches cost at most that share, whenever
/// they begin, and if the outliers are all the signal there is, that share of it gets through.
class Tails {
 public:
  /// What is known of a reading.
  struct Finding {
    bool outlier = false;
    bool capped = false;
    /// Of an outlier: whether it stood alone and far out, and whether it was also too large for the
    /// usual signal.
    bool rare = false;
    bool large = false;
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
    last_ = {.outlier = true, .rare = alone && size > rare_size};
    TailProof& proof = proofs_[residual > 0 ? 1 : 0];
    const double height = std::abs(residual);
    if (alone && (last_.rare || proof.holds())) {
      ++rare_;
      last_.large = height > large_size * expected.range;
      if (last_.large) proof.add(height, expected.covariate, mean_covariate_, expected.alikeness);
    }
    if (height <= expected.doubt || proof.covers(height)) return residual;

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
  [[nodiscard]] double rare_spacing() const { return readings_ / (rare_ + 1); }
  /// The deviation that is due to *bursts*, the rare readings that are known to be true, or 0.
  /// Every mean must span many of them.
  [[nodiscard]] double burst_deviation() const {
    double size = 0;
    for (const TailProof& proof : proofs_) size += proof.holds() ? proof.typical() : 0;
    return size > 0 ? size / std::sqrt(rare_spacing()) : 0;
  }
  [[nodiscard]] bool bursting() const { return proofs_[0].holds() || proofs_[1].holds(); }

 private:
  /// In deviations: the least size of a reading that counts as rare.
  static constexpr double rare_size = 8;
  /// In ranges. A dark reading lies one range off and depends on the probe, but is no signal.
  static constexpr double large_size = 2;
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
    archive(proofs_, rare_, readings_, forgotten_, doubted_, last_doubted_, withheld_,
            mean_covariate_, last_.outlier, last_.capped);
    archive.require(forgotten_ >= 0 && forgotten_ <= readings_ && doubted_ >= 0 && rare_ >= 0);
    archive.require(mean_covariate_ >= 0 && mean_covariate_ <= 1);
  }

  /// Of gains and of penalties.
  std::array<TailProof, 2> proofs_{};
  double rare_ = 0;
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
