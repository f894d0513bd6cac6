#pragma once

#include <bandit_pca/core/types.hpp>
#include <bit>
#include <cstdint>

namespace bandit_pca::detail {

/// Whether the Hadamard matrix has −1 in this row and column.
constexpr bool is_minus(std::uint32_t row, std::uint32_t column) {
  return (std::popcount(row & column) & 1) != 0;
}

/// Multiplies by the Hadamard matrix of `size`, a power of two. Twice over multiplies by `size`.
template <std::semiregular T>
void walsh_transform(T* values, Index size) {
  for (Index half = 1; half < size; half *= 2) {
    for (T* low = values; low < values + size; low += 2 * half) {
      for (Index k = 0; k < half; ++k) {
        const T sum = low[k] + low[k + half];
        low[k + half] = low[k] - low[k + half];
        low[k] = sum;
      }
    }
  }
}

}  // namespace bandit_pca::detail
