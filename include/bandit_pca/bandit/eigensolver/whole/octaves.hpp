#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace bandit_pca::detail {

/// Counts positive numbers by their power of two, for a rough quantile that needs no memory.
class Octaves {
 public:
  void add(double value) {
    const int octave = std::clamp(std::ilogb(value + 1e-200) + middle, 0, 2 * middle - 1);
    ++counts_[octave];
    values_[octave] = value;
    ++total_;
  }

  [[nodiscard]] bool empty() const { return total_ == 0; }

  /// A number of the octave that this share of them does not pass, or 0 if there are none.
  [[nodiscard]] double quantile(double share) const {
    int octave = 0;
    for (double left = share * total_; (left -= counts_[octave]) > 0;) ++octave;
    return values_[octave];
  }

 private:
  static constexpr int middle = 64;

  std::array<int, 2 * std::size_t{middle}> counts_{};
  std::array<double, 2 * std::size_t{middle}> values_{};
  int total_ = 0;
};

}  // namespace bandit_pca::detail
