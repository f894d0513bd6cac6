#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <numeric>

namespace bandit_pca::detail {

/// Writes the positions of the `count` largest keys to `positions`, ascending. Ties go to the
/// lower position. Allocates nothing.
template <Expression Source>
void select_largest(const Source& keys, Index count, Vector<Index>& positions) {
  const auto before = [&](Index i, Index j) {
    return keys(i) > keys(j) || (keys(i) == keys(j) && i < j);
  };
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

/// The positions of `keys`, from the largest to the least. Ties go to the lower position.
inline Vector<Index> decreasing_order(const Vector<double>& keys) {
  Vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), Index{0});
  std::stable_sort(order.begin(), order.end(), [&](Index i, Index j) { return keys(i) > keys(j); });
  return order;
}

}  // namespace bandit_pca::detail
