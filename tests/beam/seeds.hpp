#pragma once

#include <algorithm>
#include <concepts>
#include <vector>

namespace support {

/// The value of `measure(seed)` that `share` of the seeds lie below.
template <std::invocable<int> Measure>
double quantile_over_seeds(int seeds, double share, Measure measure) {
  std::vector<double> values(seeds);
  for (int seed = 0; seed < seeds; ++seed) values[seed] = measure(seed);
  std::sort(values.begin(), values.end());
  return values[static_cast<int>(share * seeds)];
}

template <std::invocable<int> Measure>
double median_over_seeds(int seeds, Measure measure) {
  return quantile_over_seeds(seeds, 0.5, measure);
}

}  // namespace support
