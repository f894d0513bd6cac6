#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/readings/noise_model.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The relative variance of a reading, as a quadratic in its predicted gain.
///
/// That is exact for additive noise, photon counts, single shots and Gaussian samples, and it gives
/// the best probe of two columns in closed form. A gain is given by its *height*, from 0 at the
/// lowest column to 1 at the highest. The variance is 1 on average over the readings.
class NoiseCurve {
 public:
  /// The probe of two columns that tells most about the entry between them.
  struct Design {
    /// The share of its power on the second column.
    double tilt;
    /// The deviation of its reading over its slope (c).
    double cost;
  };

  [[nodiscard]] double height(double gain) const {
    const double height = (gain - lowest_) * inverse_range_;
    return height > 0 ? (std::min)(height, 1.0) : 0;
  }

  [[nodiscard]] double variance(double height) const { return polar(height, height); }

  /// With tilt e the variance is (1−e)²·first + 2e(1−e)·cross + e²·second, and the squared slope
  /// 4e(1−e).
  [[nodiscard]] Design design(double first_height, double second_height) const {
    const double cross = polar(first_height, second_height);
    const double first = variance(first_height) + tilt_caution * cross;
    const double second = variance(second_height) + tilt_caution * cross;
    const double mean = std::sqrt(first * second);
    return {first / (first + mean), std::sqrt((mean + (1 - tilt_caution) * cross) / 2)};
  }

  void add(double height, double residual) {
    model_.add(static_cast<int>(std::lround(height * (levels - 1))), residual);
  }

  void set_range(double lowest, double highest) {
    lowest_ = lowest;
    inverse_range_ = highest > lowest ? 1 / (highest - lowest) : 0;
  }

  /// Keeps this share of the old readings, and fits the curve: a step of reweighted least squares,
  /// with coefficients that stay positive and lean to a constant.
  void refit(double kept, double kurtosis) {
    model_.close_batch([&](int level) { return kept * model_.count(level); });
    double readings = 0;
    double total = 0;
    for (int level = 0; level < levels; ++level) {
      readings += model_.count(level);
      total += model_.count(level) * model_.variance(level);
    }
    if (!(total > 0)) return;
    std::array<Triple, 3> normal{};
    Triple target{};
    Triple mean_terms{};
    for (int level = 0; level < levels; ++level) {
      if (model_.count(level) == 0) continue;
      const double x = level / (levels - 1.0);
      const Triple terms{(1 - x) * (1 - x), 2 * x * (1 - x), x * x};
      const double weight = model_.count(level) / (kurtosis * variance(x) * variance(x));
      for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b) normal[a][b] += weight * terms[a] * terms[b];
        target[a] += weight * terms[a] * (model_.variance(level) / total * readings);
        mean_terms[a] += terms[a] * model_.count(level) / readings;
      }
    }
    solve(normal, target);
    const double mean = dot(mean_terms, coefficients_);
    for (double& coefficient : coefficients_) coefficient /= mean;
  }

 private:
  using Triple = std::array<double, 3>;

  static constexpr int levels = 17;
  /// Keeps the tilt from the ends, where the curve is extrapolated and little is gained.
  static constexpr double tilt_caution = 0.1;
  /// The weight, in readings, of the belief that the noise is the same everywhere.
  static constexpr double flat_prior = 1;
  /// The least coefficient. No reading counts for more than its inverse.
  static constexpr double least = 0.02;

  static double dot(const Triple& a, const Triple& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  /// The symmetric form that is linear in each height and equals `variance` where they agree.
  [[nodiscard]] double polar(double x, double y) const {
    return dot(coefficients_, {(1 - x) * (1 - y), x + y - 2 * x * y, x * y});
  }

  /// Projected Gauss–Seidel, from the last fit.
  void solve(std::array<Triple, 3>& normal, const Triple& target) {
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b < 3; ++b) normal[a][b] += a == b ? 2 * flat_prior : -flat_prior;
    }
    for (int step = 0; step < 12; ++step) {
      const int a = step % 3;
      const double change = (target[a] - dot(normal[a], coefficients_)) / normal[a][a];
      coefficients_[a] = (std::max)(least, coefficients_[a] + change);
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(model_, coefficients_, lowest_, inverse_range_);
    for (const double coefficient : coefficients_) archive.require(coefficient > 0);
  }

  NoiseModel<levels> model_;
  /// In the Bernstein basis.
  Triple coefficients_{1, 1, 1};
  double lowest_ = 0;
  double inverse_range_ = 0;
};

}  // namespace bandit_pca::detail
