#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace support {

/// The least value that this share of the seeds' runs do not pass.
inline double quantile(double share, int seeds, const std::function<double(int)>& run) {
  std::vector<double> values(seeds);
  for (int seed = 0; seed < seeds; ++seed) values[seed] = run(seed);
  std::sort(values.begin(), values.end());
  return values[static_cast<std::size_t>(std::ceil(share * seeds - 1e-9)) - 1];
}

}  // namespace support
