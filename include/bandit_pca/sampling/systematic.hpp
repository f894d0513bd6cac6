#pragma once

#include <bandit_pca/core/random.hpp>
#include <bandit_pca/weights/repeated.hpp>
#include <cmath>
#include <limits>

namespace bandit_pca {
namespace detail {

/// Lays the probabilities end to end and picks those that cover one of the points u, u + 1, ….
/// Writes the picks to `chosen` in ascending order and returns their number.
///
/// The probabilities sum to `chosen.size()`, less the share of `unlisted` further entries, from
/// which the caller draws the picks that are missing. Whatever the rounding, the picks are
/// distinct and at most `unlisted` are missing. Allocates nothing.
template <Expression Source>
Index systematic_sample_into(const Source& probabilities, Index unlisted, Random& random,
                             Vector<Index>& chosen) {
  const Index size = probabilities.size();
  double position = random.uniform();
  Index count = 0;
  for (Index i = 0; i < size && count < chosen.size(); ++i) {
    position += probabilities(i);
    const Index forced = chosen.size() - (size - 1 - i + unlisted);
    chosen[count] = i;
    count += static_cast<Index>((std::max)(static_cast<Index>(position), forced) > count);
  }
  return count;
}

/// A user's distribution with no entry above 1/m, times m. It may be off by its own rounding.
template <ExpressionOf<double> Source>
Vector<double> checked_marginals(const Source& weights, Index m) {
  const Vector<double> checked = checked_values("weights", weights);
  const auto total = static_cast<double>(require_count("m", m, 1, checked.size()));
  const double slack = std::sqrt(std::numeric_limits<float>::epsilon());
  require_non_negative("each weight", checked.minCoeff());
  require_between("each weight", checked.maxCoeff(), 0, (1 + slack) / total);
  const double sum = require_between("the sum of the weights", checked.sum(), 1 - slack, 1 + slack);
  return (checked * (total / sum)).cwiseMin(1.0);
}

}  // namespace detail

/// Draws m sorted indices in O(d), so that i is among them with probability m·wᵢ.
/// The weights are a distribution with no entry above 1/m, such as `cap` returns.
template <ExpressionOf<double> Source>
Vector<Index> systematic_sample(const Source& weights, Index m, Random& random) {
  const Vector<double> marginals = detail::checked_marginals(weights, m);
  Vector<Index> chosen(m);
  detail::systematic_sample_into(marginals, 0, random, chosen);
  return chosen;
}

}  // namespace bandit_pca
