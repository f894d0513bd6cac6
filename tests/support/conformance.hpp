#pragma once

#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/random.hpp>
#include <sstream>
#include <support/catch.hpp>
#include <support/dense.hpp>
#include <support/saved.hpp>

/// The one suite that every learner passes, under random sizes, options, scales and call orders.
namespace support {

/// Tells the suite how to build and feed one learner, and what must hold of it.
template <class S, class L = typename S::Learner>
concept Subject = bp::Learner<L> && std::copyable<L> &&
    requires(L& learner, bp::Random& random, Index d, double scale) {
  /// A learner of dimension d, with its other sizes, options and seed drawn from `random`.
  { S::make(d, random) } -> std::same_as<L>;
  /// One `update` with good feedback of about this scale.
  S::feed(learner, random, scale);
  /// One `update` with feedback that must be refused.
  S::feed_bad(learner, random);
  /// Checks that an action, from `predict` or `best`, is feasible.
  S::check_action(std::as_const(learner), learner.best());
  /// Checks the learner's own invariants, such as that its weights are a distribution.
  S::check_state(std::as_const(learner));
};

template <class L>
concept Bandit = bp::Learner<L> && std::floating_point<typename L::Feedback>;

inline void check_distribution(const Eigen::VectorXd& weights, double tolerance) {
  REQUIRE(weights.minCoeff() >= 0);
  REQUIRE(std::abs(weights.sum() - 1) <= tolerance);
}

/// What learners call the arguments of `update`.
inline constexpr std::string_view feedback_names = "loss|losses|sample|covariance|gains|rank_one";

/// Does something to `learner` that must leave no trace in its run.
template <Subject S>
void disturb(typename S::Learner& learner, bool pending, bp::Random& random) {
  using L = typename S::Learner;
  switch (random.index(6)) {
    case 0:
      if (Bandit<L> && !pending) {
        REQUIRE(refuses<std::logic_error>("update", [&] { S::feed(learner, random, 1); }));
      } else {
        REQUIRE(refuses(feedback_names, [&] { S::feed_bad(learner, random); }));
      }
      break;
    case 1: {
      L copy = learner;
      learner = std::move(copy);
      break;
    }
    case 2:
      if constexpr (Saves<L>) learner = loaded<L>(saved(learner));
      break;
    case 3:
      S::check_action(learner, learner.best());
      S::check_state(learner);
      break;
    default:
      if (pending) (void)learner.predict();
  }
}

/// A run that is inspected, copied, saved, loaded and given bad input equals one that is not.
template <Subject S>
void check_run(int seed, int rounds) {
  using L = typename S::Learner;
  bp::Random random(seed, 2);
  const Index d = seed < 3 ? seed + 1 : 1 + random.index(12);
  const double decades = std::same_as<bp::RealOf<typename L::Scalar>, float> ? 12 : 30;
  const double scale = seed % 2 == 0 ? 1 : std::pow(10, decades * (2 * random.uniform() - 1));
  CAPTURE(seed, d, scale);
  bp::Random same = random;
  L calm = S::make(d, same);
  L busy = S::make(d, random);
  REQUIRE(busy.dimension() == d);
  S::check_action(busy, busy.best());

  for (int t = 0; t < rounds; ++t) {
    CAPTURE(t);
    REQUIRE(busy.rounds() == t);
    disturb<S>(busy, false, random);
    const typename L::Action* action = nullptr;
    if (Bandit<L> || random.index(4) > 0) {
      action = &calm.predict();
      S::check_action(calm, *action);
      REQUIRE((busy.predict() == *action));
      disturb<S>(busy, true, random);
      REQUIRE((busy.predict() == *action));
    }
    const auto played = action ? *action : typename L::Action();
    same = random;
    S::feed(calm, same, scale);
    S::feed(busy, random, scale);
    if (action) REQUIRE((*action == played));
  }
  REQUIRE((busy.best() == calm.best()));
  S::check_state(busy);
  if constexpr (Saves<L>) REQUIRE((saved(busy) == saved(calm)));
}

/// States follow each other in a stream, and one that is cut or changed anywhere is refused.
/// One whose working state must be rebuilt keeps its open round, and runs on.
template <Subject S>
void check_saved_state() {
  using L = typename S::Learner;
  bp::Random random(0, 2);
  L learner = S::make(3, random);
  const std::string fresh = saved(learner);
  for (int t = 0; t < 20; ++t) {
    (void)learner.predict();
    S::feed(learner, random, 1);
  }
  (void)learner.predict();
  const std::string bytes = saved(learner);

  std::istringstream both(bytes + fresh);
  REQUIRE((saved(L::load(both)) == bytes));
  REQUIRE((saved(L::load(both)) == fresh));

  const auto refused = [](const std::string& damaged) {
    return refuses<std::runtime_error>("load", [&] { (void)loaded<L>(damaged); });
  };
  std::size_t refusals = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ (1 + random.index(255)));
    refusals += (refused(changed) ? 1 : 0) + (refused(bytes.substr(0, at)) ? 1 : 0);
  }
  REQUIRE(refusals == 2 * bytes.size());

  L other_release = rebuilt(learner);
  REQUIRE(other_release.rounds() == learner.rounds());
  if constexpr (requires { S::plays_its_weights; }) {
    // No draw is pending, and the weights are rebuilt up to rounding.
    REQUIRE((other_release.predict() - learner.predict()).norm() <= tolerance<typename L::Scalar>);
  } else {
    REQUIRE((other_release.predict() == learner.predict()));
  }
  for (int t = 0; t < 20; ++t) {
    S::check_state(other_release);
    S::check_action(other_release, other_release.predict());
    S::feed(other_release, random, 1);
  }

  std::ostream broken(nullptr);
  REQUIRE(refuses<std::runtime_error>("save", [&] { learner.save(broken); }));
}

template <Subject S>
void check_conformance() {
  using L = typename S::Learner;
  for (int seed = 0; seed < 16; ++seed) check_run<S>(seed, 150);
  for (const Index d : {Index{0}, Index{-1}, Index{1} << 40}) {
    bp::Random random;
    REQUIRE(refuses("dimension", [&] { (void)S::make(d, random); }));
  }
  if constexpr (Saves<L>) check_saved_state<S>();
}

/// Most of a `Subject` for a learner that plays unit vectors and is told a number.
template <Bandit L>
struct BanditSubject {
  using Learner = L;
  static constexpr double allowed = tolerance<typename L::Scalar>;

  static void feed(L& learner, bp::Random& random, double scale) {
    learner.update(scale * random.normal());
  }

  static void feed_bad(L& learner, bp::Random& random) {
    learner.update(std::array{nan, infinity, -infinity}[random.index(3)]);
  }

  static void check_action(const L& learner, const typename L::Action& action) {
    REQUIRE(action.size() == learner.dimension());
    REQUIRE(std::abs(action.norm() - 1) <= allowed);
  }

  static void check_state(const L& learner) {
    if constexpr (requires { learner.density(); }) {
      const Dense basis = dense(learner.basis());
      const Eigen::VectorXd weights = learner.weights().template cast<double>();
      REQUIRE(orthonormality_error(basis) <= allowed);
      check_distribution(weights, allowed);
      check_distribution(learner.probabilities().template cast<double>(), allowed);
      REQUIRE(distance(dense(learner.density()), compose(basis, weights)) <= allowed);
    }
  }
};

}  // namespace support
