#pragma once

#include <bandit_pca/core/random.hpp>
#include <cmath>

namespace arena {

inline double log_uniform(bandit_pca::Random& random, double low, double high) {
  return low * std::pow(high / low, random.uniform());
}

}  // namespace arena
