#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>

namespace bandit_pca::detail {

/// Forecasts noise that changes slowly, such as hum, from the last residual: an autoregression of
/// order one, which acts only on a clear correlation.
class SlowNoise {
 public:
  /// To be added to the next forecast.
  [[nodiscard]] double next() const { return next_; }
  /// Of all that it has added, which the gains therefore lack.
  [[nodiscard]] double mean() const { return mean_; }

  /// The variance of such noise, or 0 if there is none.
  [[nodiscard]] double variance() const { return slow() ? squares_ : 0; }

  /// Takes in a residual that no entry is part of, and that `next` was taken from.
  void add(double residual) {
    const double whole = residual + next_;
    ++count_;
    const double share = 1 / (std::min)(count_, window);
    products_ += share * (whole * last_ - products_);
    squares_ += share * (whole * whole - squares_);
    last_ = whole;
    next_ = slow() ? (std::min)(1.0, products_ / squares_) * whole : 0;
    mean_ += 2 * (next_ - mean_) / (1 + count_);
  }

  /// A reading has passed that told nothing of it.
  void skip() { next_ = 0; }

 private:
  /// In residuals. White noise all but never shows this correlation over the window. Less would
  /// forecast noise, and more lets hum pass for a spread of the gains.
  static constexpr double window = 256;
  static constexpr double least_count = 32;
  static constexpr double least_correlation = 0.4;

  [[nodiscard]] bool slow() const {
    return count_ > least_count && products_ > least_correlation * squares_;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(next_, mean_, last_, products_, squares_, count_);
    archive.require(count_ >= 0);
  }

  double next_ = 0;
  double mean_ = 0;
  double last_ = 0;
  double products_ = 0;
  double squares_ = 0;
  double count_ = 0;
};

}  // namespace bandit_pca::detail
