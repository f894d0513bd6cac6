#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>
#include <optional>

namespace bandit_pca::detail {

/// The largest weight of a sample. Weighted sums of squares then stay finite.
inline constexpr double max_sample_weight = 1e30;

/// Counts and weighs samples. To fade the old ones, each new one is weighed in a larger unit, so
/// that only now and then must every sum be scaled.
class SampleWeights {
 public:
  explicit SampleWeights(std::optional<double> memory, std::int64_t count = 0)
      : growth_(memory ? std::exp(1 / *memory) : 1),
        count_(count),
        sum_(static_cast<double>(count)),
        squares_(sum_) {}

  /// Counts a sample, and returns its weight in the present unit.
  double add(double weight) {
    ++count_;
    unit_ *= growth_;
    weight *= unit_;
    sum_ += weight;
    squares_ += weight * weight;
    return weight;
  }

  /// Counts so many samples of weight 1, if nothing fades.
  void add_ones(Index count) {
    count_ += count;
    sum_ += static_cast<double>(count);
    squares_ += static_cast<double>(count);
  }

  [[nodiscard]] bool fades() const { return growth_ > 1; }
  [[nodiscard]] bool needs_rescaling() const { return unit_ > largest_unit; }

  /// Makes the unit 1. Every weighted sum must then be scaled by the result.
  double rescale() {
    const double factor = 1 / std::exchange(unit_, 1);
    sum_ *= factor;
    squares_ *= factor * factor;
    return factor;
  }

  /// Neither may fade.
  void merge(const SampleWeights& other) {
    count_ += other.count_;
    sum_ += other.sum_;
    squares_ += other.squares_;
  }

  /// What a scatter is divided by to give a variance: Σw less one sample. That one weighs 1, or
  /// Σw²/Σw if that is less, so that whole weights count as copies and small ones have no scale.
  /// It is never less than that one, as the difference vanishes when one sample has all the weight.
  [[nodiscard]] double freedom() const {
    if (sum_ < 1e-290) return 1;
    const double one = (std::min)(unit_, squares_ / sum_);
    return (std::max)(sum_ - one, one);
  }

  [[nodiscard]] double sum() const { return sum_; }
  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  /// A larger one is rescaled less often, and leaves less range to the samples.
  static constexpr double largest_unit = 1e8;

  friend class Archive;
  void fields(Archive& archive) {
    archive(count_, unit_, sum_, squares_);
    archive.require(is_count(count_) && unit_ >= 1 && unit_ <= largest_unit);
    archive.require(sum_ >= 0 && sum_ <= 1e80 && squares_ >= 0 && squares_ <= 1e160);
  }

  double growth_;
  std::int64_t count_;
  double unit_ = 1;
  double sum_;
  double squares_;
};

}  // namespace bandit_pca::detail
