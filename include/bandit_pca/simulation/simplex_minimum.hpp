#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>

namespace bandit_pca::detail {

/// The least wᵀQw − gᵀw over probability vectors w, for a positive semidefinite Q.
///
/// Each step moves weight between two entries, by the amount that is best. It stops when the
/// slopes show that the value is within 1e-13 of the largest coefficient from the minimum.
inline double simplex_minimum(const Matrix<double>& quadratic, const Vector<double>& gains) {
  const Index d = gains.size();
  const double scale = (std::max)(quadratic.cwiseAbs().maxCoeff(), gains.cwiseAbs().maxCoeff());
  if (scale == 0) return 0;
  const Matrix<double> hessian = 2 * (quadratic / scale);
  Vector<double> weights = Vector<double>::Unit(d, 0);
  Vector<double> slopes = hessian.col(0) - gains / scale;

  constexpr double tolerance = 1e-13;
  const Index most_steps = 1'000'000 + 1'000 * d;
  for (Index step = 0; step < most_steps; ++step) {
    Index to = 0;
    const double least_slope = slopes.minCoeff(&to);
    if (weights.dot(slopes) - least_slope <= tolerance) break;

    Index from = to;
    double amount = 0;
    double most_saved = 0;
    for (Index i = 0; i < d; ++i) {
      const double excess = slopes(i) - least_slope;
      const double curvature = hessian(i, i) + hessian(to, to) - 2 * hessian(i, to);
      const double moved = excess >= curvature * weights(i) ? weights(i) : excess / curvature;
      const double saved = moved * (excess - moved * curvature / 2);
      if (saved <= most_saved) continue;
      from = i;
      amount = moved;
      most_saved = saved;
    }
    if (from == to) break;
    weights(from) -= amount;
    weights(to) += amount;
    slopes += amount * (hessian.col(to) - hessian.col(from));
  }
  return weights.dot(quadratic.lazyProduct(weights)) - gains.dot(weights);
}

}  // namespace bandit_pca::detail
