#pragma once

#include <algorithm>
#include <bandit_pca/kernels/quickselect.hpp>
#include <numeric>

namespace bandit_pca::detail {

/// Orders positions by their keys, and equal keys by position.
template <Expression Source>
auto by_decreasing(const Source& keys) {
  return [&keys](Index i, Index j) { return keys(i) > keys(j) || (keys(i) == keys(j) && i < j); };
}

/// Writes the positions of the `count` largest keys to `positions`, ascending. Ties go to the
/// lower position. Allocates nothing.
template <Expression Source>
void select_largest(const Source& keys, Index count, Vector<Index>& positions) {
  const auto before = by_decreasing(keys);
  Index* const first = positions.data();
  Index* const end = first + count;
  std::iota(first, end, Index{0});
  std::make_heap(first, end, before);
  for (Index i = count; i < keys.size(); ++i) {
    if (!before(i, *first)) continue;
    std::pop_heap(first, end, before);
    end[-1] = i;
    std::push_heap(first, end, before);
  }
  std::sort(first, end);
}

/// The same in O(d) for any count, given `scratch` of the size of `keys`.
template <Expression Source>
void select_largest(const Source& keys, Index count, Vector<Index>& positions,
                    Vector<double>& scratch) {
  // Few keys ever enter so small a heap.
  if (count <= 2 + keys.size() / 128) return select_largest(keys, count, positions);
  scratch = keys;
  double* const first = scratch.data();
  const double least = select_in_place(first, first + count - 1, first + scratch.size());
  Index ties = std::count(first, first + count, least);
  for (Index i = 0, found = 0; found < count && i < keys.size(); ++i) {
    positions[found] = i;
    found += static_cast<Index>(keys(i) > least);
    if (keys(i) == least && ties-- > 0) ++found;
  }
}

/// The same, by value.
template <Expression Source>
Vector<Index> positions_of_largest(const Source& keys, Index count) {
  Vector<Index> positions(count);
  Vector<double> scratch;
  select_largest(keys, count, positions, scratch);
  return positions;
}

/// The positions of `keys`, from the largest to the least. Ties go to the lower position.
inline Vector<Index> decreasing_order(const Vector<double>& keys) {
  Vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), Index{0});
  std::sort(order.begin(), order.end(), by_decreasing(keys));
  return order;
}

}  // namespace bandit_pca::detail
