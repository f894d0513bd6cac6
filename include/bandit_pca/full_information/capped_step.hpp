#pragma once

#include <bandit_pca/weights/mirror_weights.hpp>
#include <cmath>
#include <limits>

/// The step of the capped matrix learners. Entry 0 of the weights is the repeated eigenvalue, and
/// entry j + 1 belongs to stored eigenvector j.
namespace bandit_pca::detail {

/// Stored eigenvectors, which have located a sample's direction u among them.
template <class T>
concept LocatedBasis = requires(T& basis, ConstValues values, Index j) {
  /// u*Bu, for the matrix B with these eigenvalues.
  { basis.weigh(values) } -> std::same_as<double>;
  /// The last eigenvector takes the place of number j.
  basis.remove(j);
};

/// Forgets the eigenvectors whose value has become the repeated one.
template <Geometry G, LocatedBasis Basis>
void prune(MirrorWeights<G>& weights, Basis& basis) {
  // Values this near differ only by the rounding of the shift.
  constexpr double same_value = 8 * std::numeric_limits<double>::epsilon();
  for (Index i = weights.size() - 1; i > 0; --i) {
    if (std::abs(weights.coordinates()[i] - weights.coordinates()[0]) > same_value) continue;
    weights.remove(i);
    basis.remove(i - 1);
  }
}

/// A round on the gain `gain`·uu*: add η times it, project, and prune. `add(values, ρ)` must add
/// ρuu* to the eigensystem. A sample of length 0 need not have been located.
template <Geometry G, LocatedBasis Basis, std::invocable<Values, double> Add>
void capped_step(MirrorWeights<G>& weights, Basis& basis, double gain, Add add) {
  const Index stored = weights.size() - 1;
  const double size = std::abs(gain);
  double expected_gain = 0;
  if (size > 0) {
    expected_gain = gain * basis.weigh(weights.probabilities().tail(stored));
    add(weights.coordinates().tail(stored), weights.step(size) * gain);
  }
  weights.finish(size, -expected_gain);
  prune(weights, basis);
}

}  // namespace bandit_pca::detail
