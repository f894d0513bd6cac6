#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// An estimate, and its variance.
struct Measured {
  double value = 0;
  double variance = 0;
};

/// A sum of squares, and its degrees of freedom.
struct Scatter {
  double squares = 0;
  double freedom = 0;

  /// The most that noise of this variance all but ever leaves.
  [[nodiscard]] double explained_by(double variance) const { return variance * (3 * freedom + 20); }
};

/// The readings of one real part of one entry, in any order. It fits the line
/// residual = offset + slope·error, where the offset comes from the errors of the two gains.
class Tally {
 public:
  /// How a probe differs from the one before: not at all, by its sign, or by its tilt.
  enum Change { same, twin, tilted };

  struct Reading {
    double slope = 0;
    double gain = 0;
    double residual = 0;
    bool outlier = false;
    /// The residual as the guard against glitches lets it pass, unless it is `dropped`.
    double screened = 0;
    bool dropped = false;
  };

  EIGEN_ALWAYS_INLINE void add(const Reading& reading) {
    if (all_.count > 0) {
      const Change change = std::abs(reading.slope) != std::abs(last_slope_)
                                ? tilted
                                : (reading.slope == last_slope_ ? same : twin);
      const double step = std::abs(reading.gain - last_gain_);
      ++follows_[change];
      equal_[change] += step == 0 ? 1 : 0;
      if (step > 0 && (change == twin || step_ == 0)) step_ = step;
    }
    last_gain_ = reading.gain;
    last_slope_ = reading.slope;
    outliers_ += reading.outlier ? 1 : 0;
    all_.add(reading.slope, reading.residual);
    if (!reading.dropped) screened_.add(reading.slope, reading.screened);
  }

  /// The readings that followed such a change, and those of them that equalled the one before.
  [[nodiscard]] double follows(Change change) const { return follows_[change]; }
  [[nodiscard]] double equal(Change change) const { return equal_[change]; }
  /// The last change between twins or, failing that, the first of any kind. Otherwise 0.
  [[nodiscard]] double step() const { return step_; }
  /// Whether different probes all read the same, so that rounding may have hidden the entry.
  [[nodiscard]] bool constant() const {
    return step_ == 0 && follows_[twin] + follows_[tilted] > 0;
  }

  [[nodiscard]] double count() const { return sums().count; }
  /// Of one or two readings, a single outlier leaves nothing to go by.
  [[nodiscard]] bool usable() const { return count() > 0 && (all_.count > 2 || outliers_ != 1); }
  /// Whether it has left out an outlier that others did not bear out.
  [[nodiscard]] bool glitched() const { return usable() && count() < all_.count; }

  [[nodiscard]] double mean() const { return sums().residuals / count(); }
  [[nodiscard]] double mean_square() const { return sums().squares / count(); }

  /// The entry's error, given the variance of a reading and what is known of the offset.
  [[nodiscard]] Measured error(double noise, const Measured& offset) const {
    const Sums& sum = sums();
    noise = (std::max)(noise, least_noise * offset.variance);
    // Where the signs do not balance, the mean residual counts as far as the offset is known.
    const double known = noise / (noise + sum.count * offset.variance);
    const double lever = sum.slope_squares - (1 - known) * sum.slopes * sum.slopes / sum.count;
    const double offset_now = mean() + known * (offset.value - mean());
    return {(sum.products - sum.slopes * offset_now) / lever, noise / lever};
  }

  /// About the line.
  [[nodiscard]] Scatter scatter() const {
    const Sums& sum = sums();
    if (sum.count < 2) return {};
    const double squares = sum.squares - sum.residuals * mean();
    const double lever = sum.slope_squares - sum.slopes * sum.slopes / sum.count;
    if (!(2 * sum.count * lever > sum.slope_squares))
      return {(std::max)(0.0, squares), sum.count - 1};
    const double product = sum.products - sum.slopes * mean();
    return {sum.count > 2 ? (std::max)(0.0, squares - product * product / lever) : 0,
            sum.count - 2};
  }

  /// The variance of a reading: `noise`, unless these disagree with each other or with the offset
  /// by far more, as when one is a glitch.
  [[nodiscard]] double own_noise(double noise, const Measured& offset) const {
    Scatter own = scatter();
    if (own.freedom + 2 == count()) {
      const Sums& sum = sums();
      const double share = sum.slopes / sum.slope_squares;
      const double weight = sum.count - share * sum.slopes;
      const double misfit = (sum.residuals - share * sum.products) / weight - offset.value;
      own.squares += misfit * misfit * (noise / (noise / weight + offset.variance));
      ++own.freedom;
    }
    return own.squares > own.explained_by(noise) ? own.squares / own.freedom : noise;
  }

 private:
  /// Over the offset's variance. With less, the fit of one sign would lose its digits.
  static constexpr double least_noise = 1e-4;

  struct Sums {
    double count = 0;
    double slopes = 0;
    double slope_squares = 0;
    double residuals = 0;
    double products = 0;
    double squares = 0;

    void add(double slope, double residual) {
      ++count;
      slopes += slope;
      slope_squares += slope * slope;
      residuals += residual;
      products += slope * residual;
      squares += residual * residual;
    }

    void fields(Archive& archive) {
      archive(count, slopes, slope_squares, residuals, products, squares);
    }
  };

  /// Glitches do not come back to one entry, so outliers that do are real. They may all be of one
  /// of the two signs.
  [[nodiscard]] const Sums& sums() const {
    return outliers_ > 1 && 3 * outliers_ > all_.count ? all_ : screened_;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(all_, screened_, outliers_, follows_, equal_, step_, last_gain_, last_slope_);
  }

  Sums all_;
  Sums screened_;
  double outliers_ = 0;
  std::array<std::uint32_t, 3> follows_{};
  std::array<std::uint32_t, 3> equal_{};
  double step_ = 0;
  double last_gain_ = 0;
  double last_slope_ = 0;
};

}  // namespace bandit_pca::detail
