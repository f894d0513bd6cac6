#pragma once

#include <algorithm>
#include <bandit_pca/sampling/systematic.hpp>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

namespace bandit_pca {

/// One set of a mixture.
struct Corner {
  double probability = 0;
  Vector<Index> indices;  // sorted
};

/// Writes a distribution with no entry above 1/m as a mixture of at most d sets of m, so that i is
/// in the drawn set with probability m·wᵢ (Warmuth and Kuzmin 2008). Takes O(dm log d).
template <ExpressionOf<double> Source>
std::vector<Corner> corner_decomposition(const Source& weights, Index m) {
  Vector<double> left = detail::checked_marginals(weights, m);
  const auto size = static_cast<std::size_t>(left.size());
  std::priority_queue<std::pair<double, Index>> largest;
  for (Index i = 0; i < left.size(); ++i) largest.emplace(left[i], i);

  // What is left sums to m·mass, with no entry above mass. Each corner empties an entry or brings
  // one up to that ceiling, and either lasts.
  std::vector<Corner> corners;
  double mass = 1;
  const double rounding = std::numeric_limits<double>::epsilon() * static_cast<double>(size);
  while (mass > rounding && corners.size() < size) {
    Vector<Index> indices(m);
    for (Index& index : indices) {
      index = largest.top().second;
      largest.pop();
    }
    const double unchosen = largest.empty() ? 0 : largest.top().first;
    const double probability = (std::min)(left[indices[m - 1]], mass - unchosen);
    if (probability <= 0) break;
    mass -= probability;
    for (const Index i : indices) largest.emplace(left[i] -= probability, i);
    std::sort(indices.begin(), indices.end());
    corners.push_back({probability, std::move(indices)});
  }
  for (Corner& corner : corners) corner.probability /= 1 - mass;
  return corners;
}

}  // namespace bandit_pca
