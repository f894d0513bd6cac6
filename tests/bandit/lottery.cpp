// A quick part of `./dev arena faults`: its shorter runs.

#include <arena/faults/pca_trial.hpp>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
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
