#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/random.hpp>
#include <bit>
#include <numeric>
#include <span>
#include <vector>

namespace bandit_pca::detail {

/// Orders the elements by a falling key, to within 3% of it, by counting in O(d).
class Ranking {
 public:
  explicit Ranking(Index size) : levels_(size), order_(size) {}

  [[nodiscard]] Index size() const { return std::ssize(order_); }

  /// The key is not negative. Its exponent and first five bits are kept.
  void set(Index k, double key) {
    levels_[k] = static_cast<std::uint16_t>(std::bit_cast<std::uint64_t>(key) >> 47U);
  }

  /// Ties are taken at the golden stride, so that they spread over the whole aperture.
  void sort(Random& random) {
    const int top = *std::max_element(levels_.begin(), levels_.end());
    const auto bucket = [&](int level) { return (std::min)(top - level, buckets - 1); };
    std::array<std::int32_t, buckets + 1> starts{};
    for (const int level : levels_) ++starts[bucket(level) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    auto stride = static_cast<Index>(static_cast<double>(size()) / std::numbers::phi);
    while (std::gcd(stride, size()) != 1) ++stride;
    for (Index left = size(), k = random.index(size()); left > 0; --left) {
      order_[starts[bucket(levels_[k])]++] = static_cast<std::int32_t>(k);
      k += k + stride < size() ? stride : stride - size();
    }
  }

  [[nodiscard]] std::int32_t operator[](Index rank) const { return order_[rank]; }

  /// The first `count`. Those of an array that is too large for the nearest caches come in the
  /// order of their memory.
  std::span<const std::int32_t> take(Index count) {
    const auto first = std::span(order_).first(count);
    if (size() > cached) std::sort(first.begin(), first.end());
    return first;
  }

 private:
  /// They span a factor of 2¹⁶.
  static constexpr int buckets = 512;
  static constexpr Index cached = 4096;

  std::vector<std::uint16_t> levels_;
  std::vector<std::int32_t> order_;
};

}  // namespace bandit_pca::detail
