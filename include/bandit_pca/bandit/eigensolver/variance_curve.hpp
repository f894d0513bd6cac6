#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The variance of a reading, as a quadratic in its mean gain.
///
/// That is exact for additive noise, flicker, photon counts, single shots and Gaussian samples, and
/// it gives the best probe of two columns in closed form. A gain is given by its *height*, from 0
/// at the lowest column to 1 at the highest.
class VarianceCurve {
 public:
  using Triple = std::array<double, 3>;

  /// The probe of two columns that tells most about the entry between them.
  struct Design {
    /// The share of its power on the second column.
    double tilt;
    /// The deviation of its reading over its slope (c).
    double cost;
  };

  void set_range(double lowest, double highest) {
    lowest_ = lowest;
    inverse_range_ = highest - lowest > 1e-200 ? 1 / (highest - lowest) : 0;
  }

  [[nodiscard]] double height(double gain) const {
    const double height = (gain - lowest_) * inverse_range_;
    return height > 0 ? (std::min)(height, 1.0) : 0;
  }

  [[nodiscard]] double variance(double height) const { return polar(height, height); }

  /// With tilt e the variance is (1−e)²·first + 2e(1−e)·cross + e²·second, and the squared slope
  /// 4e(1−e). `caution` keeps the tilt from the ends, where the curve is extrapolated.
  [[nodiscard]] Design design(double first_height, double second_height, double caution) const {
    const double cross = polar(first_height, second_height);
    const double first = variance(first_height) + caution * cross;
    const double second = variance(second_height) + caution * cross;
    const double mean = std::sqrt(first) * std::sqrt(second);
    return {first / (first + mean), std::sqrt((mean + (1 - caution) * cross) / 2)};
  }

  /// Whether it is within a factor of two of `other` in each term.
  [[nodiscard]] bool resembles(const VarianceCurve& other) const {
    for (int a = 0; a < 3; ++a) {
      const double ratio = coefficients_[a] / other.coefficients_[a];
      if (ratio > 2 || 2 * ratio < 1) return false;
    }
    return true;
  }

 protected:
  friend class Archive;

  /// The Bernstein polynomials.
  static Triple terms(double x) { return {(1 - x) * (1 - x), 2 * x * (1 - x), x * x}; }

  static double dot(const Triple& a, const Triple& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  void fields(Archive& archive) {
    archive(coefficients_, lowest_, inverse_range_);
    for (const double coefficient : coefficients_) archive.require(coefficient > 0);
  }

  /// Of `terms`, and positive.
  Triple coefficients_{1, 1, 1};

 private:
  /// The symmetric form that is linear in each height and equals `variance` where they agree.
  [[nodiscard]] double polar(double x, double y) const {
    return dot(coefficients_, {(1 - x) * (1 - y), x + y - 2 * x * y, x * y});
  }

  double lowest_ = 0;
  double inverse_range_ = 0;
};

}  // namespace bandit_pca::detail
