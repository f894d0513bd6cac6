#pragma once

#include <bandit_pca/full_information/capped_subspace.hpp>

namespace bandit_pca {

struct CappedGdOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  Seed seed = 0;
};

/// Online PCA by projected gradient descent: E[P] + ηxx*, with its eigenvalues shifted and clipped
/// to [0, 1] with trace k (Arora, Cotter and Srebro 2013; Nie, Kotłowski and Warmuth 2016).
///
/// For ‖x‖ ≤ 1 the expected regret is at most √(Tk(d − k)/d) at η = √(k(d − k)/(dT)).
template <AnyScalar Scalar = double>
class CappedGd : public detail::CappedSubspace<CappedGd<Scalar>, Scalar, detail::Euclidean,
                                               detail::Weighs::kept> {
 public:
  using Options = CappedGdOptions;

  explicit CappedGd(Index dimension, Index rank, Options options = {})
      : CappedGd::CappedSubspace(dimension, rank, options.eta, 0, false, options.seed) {}

 private:
  friend class detail::Saveable<CappedGd>;
  static constexpr std::string_view saved_name = "CappedGd";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
};

}  // namespace bandit_pca
