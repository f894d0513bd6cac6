#pragma once

#include <bandit_pca/core/random.hpp>
#include <concepts>

namespace bandit_pca {

/// An environment's answer to one action. `Feedback` may be a reference to the environment's own
/// storage, valid until its next `respond`.
template <class Feedback>
struct Response {
  /// What the learner is told.
  Feedback feedback;
  /// What the action cost, free of measurement noise.
  double loss;
};

/// Something for a learner to play against. `respond(action)` plays a round and returns
/// `{feedback, loss}`; `best_loss()` is the total loss so far of the best fixed action.
template <class E, class Action = typename E::Action>
concept Environment = requires(E& environment, const Action& action) {
  environment.respond(action).feedback;
  { environment.respond(action).loss } -> std::convertible_to<double>;
  { environment.best_loss() } -> std::convertible_to<double>;
};

namespace detail {

/// Draws that are independent of a learner's even if both have the same seed.
inline Random environment_random(Seed seed) { return Random(seed, 1); }

}  // namespace detail
}  // namespace bandit_pca
