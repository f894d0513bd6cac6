#pragma once

#include <bandit_pca/full_information/capped_subspace.hpp>

namespace bandit_pca {

struct CappedMegOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  /// The part of the weight that is spread evenly after each round, to follow shifts. Needs `eta`.
  double share = 0;
  /// Whether to subtract the running mean from the samples.
  bool center = false;
  Seed seed = 0;
};

/// Online PCA by Warmuth and Kuzmin (2008): W ∝ exp(log W − ηxx*), with its eigenvalues capped at
/// 1/m for m = d − k. It plays the k eigenvectors outside a random set of m, so E[P] = I − mW.
///
/// For ‖x‖ ≤ 1 the expected loss is at most (ηL* + m·ln(d/m))/(1 − e^−η).
template <AnyScalar Scalar = double>
class CappedMeg : public detail::CappedSubspace<CappedMeg<Scalar>, Scalar, detail::Entropy,
                                                detail::Weighs::dropped> {
 public:
  using Options = CappedMegOptions;

  explicit CappedMeg(Index dimension, Index rank, Options options = {})
      : CappedMeg::CappedSubspace(dimension, rank, options.eta, options.share, options.center,
                                  options.seed) {}

  /// The mean of the samples, or zero if centring is off.
  [[nodiscard]] Vector<Scalar> mean() const {
    return this->centring().mean().template cast<Scalar>();
  }

  [[nodiscard]] bool centers() const { return this->centring().enabled(); }

 private:
  friend class detail::Saveable<CappedMeg>;
  static constexpr std::string_view saved_name = "CappedMeg";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
};

}  // namespace bandit_pca
