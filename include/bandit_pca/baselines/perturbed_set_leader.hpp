#pragma once

#include <bandit_pca/baselines/set_losses.hpp>
#include <bandit_pca/core/random.hpp>
#include <cmath>

namespace bandit_pca {

struct PerturbedSetLeaderOptions {
  /// The noise has mean 1/η. Left out, η = √((1 + ln(d/m)) / Σ(max ℓ − min ℓ)²) over the rounds so
  /// far.
  std::optional<double> eta = std::nullopt;
  Seed seed = 0;
};

/// Follow the perturbed leader for sets: each round, takes fresh exponential noise from each total
/// loss, and plays the m least.
///
/// With a fixed η and losses in [0, 1], the expected regret is at most m(1 + ln(d/m))/η + ηmT.
template <RealScalar Real = double>
class PerturbedSetLeader {
 public:
  using Scalar = Real;
  using Action = Vector<Index>;
  using Feedback = Vector<Real>;
  using Options = PerturbedSetLeaderOptions;

  explicit PerturbedSetLeader(Index dimension, Index set_size, Options options = {})
      : eta_(detail::require_baseline_rate(options.eta)),
        losses_(dimension, set_size),
        random_(options.seed),
        scores_(dimension),
        action_(set_size) {}

  const Action& predict() {
    if (std::exchange(pending_, true)) return action_;
    for (double& score : scores_) score = 1 - random_.uniform();
    scores_ = losses_.totals() + noise() * scores_.array().log().matrix();
    detail::select_largest(-scores_, action_.size(), action_);
    return action_;
  }

  template <ExpressionOf<Real> Source>
  void update(const Source& losses) {
    losses_.add(losses);
    pending_ = false;
  }

  /// The leader, unperturbed.
  [[nodiscard]] Action best() const { return losses_.leader(); }
  [[nodiscard]] Index dimension() const { return losses_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return losses_.rounds(); }

 private:
  [[nodiscard]] double noise() const {
    if (eta_) return 1 / *eta_;
    const double choices = static_cast<double>(dimension()) / static_cast<double>(action_.size());
    return std::sqrt(losses_.squared_ranges() / (1 + std::log(choices)));
  }

  std::optional<double> eta_;
  detail::SetLosses<Real> losses_;
  Random random_;
  Vector<double> scores_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
