#pragma once

#include <bandit_pca/full_information/capped_subspace.hpp>

namespace bandit_pca {

struct GainMegOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  Seed seed = 0;
};

/// Online PCA by exponentiating the gains: E[P] ∝ exp(log E[P] + ηxx*), with trace k and its
/// eigenvalues capped at 1 (Nie, Kotłowski and Warmuth 2016). The stored rank grows to d.
///
/// For ‖x‖ ≤ 1 the expected regret is at most √(2G*D) at η = ln(1 + √(2D/G*)), where D = k·ln(d/k)
/// and G* is the best total gain.
template <AnyScalar Scalar = double>
class GainMeg : public detail::CappedSubspace<GainMeg<Scalar>, Scalar, detail::Entropy,
                                              detail::Weighs::kept> {
 public:
  using Options = GainMegOptions;

  explicit GainMeg(Index dimension, Index rank, Options options = {})
      : GainMeg::CappedSubspace(detail::require_dense_dimension(dimension), rank, options.eta, 0,
                                false, options.seed) {}

 private:
  friend class detail::Saveable<GainMeg>;
  static constexpr std::string_view saved_name = "GainMeg";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
};

}  // namespace bandit_pca
