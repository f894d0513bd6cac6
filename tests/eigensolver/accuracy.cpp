// BanditEigensolver's answer beside the limit, where the losses spread widely.

#include <eigensolver/problem.hpp>
#include <fstream>
#include <support/saved.hpp>

using support::geometric;
using support::Problem;
using support::quantile;
using support::spike;

TEMPLATE_TEST_CASE("BanditEigensolver is near the limit on wide spectra", "", float,
                   ComplexDouble) {
  struct Case {
    Eigen::VectorXd losses;
    Index rank;
    double noise;
  };
  Eigen::VectorXd dominant = Eigen::VectorXd::Zero(16);
  dominant.head(2) << -1000, -1;
  for (const Case& each : {Case{geometric(16, 1000), 1, 0.5}, Case{geometric(12, 100), 3, 0.3},
                           Case{spike(24, 1000), 1, 0.06}, Case{dominant, 2, 0.1}}) {
    CAPTURE(each.losses.size(), each.rank);
    CHECK(quantile(0.8, 20, [&](int seed) {
            Problem<TestType> problem(each.losses, each.rank, seed);
            auto solver = problem.solver(seed);
            problem.play(solver, each.noise, problem.limit(each.noise) / 5e-4);
            return problem.error(solver) / 5e-4;
          }) < 3.5);
  }
}

TEST_CASE("BanditEigensolver takes out a few high losses where it cannot read the whole matrix") {
  constexpr Index d = 300;
  Eigen::VectorXd losses = spike(d, 1000);
  losses[d - 2] = GENERATE(1.0, 300.0);
  for (int seed = 0; seed < 3; ++seed) {
    Problem problem(losses, 1, seed);
    auto solver = problem.solver(seed);
    problem.play(solver, 0.005, 70 * d);
    CHECK(problem.error(solver) < 3 * problem.limit(0.005) / (70 * d));
    CHECK(solver.error() < 3 * problem.error(solver));
  }
}

TEST_CASE("BanditEigensolver learns from a few large batches, told in any order") {
  CHECK(quantile(0.9, 20, [](int seed) {
          Problem<ComplexDouble> problem(spike(16), 1, seed);
          auto solver = problem.solver(seed);
          for (int batch = 0; batch < 4; ++batch) {
            for (auto probes = solver.ask(1000); !probes.empty(); probes.pop_back()) {
              std::swap(probes.back(), probes[problem.random.index(std::ssize(probes))]);
              solver.tell(probes.back().ticket, problem.read(probes.back().direction, 0.05));
            }
          }
          return problem.error(solver) * 4000 / problem.limit(0.05);
        }) < 3);
}

TEST_CASE("on a wide spectrum, glitches and lost readings cost BanditEigensolver little") {
  const bool glitches = GENERATE(true, false);
  CHECK(quantile(0.8, 20, [&](int seed) {
          Problem problem(geometric(16, 100), 1, seed);
          auto solver = problem.solver(seed);
          while (solver.rounds() < 15'000) {
            const double loss = problem.read(solver.predict(), 0.2);
            const double chance = problem.random.uniform();
            if (!glitches && chance < 0.3) {
              solver.discard();
            } else {
              solver.update(loss + (glitches && chance < 0.01 ? std::pow(1e6, 100 * chance) : 0));
            }
          }
          return problem.error(solver) * 15'000 / problem.limit(0.2);
        }) < 4);
}

