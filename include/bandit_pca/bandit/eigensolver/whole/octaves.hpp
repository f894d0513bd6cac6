#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace bandit_pca::detail {

/// Counts positive numbers by their power of two, for a rough quantile that needs no memory.
class Octaves {
 public:
  void add(double value) {
    ++counts_[std::clamp(std::ilogb(value + 1e-200) + middle, 0, 2 * middle - 1)];
    ++total_;
  }

  [[nodiscard]] bool empty() const { return total_ == 0; }

  /// The middle of the octave that this share of them does not pass.
  [[nodiscard]] double quantile(double share) const {
    int octave = 0;
    for (double left = share * total_; (left -= counts_[octave]) > 0;) ++octave;
    return std::ldexp(std::sqrt(2.0), octave - middle);
  }

 private:
  static constexpr int middle = 128;

  std::array<int, 2 * std::size_t{middle}> counts_{};
  int total_ = 0;
};

}  // namespace bandit_pca::detail
