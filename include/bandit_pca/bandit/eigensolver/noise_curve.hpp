#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/bandit/eigensolver/variance_curve.hpp>
#include <bandit_pca/readings/noise_model.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// A `VarianceCurve` that is fitted to the rows' residuals. It is 1 on average over the readings.
class NoiseCurve : public VarianceCurve {
 public:
  [[nodiscard]] Design design(double first_height, double second_height) const {
    return VarianceCurve::design(first_height, second_height, tilt_caution);
  }

  void add(double height, double residual) {
    model_.add(static_cast<int>(std::lround(height * (levels - 1))), residual);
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
      const Triple terms = VarianceCurve::terms(x);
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
  static constexpr int levels = 17;
  /// The rows gain little from tilts near the ends.
  static constexpr double tilt_caution = 0.1;
  /// The weight, in readings, of the belief that the noise is the same everywhere.
  static constexpr double flat_prior = 1;
  /// The least coefficient. No reading counts for more than its inverse.
  static constexpr double least = 0.02;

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
    archive(model_);
    VarianceCurve::fields(archive);
  }

  NoiseModel<levels> model_;
};

}  // namespace bandit_pca::detail
