#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <functional>
#include <utility>

namespace bandit_pca::detail {

/// Returns the value that a decreasing sort would leave at `kth`, with none smaller before it and
/// none larger after. `std::nth_element` alone spends most of its time on mispredicted branches.
inline double select_in_place(double* first, double* kth, double* end) {
  const auto move_to_front = [&](auto belongs) {
    double* front = first;
    for (double* entry = first; entry != end; ++entry) {
      const double value = std::exchange(*entry, *front);
      *front = value;
      front += static_cast<Index>(belongs(value));
    }
    return front;
  };
  constexpr int most_splits = 64;
  for (int split = 0; split < most_splits && end - first > 3; ++split) {
    const double pivot = std::clamp(*kth, (std::min)(*first, end[-1]), (std::max)(*first, end[-1]));
    double* middle = move_to_front([=](double value) { return value > pivot; });
    if (middle == first) {
      middle = move_to_front([=](double value) { return value >= pivot; });
      if (kth < middle) return pivot;
    }
    (kth < middle ? end : first) = middle;
  }
  std::nth_element(first, kth, end, std::greater<>());
  return *kth;
}

}  // namespace bandit_pca::detail
