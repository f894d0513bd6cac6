#include <eigensolver/problem.hpp>
#include <numbers>

namespace support {

TEST_CASE("readings that are a frame late seldom pass for a response, and sound ones always do") {
  const Index d = GENERATE(2, 3, 6, 16);
  CAPTURE(d);
  const auto responding = [&](bool late) {
    int runs = 0;
    for (int seed = 0; seed < 40; ++seed) {
      Problem problem(spikes(d, {1}), 1, seed);
      auto solver = problem.solver(seed);
      for (double last = 0; solver.rounds() < 2000;) {
        const double loss = problem.read(solver.predict(), 0.03);
        solver.update(late ? std::exchange(last, loss) : loss);
      }
      runs += solver.health().responds ? 1 : 0;
    }
    return runs;
  };
  CHECK(responding(true) <= 1);
  CHECK(responding(false) == 40);
}

TEST_CASE("a sound rig responds about when best() is good, and also if no claim is possible") {
  int late = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Problem problem(spikes(16, {1}), 1, seed);
    auto solver = problem.solver(seed);
    while (problem.error(solver) > 0.005) problem.play(solver, 0.03, solver.rounds() + 1.0);
    late += solver.health().responds ? 0 : 1;

    bp::BanditEigensolver<> tied(bp::guess(problem.axes), 2, {.seed = seed});
    problem.play(tied, 0, 500);
    CHECK(tied.health().responds);
  }
  CHECK(late <= 6);
}

TEST_CASE("BanditEigensolver counts rare clicks over faint read noise in full", "[long]") {
  CHECK(quantile(0.9, 10, [](int seed) {
          Problem target(spikes(16, {0.01}), 1, seed);
          bp::BanditEigensolver<> solver(16, 1, {.seed = seed});
          while (solver.rounds() < 1'000'000) {
            const bool click = target.random.uniform() < -target.loss(solver.predict());
            solver.update(1e-6 * target.random.normal() - (click ? 1 : 0));
          }
          const bp::LossEstimate loss = solver.eigenvalues()[0];
          CHECK(std::abs(loss.mean + 0.01) < 4 * loss.standard_error);
          return target.error(solver);
        }) < 0.04);
}

TEST_CASE("BanditEigensolver converges whatever the detector", "[long]") {
  /// The loss for the powers p and q along two directions, in round t.
  using Loss = double (*)(double p, double q, double t, bp::Random& random);
  struct Case {
    const char* name;
    Index dimension;
    int rounds;
    double allowed;
    Loss loss;
  };
  // With noise of deviation 0.1 alone, the limit in 16 dimensions after 40,000 rounds is 5.6e-5.
  const auto cases = std::to_array<Case>({
      {"glitches", 16, 40'000, 1.2e-4,
       [](double p, double, double, bp::Random& r) {
         return 0.1 * r.normal() - p + (r.index(100) == 0 ? std::pow(1e6, r.uniform()) : 0);
       }},
      {"dropouts", 16, 40'000, 1.2e-4,
       [](double p, double, double, bp::Random& r) {
         return r.index(300) == 0 ? 0 : 0.1 * r.normal() - p - 100;
       }},
      {"runs of dropouts", 16, 40'000, 1.2e-4,
       [](double p, double, double t, bp::Random& r) {
         return std::fmod(t, 5000) > 4900 ? 0 : 0.1 * r.normal() - p - 100;
       }},
      {"the gain falls", 16, 40'000, 3e-4,
       [](double p, double, double t, bp::Random& r) {
         return (0.1 * r.normal() - p) * (t < 10'000 ? 1 : 1e-8);
       }},
      {"a blocked beam", 16, 22'000, 0.01,
       [](double p, double, double t, bp::Random& r) {
         return 0.1 * r.normal() - (t < 20'000 ? p : 0);
       }},
      {"a new target", 16, 40'000, 1e-3,
       [](double p, double q, double t, bp::Random& r) {
         return 0.1 * r.normal() - (t < 10'000 ? q : p);
       }},
      {"hum", 16, 40'000, 1e-3,
       [](double p, double, double t, bp::Random& r) {
         return 0.01 * r.normal() - p + 5 * std::cos(std::numbers::pi * t / 100);
       }},
      {"whole counts", 32, 20'000, 2e-3,
       [](double p, double, double, bp::Random&) { return -std::round(3 * p); }},
      {"clicks", 16, 300'000, 0.1,
       [](double p, double, double, bp::Random& r) { return r.uniform() < 0.01 * p ? -1.0 : 0; }},
      {"clicks with read noise", 16, 500'000, 0.3,
       [](double p, double, double,
          bp::Random& r) { return 0.01 * r.normal() - (r.uniform() < 0.01 * p ? 1 : 0); }},
      {"bursts", 8, 600'000, 0.1,
       [](double p, double q, double,
          bp::Random& r) { return r.uniform() < 0.003 ? -4 / 0.003 * p : -q; }},
  });
  for (const Case& each : cases) {
    INFO(each.name);
    CHECK(quantile(0.9, 10, [&](int seed) {
            Problem target(spikes(each.dimension, {1, 1e-12}), 1, seed);
            bp::BanditEigensolver<> solver(each.dimension, 1, {.seed = seed});
            for (int t = 0; t < each.rounds; ++t) {
              const Eigen::VectorXd& w = solver.predict();
              const double other = std::norm(target.axes.col(1).dot(w));
              solver.update(each.loss(-target.loss(w), other, t, target.random));
            }
            return target.error(solver);
          }) < each.allowed);
  }
}

}  // namespace support
