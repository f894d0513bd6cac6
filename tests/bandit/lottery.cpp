// A quick part of `./dev arena faults`: its shorter runs.

#include <arena/faults/eigensolver_trial.hpp>
#include <arena/faults/pca_trial.hpp>
#include <support/catch.hpp>

namespace {

template <std::invocable<int> Draw>
void check_lottery(Draw draw, int most_failed, int most_slow) {
  using namespace arena::faults;
  int failed = 0;
  int slow = 0;
  for (int seed = 0, runs = 0; runs < 500; ++seed) {
    const auto trial = draw(seed);
    if (trial.scale.rounds > 10'000) continue;
    ++runs;
    const Outcome outcome = judge(trial, draw_names(kind_names(false), 1, seed), seed);
    failed += outcome.failed() ? 1 : 0;
    slow += outcome.slow() ? 1 : 0;
  }
  CHECK(failed <= most_failed);
  CHECK(slow <= most_slow);
}

}  // namespace

TEST_CASE("BanditPca seldom fails under a fault drawn by lot") {
  check_lottery(arena::faults::pca_trial, 4, 8);
}

TEST_CASE("BanditEigensolver seldom fails under a fault drawn by lot") {
  check_lottery(arena::faults::eigensolver_trial, 5, 10);
}

TEST_CASE("BanditEigensolver keeps its answer while the detector is stuck, and says so") {
  using namespace arena::faults;
  int lost = 0;
  for (int seed = 0; seed < 40; ++seed) {
    VectorRig rig(seed);
    bp::BanditEigensolver<ComplexDouble> solver(rig.dimension(), 1, {.seed = seed});
    double reading = 0;
    while (solver.error() > 0.01) solver.update(reading = -rig.read(solver.predict()));
    CHECK(solver.health().responds);
    for (auto left = solver.rounds(); left > 0; --left) {
      (void)solver.predict();
      solver.update(reading);
    }
    CHECK(solver.health().skipped > 0);
    CHECK(solver.error() > 0.01);
    lost += rig.error_of(solver.best()) > 0.1 ? 1 : 0;
  }
  CHECK(lost <= 1);
}
