#pragma once

#include <bandit_pca/core/random.hpp>
#include <bandit_pca/sampling/log_det_distribution.hpp>
#include <bandit_pca/spectral/eigensystem.hpp>
#include <concepts>

namespace bandit_pca {

/// Probabilities λ over the indices 0, …, size − 1. `rarity(i)` is 1/λᵢ.
template <class D>
concept Distribution = requires(const D& distribution, Index i, Random& random) {
  { distribution.size() } -> std::convertible_to<Index>;
  { distribution.rarity(i) } -> std::convertible_to<double>;
  { distribution.draw(random) } -> std::convertible_to<Index>;
};

/// A way to play a unit vector w with E[ww*] = Σ λᵢuᵢuᵢ*, and to estimate L from w*Lw without bias.
///
/// Its `Probe` holds one draw: `draw` makes it, `direction` forms its w, and `learn` adds the
/// estimate for a loss to an eigensystem and renormalises the distribution, or refuses and changes
/// neither.
/// Only `save` and `load` need more: `saved_name` and `Probe::fields`, as `SparseSampler` has them.
template <class S, class Scalar = double>
concept Sampler = requires(typename S::template Probe<Scalar> probe, Eigensystem<Scalar>& system,
                           LogDetDistribution& distribution, Random& random, Vector<Scalar>& w,
                           double loss, double eta, Index d) {
  { S::default_gamma(eta, d) } -> std::convertible_to<double>;
  requires std::constructible_from<decltype(probe), Index>;
  probe.draw(distribution, random);
  probe.direction(system, w);
  probe.learn(loss, system, distribution);
};

}  // namespace bandit_pca
