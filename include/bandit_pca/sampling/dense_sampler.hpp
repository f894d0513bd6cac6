#pragma once

#include <bandit_pca/sampling/sampler.hpp>
#include <bandit_pca/spectral/rank_one_update.hpp>
#include <cmath>
#include <string_view>

namespace bandit_pca {

/// One draw of the dense sampler. On heads of a fair coin it is an eigenvector uᵢ, with i from λ,
/// and senses the diagonal of L. On tails it is Σ sᵢ√λᵢ·uᵢ, with uniform signs or phases s, and
/// senses all the rest at once.
template <AnyScalar Scalar = double>
class DenseProbe {
 public:
  explicit DenseProbe(Index dimension)
      : rank_one_(dimension),
        rarities_(Vector<double>::Ones(dimension)),
        phases_(Vector<Scalar>::Ones(dimension)),
        coordinates_(dimension) {}

  template <Distribution Weights>
  void draw(const Weights& weights, Random& random) {
    require_size(weights.size());
    heads_ = random.index(2) == 0;
    if (heads_) index_ = weights.draw(random);
    for (Index i = 0; i < weights.size(); ++i) {
      rarities_[i] = weights.rarity(i);
      if (!heads_) phases_[i] = random.phase<Scalar>().template value<Scalar>();
    }
  }

  void direction(const Eigensystem<Scalar>& system, Vector<Scalar>& w) {
    require_size(system.dimension());
    if (heads_) {
      w = system.vectors().col(index_);
    } else {
      coordinates_ = phases_.cwiseProduct(root_rarities().cwiseInverse());
      w.noalias() = system.vectors() * coordinates_;
    }
  }

  /// Adds L̂ = (2ℓ/λᵢ)·uᵢuᵢ* on heads. On tails, in the eigenbasis, L̂ = νℓ·(zz* − diag(1/λ)), with
  /// zᵢ = sᵢ/√λᵢ and ν = 1 for real scalars, 2 for complex ones.
  void learn(double loss, Eigensystem<Scalar>& system, LogDetDistribution& weights) {
    require_size(system.dimension());
    require_size(weights.size());
    detail::require_size("the estimate", 2 * loss * rarities_.sum(), system.largest_entry);
    Vector<double>& values = system.values();
    if (heads_) {
      values[index_] += 2 * loss * rarities_[index_];
    } else {
      const double scale = real_parts<Scalar> * loss;
      values -= scale * rarities_;
      coordinates_ = phases_.cwiseProduct(root_rarities());
      rank_one_.add_in_basis(values, system.vectors(), scale, coordinates_);
    }
    if (const double least = values.minCoeff(); values.maxCoeff() - least > largest_gap) {
      values = (values.array() - least).cwiseMin(largest_gap);
    }
    weights.renormalise(values);
  }

  void fields(detail::Archive& archive, Index dimension) {
    archive(heads_, index_, rarities_, phases_);
    archive.require(index_ >= 0 && index_ < dimension);
    archive.require(rarities_.minCoeff() > 0.5 && rarities_.maxCoeff() < 2 * largest_gap);
    archive.require((phases_.cwiseAbs2().array() == 1).all());
  }

 private:
  /// The estimate grows with 1/λ, so under too large an η the gaps would compound until they
  /// overflowed. At this gap a direction's part in w is already lost to rounding.
  static constexpr double largest_gap = 1e32;

  [[nodiscard]] auto root_rarities() const { return rarities_.cwiseSqrt().cast<RealOf<Scalar>>(); }

  void require_size(Index size) const {
    detail::require_count("dimension", size, rarities_.size(), rarities_.size());
  }

  RankOneUpdate<Scalar> rank_one_;
  bool heads_ = true;
  Index index_ = 0;
  /// 1/λ.
  Vector<double> rarities_;
  Vector<Scalar> phases_;
  Vector<Scalar> coordinates_;
};

/// The sampler whose regret bound follows the size of the losses seen, for O(d³) a round.
struct DenseSampler {
  template <AnyScalar Scalar>
  using Probe = DenseProbe<Scalar>;

  static constexpr std::string_view saved_name = "LogDetOmd/dense";

  static double default_gamma(double /*eta*/, Index /*dimension*/) { return 0; }
};

}  // namespace bandit_pca
