#pragma once

#include <bandit_pca/baselines/subspace_scatter.hpp>
#include <bandit_pca/core/random.hpp>
#include <utility>

namespace bandit_pca {

struct SubspaceLeaderOptions {
  bool center = false;
  /// Unused: the learner draws nothing.
  Seed seed = 0;
};

/// Follow the leader for subspaces: plays batch PCA of the samples so far. `update` takes O(d²);
/// `predict` and `best` take O(d³). Its regret can be linear in the number of rounds.
template <AnyScalar ScalarType = double>
class SubspaceLeader {
 public:
  using Scalar = ScalarType;
  using Action = Matrix<Scalar>;
  using Feedback = Vector<Scalar>;
  using Options = SubspaceLeaderOptions;

  explicit SubspaceLeader(Index dimension, Index rank, Options options = {})
      : scatter_(dimension, rank, options.center) {}

  const Action& predict() {
    if (!std::exchange(pending_, true)) action_ = scatter_.leading(scatter_.lower());
    return action_;
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    scatter_.add(sample);
    pending_ = false;
  }

  [[nodiscard]] Action best() const { return scatter_.leader(); }
  [[nodiscard]] bool centers() const { return scatter_.centers(); }
  [[nodiscard]] Index dimension() const { return scatter_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return scatter_.rounds(); }

 private:
  detail::SubspaceScatter<Scalar> scatter_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
