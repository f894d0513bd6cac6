#pragma once

#include <bandit_pca/kernels/lanes.hpp>
#include <bit>
#include <cstdint>
#include <numbers>

namespace bandit_pca::detail {

/// Replaces each x in [−700, 700] by eˣ, to within two units in the last place.
///
/// Eigen's `exp` divides, and has to cope with every x. Here eˣ = 2ⁿ·eʳ with |r| ≤ (ln 2)/2, and eʳ
/// is its Taylor series.
BANDIT_PCA_VECTORISE inline void exponentiate(Index size, double* values) {
  // Adding this rounds to an integer, which is then in the lowest bits.
  constexpr double rounder = 0x1.8p52;
  // ln 2 in two parts, the first of which any n multiplies exactly.
  constexpr double ln2_high = 0x1.62e42feep-1;
  constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  for (Index i = 0; i < size; ++i) {
    const double x = values[i];
    const auto bits = std::bit_cast<std::uint64_t>(x * std::numbers::log2e + rounder);
    // Taking `rounder` away again would be shorter, but `-ffast-math` would cancel the two.
    const double n = static_cast<std::int32_t>(bits);
    const double r = (x - n * ln2_high) - n * ln2_low;
    const double square = r * r;
    const double fourth = square * square;
    const double low = (1. / 2 + r * (1. / 6)) + square * (1. / 24 + r * (1. / 120));
    const double middle =
        (1. / 720 + r * (1. / 5'040)) + square * (1. / 40'320 + r * (1. / 362'880));
    const double high = (1. / 3'628'800 + r * (1. / 39'916'800)) +
                        square * (1. / 479'001'600 + r * (1. / 6'227'020'800));
    const double series = 1 + (r + square * (low + fourth * (middle + fourth * high)));
    values[i] = series * std::bit_cast<double>((bits + 1023) << 52U);
  }
}

}  // namespace bandit_pca::detail
