#pragma once

#include <bandit_pca/baselines/set_losses.hpp>
#include <bandit_pca/core/random.hpp>

namespace bandit_pca {

struct SetLeaderOptions {
  /// Unused: the learner draws nothing.
  Seed seed = 0;
};

/// Follow the leader for sets: plays the m indices with the least total loss. Its regret can be
/// linear in the number of rounds.
template <RealScalar Real = double>
class SetLeader {
 public:
  using Scalar = Real;
  using Action = Vector<Index>;
  using Feedback = Vector<Real>;
  using Options = SetLeaderOptions;

  explicit SetLeader(Index dimension, Index set_size, Options /*options*/ = {})
      : losses_(dimension, set_size), action_(set_size) {}

  const Action& predict() {
    if (!std::exchange(pending_, true)) {
      detail::select_largest(-losses_.totals(), action_.size(), action_);
    }
    return action_;
  }

  template <ExpressionOf<Real> Source>
  void update(const Source& losses) {
    losses_.add(losses);
    pending_ = false;
  }

  [[nodiscard]] Action best() const { return losses_.leader(); }
  [[nodiscard]] Index dimension() const { return losses_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return losses_.rounds(); }

 private:
  detail::SetLosses<Real> losses_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