TEST_CASE("BanditEigensolver keeps an answer on a wide spectrum while the beam is blocked") {
  CHECK(quantile(0.9, 10, [](int seed) {
          Problem problem(geometric(12, 100), 1, seed);
          auto solver = problem.solver(seed);
          problem.play(solver, 0.2, 8000);
          double worst = 0;
          while (solver.rounds() < 16'000) {
            const double loss = problem.loss(solver.predict());
            solver.update((solver.rounds() < 11'000 ? 0 : loss) + 0.2 * problem.random.normal());
            worst = std::max(worst, problem.error(solver));
          }
          return worst;
        }) < 0.05);
}

TEST_CASE("single shots of a pure state are not taken for a stuck detector") {
  std::int64_t recalibrations = 0;
  for (int seed = 0; seed < 30; ++seed) {
    Problem<ComplexDouble> problem(spike(8), 1, seed);
    auto solver = problem.solver(seed);
    while (solver.rounds() < 12'000)
      solver.update(problem.random.uniform() < problem.loss(solver.predict()) ? 1 : 0);
    recalibrations += solver.health().recalibrations;
  }
  CHECK(recalibrations == 0);
}

TEST_CASE("BanditEigensolver's error keeps falling on samples with a heavy tail", "[long]") {
  bp::Random random(3);
  // Student's t with six degrees of freedom, whose tail is in no way elliptical.
  Eigen::MatrixXd samples = random.normal_matrix(16, 3000);
  for (double& value : samples.reshaped())
    value /= std::sqrt(random.normal_matrix(6, 1).squaredNorm() / 6);
  samples.row(0) *= 2;
  const Eigen::MatrixXd covariance = samples * samples.transpose();
  Eigen::VectorXd top = Eigen::VectorXd::Unit(16, 0);
  for (int step = 0; step < 200; ++step) top = (covariance * top).normalized();
  std::array<double, 2> products{};
  for (int seed = 0; seed < 4; ++seed) {
    bp::BanditEigensolver<> solver(16, 1, {.seed = seed});
    for (const int late : {0, 1}) {
      const double rounds = late == 1 ? 3e6 : 2e5;
      while (solver.rounds() < rounds)
        solver.update(-std::norm(solver.predict().dot(samples.col(random.index(3000)))));
      products[late] += rounds * (1 - std::norm(top.dot(solver.best())));
    }
  }
  CHECK(products[1] < 2 * products[0]);
}

TEST_CASE("BanditEigensolver resumes bit for bit in every stage, and goes on if rebuilt") {
  const Index d = GENERATE(12, 140);
  Problem problem(spike(d, 1000), 1, 0);
  auto solver = problem.solver(0);
  for (Index stage = 0; stage < 12; ++stage) {
    problem.play(solver, 0.01, 3 * d * stage + 5);
    const auto open = solver.ask();
    auto resumed = support::loaded<decltype(solver)>(support::saved(solver));
    auto rebuilt = support::rebuilt(solver);
    CHECK(rebuilt.best() == solver.best());
    for (auto* each : {&solver, &resumed, &rebuilt})
      each->tell(open.ticket, problem.loss(open.direction));
    for (Index t = 0; t < 2 * d; ++t) {
      REQUIRE(resumed.predict() == solver.predict());
      const double loss = problem.read(solver.predict(), 0.01);
      solver.update(loss);
      resumed.update(loss);
    }
    CHECK(resumed.error() == solver.error());
    problem.play(rebuilt, 0.01, 100 * d);
    CHECK(problem.error(rebuilt) < 0.01);
  }
}

TEST_CASE("a state that had claimed a wrong answer withdraws it, and finds the right one") {
  // Learned version 1, on the diagonal matrix of these losses. It claimed 1e-3.
  const Eigen::VectorXd losses = geometric(12, 1000);
  std::ifstream file(SOURCE_DIR "/tests/eigensolver/wrong-claim.state", std::ios::binary);
  auto solver = bp::BanditEigensolver<>::load(file);
  REQUIRE(std::norm(solver.best()[0]) < 0.9);
  const std::int64_t most = solver.rounds() + 500;
  while (solver.error() > 1e-3 && solver.rounds() < most)
    solver.update(losses.dot(solver.predict().cwiseAbs2()));
  CHECK(solver.error() <= 1e-3);
  CHECK(std::norm(solver.best()[0]) > 0.999);
}
