#pragma once

#include <bandit_pca/core/random.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// log k!, by Stirling's series. `std::lgamma` writes to a global.
inline double log_factorial(double k) {
  double product = 1;
  while (k < 16) product *= ++k;
  return (k + 0.5) * std::log(k) - k + std::log(2 * std::numbers::pi) / 2 +
         (1 - 1 / (30 * k * k)) / (12 * k) - std::log(product);
}

/// A Poisson count: by products of uniforms for small means, by Hörmann's transformed rejection
/// (1993) for large ones, and as a rounded normal where doubles could not tell the difference.
inline double poisson(double mean, Random& random) {
  if (mean < 10) {
    const double least = std::exp(-mean);
    double count = 0;
    for (double product = random.uniform(); product > least; ++count) product *= random.uniform();
    return count;
  }
  if (mean > 1e10) return std::round(mean + std::sqrt(mean) * random.normal());
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = 0.02483 * b - 0.059;
  while (true) {
    const double u = random.uniform() - 0.5;
    const double v = 1 - random.uniform();
    const double edge = (std::max)(0.5 - std::abs(u), 1e-12);
    const double count = std::floor((2 * a / edge + b) * u + mean + 0.43);
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (count >= 0 && std::log(v * hat) <= count * std::log(mean) - mean - log_factorial(count))
      return count;
  }
}

}  // namespace bandit_pca::detail
