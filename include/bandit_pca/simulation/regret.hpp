#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/simulation/environment.hpp>
#include <cstdint>
#include <utility>

namespace bandit_pca {

/// The regret loop, for any learner and environment. It refers to both, and can be run in stages.
/// The environment must be new, as its `best_loss()` counts every round that it has played.
template <Learner L, Environment<typename L::Action> E>
class Simulation {
 public:
  using Answer = decltype(std::declval<E&>().respond(std::declval<const typename L::Action&>()));

  Simulation(L& learner, E& environment) : learner_(&learner), environment_(&environment) {
    if constexpr (requires { environment.default_center(learner.centers()); }) {
      environment.default_center(learner.centers());
    }
  }

  /// Plays `rounds` more rounds, showing each response to `observe` before the learner is told.
  template <std::invocable<const Answer&> Observer>
  void run(std::int64_t rounds, Observer observe) {
    if (rounds < 0) detail::fail("rounds must be >= 0, but is ", rounds);
    for (std::int64_t t = 0; t < rounds; ++t) {
      const Answer response = environment_->respond(learner_->predict());
      observe(response);
      learner_->update(response.feedback);
      total_loss_ += response.loss;
    }
  }

  void run(std::int64_t rounds) {
    run(rounds, [](const Answer&) {});
  }

  [[nodiscard]] double total_loss() const { return total_loss_; }

  /// The total loss so far, less that of the best fixed action in hindsight.
  [[nodiscard]] double regret() const { return total_loss_ - environment_->best_loss(); }

 private:
  L* learner_;
  E* environment_;
  double total_loss_ = 0;
};

/// Plays `rounds` rounds against a new environment and returns the regret.
template <Learner L, Environment<typename L::Action> E>
double regret(L& learner, E& environment, std::int64_t rounds) {
  Simulation simulation(learner, environment);
  simulation.run(rounds);
  return simulation.regret();
}

}  // namespace bandit_pca
