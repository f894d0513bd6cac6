// A quick part of `./dev arena faults`: its shorter runs.

#include <arena/faults/pca_trial.hpp>
#include <support/catch.hpp>

TEST_CASE("BanditPca seldom fails under a fault drawn by lot") {
  using namespace arena::faults;
  int failed = 0;
  int slow = 0;
  for (int seed = 0, runs = 0; runs < 500; ++seed) {
    const auto trial = pca_trial(seed);
    if (trial.scale.rounds > 10'000) continue;
    ++runs;
    const Outcome outcome = judge(trial, draw_names(kind_names(false), 1, seed), seed);
    failed += outcome.failed() ? 1 : 0;
    slow += outcome.slow() ? 1 : 0;
  }
  CHECK(failed <= 4);
  CHECK(slow <= 8);
}
