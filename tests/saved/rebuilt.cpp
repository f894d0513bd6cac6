#include <builds/learners.hpp>
#include <support/catch.hpp>

namespace {

template <bp::Learner L>
void play_randomly(L& learner, int rounds) {
  bp::Random random(rounds, 2);
  for (int t = 0; t < rounds; ++t)
    learners::play(learner, random.unit_vector<double>(learner.dimension()));
}

/// The rebuilt learner has the same distribution, and keeps it through further rounds.
template <bp::Learner L, std::invocable<const L&> Distribution>
void check_rebuilt(L learner, Distribution distribution, int further_rounds = 100) {
  play_randomly(learner, 300);
  REQUIRE(support::integer_at(support::saved(learner), support::working_words_at) > 0);
  (void)learner.predict();
  L rebuilt = support::rebuilt(learner);
  for (const int rounds : {0, further_rounds}) {
    play_randomly(learner, rounds);
    play_randomly(rebuilt, rounds);
    CHECK((distribution(rebuilt) - distribution(learner)).norm() < 1e-8);
  }
}

}  // namespace

TEST_CASE("what a learner has learned determines its distribution") {
  const auto weights = [](const auto& learner) { return learner.weights(); };
  const auto density = [](const auto& learner) { return learner.density(); };
  const auto projector = [](const auto& learner) { return learner.mean_projector(); };
  // A rebuilt table of slots gives other draws, so only the open round is the same.
  check_rebuilt(bp::LogDetOmd<>(9, {.eta = 0.05}), density, 1);
  check_rebuilt(bp::LogDetOmd<double, bp::DenseSampler>(9, {.eta = 0.05}), density, 1);
  for (const std::optional<double> eta : {std::optional<double>(), {0.3}, {30.0}}) {
    CAPTURE(eta.value_or(0));
    const double share = eta == 0.3 ? 0.01 : 0;
    check_rebuilt(bp::SimplexEg<>(9, {.eta = eta}), weights, 1);
    check_rebuilt(bp::MatrixHedge<>(9, {.eta = eta, .share = share}), density);
    for (const Index k : {1, 3, 9}) {
      check_rebuilt(bp::CappedHedge<>(9, k, {.eta = eta, .share = share}), weights);
      check_rebuilt(bp::CappedMeg<>(9, k, {.eta = eta, .share = share, .center = true}), projector);
      check_rebuilt(bp::GainMeg<>(9, k, {.eta = eta}), projector);
      check_rebuilt(bp::CappedGd<>(9, k, {.eta = eta}), projector);
    }
  }
}
