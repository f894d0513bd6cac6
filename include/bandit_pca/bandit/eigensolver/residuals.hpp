#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Watches the residuals of one column's probes, and tells when its old readings should count less.
///
/// There are two such cases. If the residuals have shrunk, new readings are worth more than old
/// ones. If they repeat themselves, the steps are too short. On a quiet rig both go on for ever, so
/// the error falls geometrically; under noise both stop, and it falls as 1/T.
class Residuals {
 public:
  Residuals() = default;
  Residuals(double variance, double kurtosis) : variance_(variance), kurtosis_(kurtosis) {}

  [[nodiscard]] double variance() const { return variance_; }
  [[nodiscard]] double kurtosis() const { return (std::max)(normal_kurtosis, kurtosis_); }
  [[nodiscard]] double seen() const { return seen_; }
  /// Whether most readings no longer count, as when there is next to no noise.
  [[nodiscard]] bool converging() const { return 4 * memory_ < seen_; }
  /// The readings that still count.
  [[nodiscard]] double memory() const { return memory_; }

  /// Takes in a squared residual, and returns the share of the old evidence to keep. `step` is the
  /// detector's, and no variance is below `least`.
  double add(double square, double step, double least) {
    ++memory_;
    ++seen_;
    weight_ = (std::min)(weight_ + 1, least_window + memory_ / 2);
    variance_ = (std::max)(least, variance_ + (square - variance_) / weight_);
    block_sum_ += square;
    if (++block_ < (std::max)(block_a_kurtosis * kurtosis_, block_share * memory_) ||
        block_ < least_window) {
      return 1;
    }
    // A counter that showed no count in this block might have shown one.
    return close_block((std::max)(least, (std::max)(block_sum_, step * step) / block_));
  }

  /// Takes in a standardised residual that is no glitch.
  void add_tail(double standard) {
    const double window = least_window + seen_ / 2;
    // As the variance will be once it has this residual too.
    const double square = standard * standard / (1 + standard * standard / window);
    kurtosis_ += (square * square - kurtosis_) / window;
  }

  /// Takes in the squares of half the difference and half the sum of twin residuals.
  void add_twins(double difference, double sum) {
    const double gain = 1 / ((std::min)(seen_, twin_window * kurtosis()) + memory_ / 16 + 1);
    differences_ += gain * (difference - differences_);
    sums_ += gain * (sum - sums_);
  }

  /// Whether twins differ far more than noise explains: the entries are then known less well than
  /// one reading tells them.
  [[nodiscard]] bool quiet() const { return differences_ > quiet_ratio * sums_; }
  /// Whether the sums or the differences of twins hold far more than noise.
  [[nodiscard]] bool lopsided() const { return quiet() || sums_ > lopsided_ratio * differences_; }
  /// The part of `variance` that reaches the entries: errors in the gains cancel between twins.
  [[nodiscard]] double entry_variance() const {
    return sums_ > quiet_ratio * differences_
               ? std::clamp(4 * differences_, 1e-20 * variance_, variance_)
               : variance_;
  }
  /// A bound on the noise's variance in a half sum of twins.
  [[nodiscard]] double twin_variance() const { return (std::min)(sums_, differences_); }
  /// While `quiet`, the readings that all that is known of an entry is worth.
  [[nodiscard]] double worth() const { return twin_worth * sums_ / (differences_ - sums_); }
  void limit_memory(double readings) { memory_ = (std::min)(memory_, readings); }

  /// Takes in what one reading has added to the column's gain, in a row of this `length`.
  void add_rise(double shift, Index length) {
    rise_ += shift - rise_ / static_cast<double>(2 * length);
  }
  /// How far the gain has risen in about the last sweep.
  [[nodiscard]] double rise() const { return rise_; }

  /// Takes in the product of a standardised residual and its entry's trend, which has mean 0 while
  /// the steps are right. Returns the share of the old evidence to keep.
  double add_product(double product) {
    products_ += product - 0.5 / std::sqrt(squares_ + 16);
    squares_ += product * product;
    const bool alarm =
        products_ > 0 && products_ * products_ > alarm_level * alarm_level * squares_;
    if (alarm || products_ < 0) products_ = squares_ = 0;
    if (!alarm) return 1;
    memory_ *= kept_on_alarm;
    return kept_on_alarm;
  }

 private:
  static constexpr double normal_kurtosis = 3;
  static constexpr double twin_window = 3;
  static constexpr double twin_worth = 0.5;
  static constexpr double quiet_ratio = 5;
  static constexpr double lopsided_ratio = 2;
  static constexpr double least_window = 8;
  /// A block is long enough to hold several of the rare readings that make up the variance, and a
  /// share of all that a false alarm would lose.
  static constexpr double block_a_kurtosis = 6;
  static constexpr double block_share = 0.2;
  /// A block whose variance is outside these multiples of the running one replaces it.
  static constexpr double fallen = 0.3;
  static constexpr double risen = 2.5;
  /// In deviations. Lower follows a creeping error sooner, and throws away more good readings.
  static constexpr double alarm_level = 4;
  static constexpr double kept_on_alarm = 0.5;

  double close_block(double variance) {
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
    archive(variance_, weight_, kurtosis_, seen_, memory_, block_sum_, block_, products_, squares_,
            differences_, sums_, rise_);
    archive.require(variance_ > 0 && weight_ >= 0 && seen_ >= 0 && memory_ >= 0 && squares_ >= 0);
  }

  double variance_ = 1;
  /// The readings that `variance_` rests on.
  double weight_ = 2;
  double kurtosis_ = normal_kurtosis;
  double seen_ = 0;
  double memory_ = 0;
  double block_sum_ = 0;
  double block_ = 0;
  /// A one-sided cumulative sum of the products, and their squares since it was last at 0.
  double products_ = 0;
  double squares_ = 0;
  double differences_ = 0;
  double sums_ = 0;
  double rise_ = 0;
};

}  // namespace bandit_pca::detail
