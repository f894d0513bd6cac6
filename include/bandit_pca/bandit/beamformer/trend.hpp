#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <span>
#include <vector>

namespace bandit_pca::detail {

/// Takes what is slow in time off a block's residuals. Its rows are played in random order, so that
/// is no signal.
///
/// Each residual is regressed on the mean of its neighbours, at the reach that explains most.
class Trend {
 public:
  /// With room for so many residuals.
  explicit Trend(Index size = 0) { sums_.reserve(size + 1); }

  /// `residuals` are in the order of play, and have this `mean`. Gives the variance that went.
  double remove(std::span<float> residuals, double mean) {
    const auto count = static_cast<double>(residuals.size());
    sums_.resize(residuals.size() + 1);
    double squares = 0;
    for (Index k = 0; k < size(); ++k) {
      sums_[k + 1] = sums_[k] + residuals[k] - mean;
      squares += residual(k) * residual(k);
    }
    Fit best;
    for (Index reach = size() / stride; reach >= 1; reach /= stride) {
      const Fit fit = fit_at(reach);
      if (fit.product > 0 && fit.explained() > best.explained()) best = fit;
    }
    if (best.explained() * count <= significance * (squares - best.explained())) return 0;
    for (Index k = 0; k < size(); ++k)
      residuals[k] -= static_cast<float>(best.product / best.norm * neighbours(k, best.reach));
    return best.explained() / count;
  }

 private:
  /// In variances. Lower takes off more hum, and more of the signal.
  static constexpr double significance = 9;
  /// From one reach to the next. Less fits a little closer, and takes longer.
  static constexpr Index stride = 4;

  struct Fit {
    Index reach = 0;
    double product = 0;
    double norm = 1e-300;

    [[nodiscard]] double explained() const { return product * product / norm; }
  };

  [[nodiscard]] Index size() const { return std::ssize(sums_) - 1; }
  [[nodiscard]] double residual(Index k) const { return sums_[k + 1] - sums_[k]; }

  [[nodiscard]] double neighbours(Index k, Index reach) const {
    const Index first = (std::max<Index>)(0, k - reach);
    const Index end = (std::min)(size(), k + reach + 1);
    return (sums_[end] - sums_[first] - residual(k)) / static_cast<double>(end - first - 1);
  }

  [[nodiscard]] Fit fit_at(Index reach) const {
    Fit fit{.reach = reach};
    for (Index k = 0; k < size(); ++k) {
      const double near = neighbours(k, reach);
      fit.product += near * residual(k);
      fit.norm += near * near;
    }
    return fit;
  }

  /// Entry k is the sum of the first k residuals, less their mean.
  std::vector<double> sums_;
};

}  // namespace bandit_pca::detail
