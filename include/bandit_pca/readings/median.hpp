#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

/// The level and spread of a few readings, in a form that one wild reading does not move.
namespace bandit_pca::detail {

/// Entry `rank` of the first `count`, were they sorted.
template <std::size_t Size>
[[gnu::noinline]] double ranked(std::array<double, Size> values, std::size_t count,
                                std::size_t rank) {
  for (double* next = values.data(); next <= &values[rank]; ++next) {
    std::iter_swap(next, std::min_element(next, values.data() + count));
  }
  return values[rank];
}

/// Of the first `count`.
template <std::size_t Size>
double median(const std::array<double, Size>& values, std::size_t count = Size) {
  return ranked(values, count, count > 0 ? (count - 1) / 2 : 0);
}

/// The distance from `centre` that two in three lie within: for normal readings, their deviation.
template <std::size_t Size>
double spread(std::array<double, Size> values, double centre, std::size_t count = Size) {
  for (double& value : values) value = std::abs(value - centre);
  const double most = ranked(values, count, 2 * count / 3);
  // Should over a third be wild, the nearer half still tell the scale, unless they are all equal.
  const double half = median(values, count);
  return half > 0 ? (std::min)(most, 16 * half) : most;
}

}  // namespace bandit_pca::detail
