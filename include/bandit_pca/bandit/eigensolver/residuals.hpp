#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The size and the tails of one row's residuals. When they have clearly shrunk, old readings count
/// for that much less than new ones.
class Residuals {
 public:
  /// What the detector allows: its step, and the least variance and length of a block.
  struct Floors {
    double step;
    double variance;
    double block;
  };

  Residuals() = default;
  Residuals(double variance, double kurtosis) : variance_(variance), kurtosis_(kurtosis) {}

  [[nodiscard]] double variance() const { return variance_; }
  /// At least that of normal noise.
  [[nodiscard]] double kurtosis() const { return (std::max)(3.0, kurtosis_); }
  /// How far true residuals reach, over how far normal ones do. Skewed noise has a long tail, and
  /// cutting it would bias the gains. But a narrow body under a long tail is the mark of glitches.
  [[nodiscard]] double tails() const {
    const double body = (std::min)(1.0, size_ * size_ * (1 / skewed_size));
    return (std::max)(shortest_tails,
                      (std::min)(longest_tails, kurtosis() * (1.0 / 3)) * body * body);
  }
  /// All readings, and those that still count.
  [[nodiscard]] double seen() const { return seen_; }
  [[nodiscard]] double memory() const { return memory_; }

  /// Takes in a residual in units of its expected deviation, and returns the share of the old
  /// evidence to keep.
  EIGEN_ALWAYS_INLINE double add(double standard, const Floors& least) {
    const double square = standard * standard * variance_;
    ++memory_;
    ++seen_;
    weight_ = (std::min)(weight_ + 1, least_window + memory_ / 2);
    variance_ = (std::max)(least.variance, variance_ + (square - variance_) / weight_);
    block_sum_ += square;
    if (++block_ < (std::max)({least_window, least.block, block_a_kurtosis * kurtosis_,
                               block_share * memory_}))
      return 1;
    // A counter that showed no count in this block might have shown one.
    return close_block(
        (std::max)(least.variance, (std::max)(block_sum_, least.step * least.step) / block_));
  }

  /// Takes in such a residual for the kurtosis, which glitches must not enter.
  EIGEN_ALWAYS_INLINE void add_tail(double standard) {
    const double window = least_window + memory_ / 2;
    // As the variance will be once it has this residual too.
    const double square = standard * standard / (1 + standard * standard / window);
    kurtosis_ += (square * square - kurtosis_) / window;
    size_ += (std::abs(standard) - size_) / (2 * least_window + memory_ / 8);
  }

  void widen(double variance) { variance_ = (std::max)(variance_, variance); }

  void limit_memory(double readings) { memory_ = (std::min)(memory_, readings); }

 private:
  static constexpr double least_window = 8;
  static constexpr double shortest_tails = 0.5;
  static constexpr double longest_tails = 2.3;
  /// The squared mean size of the standardised residuals of a stream of samples.
  static constexpr double skewed_size = 0.45;
  /// A block is long enough to hold several of the rare readings that make up the variance, and a
  /// share of all that a false alarm would lose.
  static constexpr double block_a_kurtosis = 6;
  static constexpr double block_share = 0.2;
  /// A block whose variance is outside these multiples of the running one replaces it.
  static constexpr double fallen = 0.3;
  static constexpr double risen = 2.5;

  [[gnu::noinline]] double close_block(double variance) {
    const double ratio = variance / variance_;
    if (ratio < fallen || ratio > risen) {
      variance_ = variance;
      weight_ = block_;
    }
    block_sum_ = block_ = 0;
    if (ratio >= fallen) return 1;
    memory_ *= ratio;
    return ratio;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(variance_, weight_, kurtosis_, size_, seen_, memory_);
    // Version 1 held the block here.
    if (archive.version() == 1) archive.drop_range<std::uint64_t>(4);
    archive.working([&] { archive(block_sum_, block_); });
    archive.require(variance_ > 0 && weight_ >= 0 && seen_ >= 0 && memory_ >= 0 && block_ >= 0);
  }

  double variance_ = 1;
  /// The readings that `variance_` rests on.
  double weight_ = 2;
  double kurtosis_ = 3;
  /// The mean size of the standardised residuals.
  double size_ = 0.8;
  double seen_ = 0;
  double memory_ = 0;
  double block_sum_ = 0;
  double block_ = 0;
};

}  // namespace bandit_pca::detail
