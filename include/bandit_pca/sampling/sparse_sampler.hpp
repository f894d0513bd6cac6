#pragma once

#include <algorithm>
#include <bandit_pca/sampling/sampler.hpp>
#include <numbers>
#include <string_view>

namespace bandit_pca {

/// One draw of the sparse sampler: i and j independently from λ, and a uniform sign s, or for
/// complex scalars a phase in {±1, ±i}, since signs alone never see an imaginary part.
template <AnyScalar Scalar = double>
struct SparseProbe {
  Pair pair;
  /// 1/p = 1/(λᵢλⱼ).
  double rarity = 1;

  explicit SparseProbe(Index /*dimension*/ = 0) {}
  SparseProbe(Pair drawn, double probability)
      : pair(drawn), rarity(1 / detail::require_positive("probability", probability)) {}

  template <Distribution Weights>
  void draw(const Weights& weights, Random& random) {
    const Index i = weights.draw(random);
    const Index j = weights.draw(random);
    rarity = weights.rarity(i) * weights.rarity(j);
    pair = {i, j, random.phase<Scalar>()};
  }

  /// w = (uᵢ + s·uⱼ)/√2, or uᵢ if i = j.
  void direction(const Eigensystem<Scalar>& system, Vector<Scalar>& w) const {
    system.combine(pair, std::numbers::sqrt2 / 2, std::numbers::sqrt2 / 2, w);
  }

  /// The estimate L̂, whose mean over all draws is L, from the loss ℓ = w*Lw. It is
  /// (ℓ/λᵢ²)·uᵢuᵢ* if i = j, and otherwise (νℓ/2λᵢλⱼ)·(uᵢv* + vuᵢ*), with v = s·uⱼ and ν = 1 for
  /// real scalars, 2 for complex ones.
  [[nodiscard]] PairTerm estimate(double loss) const {
    // A sign sees the whole of a real entry, and a phase only half of a complex one.
    const double share = RealScalar<Scalar> && pair.i != pair.j ? 0.5 : 1;
    return {pair, share * loss * rarity};
  }

  EIGEN_ALWAYS_INLINE void learn(double loss, Eigensystem<Scalar>& system,
                                 LogDetDistribution& weights) const {
    // Until a direction has won, few angles are this small.
    system.template add<1024>(estimate(loss), [&](const PairRotation&) {
      weights.renormalise(system.values(), pair.i, pair.j);
    });
  }

  void fields(detail::Archive& archive, Index dimension) {
    archive(pair, rarity);
    archive.require(pair.within(dimension) && rarity > 0);
    archive.require(ComplexScalar<Scalar> || !pair.phase.imaginary());
  }
};

/// The sampler that touches two eigenvectors a round, so that a round is O(d).
struct SparseSampler {
  template <AnyScalar Scalar>
  using Probe = SparseProbe<Scalar>;

  static constexpr std::string_view saved_name = "LogDetOmd/sparse";

  static double default_gamma(double eta, Index dimension) {
    return (std::min)(1.0, eta * static_cast<double>(dimension));
  }
};

}  // namespace bandit_pca
