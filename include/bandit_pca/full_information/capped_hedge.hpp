#pragma once

#include <bandit_pca/core/measured_copy.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/sampling/systematic.hpp>
#include <bandit_pca/weights/largest.hpp>
#include <bandit_pca/weights/mirror_weights.hpp>
#include <utility>

namespace bandit_pca {

struct CappedHedgeOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  /// The part of the weight that is spread evenly after each round, to follow shifts. Needs `eta`.
  double share = 0;
  Seed seed = 0;
};

/// Picks m of d experts and pays the sum of their losses, in O(d) a round: wᵢ ∝ wᵢ·exp(−ηℓᵢ),
/// capped at 1/m (Warmuth and Kuzmin 2008).
///
/// For losses in [0, 1] the expected loss is at most (ηL* + m·ln(d/m))/(1 − e^−η).
template <RealScalar Real = double>
class CappedHedge : public detail::Saveable<CappedHedge<Real>> {
 public:
  using Scalar = Real;
  using Action = Vector<Index>;
  using Feedback = Vector<Real>;
  using Options = CappedHedgeOptions;

  explicit CappedHedge(Index dimension, Index set_size, Options options = {})
      : weights_(
            dimension,
            detail::require_count("set_size", set_size, 1, detail::require_dimension(dimension)),
            dimension, options.eta, options.share),
        random_(options.seed),
        losses_(dimension),
        action_(Action::Zero(set_size)) {}

  /// m sorted indices, with i among them with probability m·wᵢ.
  const Action& predict() {
    if (!std::exchange(pending_, true)) {
      detail::systematic_sample_into(weights_.probabilities(), 0, random_, action_);
    }
    return action_;
  }

  template <ExpressionOf<Real> Source>
  void update(const Source& losses) {
    const double size = detail::measured_vector("losses", losses, losses_);
    weights_.descend(losses_, size);
    pending_ = false;
    ++rounds_;
  }

  /// The m indices of most weight, sorted.
  [[nodiscard]] Action best() const {
    return detail::positions_of_largest(weights_.coordinates(), action_.size());
  }

  /// A distribution with no entry above 1/m.
  [[nodiscard]] Vector<Real> weights() const {
    return (weights_.probabilities() * (1.0 / action_.size())).template cast<Real>();
  }

  /// m·wᵀℓ.
  template <ExpressionOf<Real> Source>
  [[nodiscard]] double expected_loss(const Source& losses) const {
    Vector<double> values(dimension());
    detail::measured_vector("losses", losses, values);
    return weights_.probabilities().dot(values);
  }

  /// With a self-set rate, a bound on the expected regret so far.
  [[nodiscard]] std::optional<double> regret_bound() const { return weights_.regret_bound(); }
  [[nodiscard]] Index dimension() const { return losses_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  friend class detail::Saveable<CappedHedge>;
  friend class detail::Archive;
  static constexpr std::string_view saved_name = "CappedHedge";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension(), action_.size()}; }
  static Index least_saved(detail::Shape shape) { return shape.dimension; }
  static CappedHedge blank(detail::Shape shape) { return CappedHedge(shape.dimension, shape.rank); }

  void fields(detail::Archive& archive) {
    archive(weights_, random_, action_, pending_, rounds_);
    archive.require(weights_.size() == dimension() && detail::is_count(rounds_));
    archive.require(action_.minCoeff() >= 0 && action_.maxCoeff() < dimension());
  }

  detail::MirrorWeights<detail::Entropy> weights_;
  Random random_;
  Vector<double> losses_;
  Action action_;
  bool pending_ = false;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
