#include <bandit/rig.hpp>
#include <functional>
#include <support/catch.hpp>

namespace {

using support::Rig;

double mean_over_seeds(int seeds, const std::function<double(int)>& figure) {
  double total = 0;
  for (int seed = 0; seed < seeds; ++seed) total += figure(seed);
  return total / seeds;
}

/// The regret when round t's reading is `warp(t, reading)`.
double warped_regret(double noise, const std::function<double(int, double)>& warp) {
  return mean_over_seeds(12, [&](int seed) {
    Rig rig(16, noise, seed);
    bp::BanditPca<> learner(16, {.seed = seed});
    for (int t = 0; t < 5000; ++t) learner.update(warp(t, rig.read(learner.predict())));
    return rig.regret;
  });
}

}  // namespace

TEMPLATE_TEST_CASE("BanditPca's regret is under twice the least that Fisher information allows", "",
                   ALL_SCALARS) {
  const Index d = GENERATE(3, 16);
  const int horizon = 40'000;
  const double regret = mean_over_seeds(8, [&](int seed) {
    Rig<TestType> rig(d, 0.1, seed);
    bp::BanditPca<TestType> learner(d, {.seed = seed});
    rig.play(learner, horizon);
    return rig.regret;
  });
  CHECK(regret < 2 * std::sqrt(2.0 * horizon) * bp::real_parts<TestType> * (d - 1) * 0.1);
}

TEST_CASE("BanditPca shrugs off scales, offsets and wild readings") {
  const double noise = GENERATE(0.0, 0.1);
  CAPTURE(noise);
  const double allowed = 1.2 * warped_regret(noise, [](int, double x) { return x; });
  CHECK(warped_regret(noise, [](int, double x) { return x * 1e30; }) < allowed);
  CHECK(warped_regret(noise, [](int, double x) { return x * 1e-30; }) < allowed);
  CHECK(warped_regret(noise, [](int, double x) { return x + 1e6; }) < allowed);
  for (const int at : {0, 2, 3, 5, 30, 101, 1000}) {
    CAPTURE(at);
    const double wild = at % 2 == 0 ? 1e6 : -1e6;
    CHECK(warped_regret(noise, [&](int t, double x) { return t == at ? wild : x; }) < allowed);
    if (at < 30) continue;
    CHECK(warped_regret(noise, [&](int t, double x) { return t == at || t == at + 1 ? wild : x; }) <
          allowed);
  }
}

TEST_CASE("BanditPca starts to learn when a constant loss starts to vary") {
  const double level = GENERATE(0.0, -7.0);
  Rig rig(6, 0.01, 1);
  bp::BanditPca<> learner(6);
  for (int t = 0; t < 1'000'000; ++t) {
    learner.predict();
    learner.update(level);
  }
  CHECK(learner.best_loss().mean == level);
  CHECK(learner.weights().isConstant(1.0 / 6));
  rig.play(learner, 2000);
  CHECK(rig.error(learner.best()) < 0.01);
}

TEST_CASE("BanditPca finds a target that only a pair of weak directions can see") {
  bp::BanditPca<> learner(6);
  for (int t = 0; t < 30'000; ++t) learner.update(-2 * learner.predict()[3] * learner.predict()[5]);
  CHECK(2 * learner.best()[3] * learner.best()[5] > 0.99);
}

TEST_CASE("BanditPca recovers as fast from the twentieth switch as from the first") {
  Rig rig(8, 0.1, 3);
  bp::BanditPca<> learner(8);
  for (int change = 0; change < 20; ++change) {
    rig.play(learner, 20'000);
    rig.target = rig.orthogonal();
    rig.play(learner, 1500);
    CAPTURE(change);
    CHECK(rig.error(learner.best()) < 0.1);
  }
}

TEST_CASE("BanditPca follows a turning target, with a memory or without") {
  const auto mean_loss = [](std::optional<double> memory) {
    Rig rig(8, 0.05, 4);
    const Eigen::VectorXd from = rig.target;
    const Eigen::VectorXd to = rig.orthogonal();
    bp::BanditPca<> learner(8, {.memory = memory});
    for (int t = 0; t < 60'000; ++t) {
      rig.target = std::cos(t * 1e-4) * from + std::sin(t * 1e-4) * to;
      rig.play(learner, 1);
    }
    return rig.regret / 60'000;
  };
  CHECK(mean_loss(std::nullopt) < 0.03);
  CHECK(mean_loss(500) < 0.03);
  CHECK(mean_loss(1e9) > 0.06);
}

TEST_CASE("a good guess is kept, and a wrong one costs little") {
  const auto regret = [](int kind) {
    return mean_over_seeds(12, [&](int seed) {
      Rig rig(32, 0.02, seed);
      auto learner = kind == 0
                         ? bp::BanditPca<>(32, {.seed = seed})
                         : bp::BanditPca<>(bp::guess(kind > 0 ? rig.target : rig.orthogonal()),
                                           {.seed = seed});
      for (int t = 0; t < 2000; ++t) {
        rig.play(learner, 1);
        if (kind > 0 && t % 20 == 0) REQUIRE(rig.error(learner.best()) < 0.1);
      }
      return rig.regret;
    });
  };
  CHECK(regret(1) < 0.4 * regret(0));
  CHECK(regret(-1) < 1.25 * regret(0));
}

TEST_CASE("32 probes in flight, answered in random order, cost little") {
  const auto final_error = [](std::size_t flying) {
    return mean_over_seeds(16, [&](int seed) {
      Rig rig(32, 0.1, seed);
      bp::BanditPca<> learner(32, {.seed = seed});
      std::vector<bp::BanditPca<>::Probe> probes;
      for (int t = 0; t < 20'000; ++t) {
        while (probes.size() < flying) probes.push_back(learner.ask());
        std::swap(probes[rig.random.index(std::ssize(probes))], probes.back());
        learner.tell(probes.back().ticket, rig.read(probes.back().direction));
        probes.pop_back();
      }
      return rig.error(learner.best());
    });
  };
  CHECK(final_error(32) < 1.25 * final_error(1));
}

TEST_CASE("BanditPca converges with far more probes in flight than directions") {
  const auto [d, batch] = GENERATE(std::pair(4, 32), std::pair(8, 32), std::pair(16, 500));
  Rig rig(d, 0.1, 1);
  bp::BanditPca<> learner(d);
  std::vector<bp::BanditPca<>::Probe> probes(batch);
  while (learner.rounds() < 40'000) {
    for (auto& probe : probes) probe = learner.ask();
    for (const auto& probe : probes) learner.tell(probe.ticket, rig.read(probe.direction));
  }
  CHECK(rig.error(learner.best()) < 0.02);
  CHECK(rig.regret < 4000);
}

TEST_CASE("BanditPca outlasts glitches, and jumps of the zero or the gain") {
  const double usual = warped_regret(0.1, [](int, double x) { return x; });
  bp::Random random;
  CHECK(warped_regret(0.1, [&](int t, double x) {
          return t > 20 && random.uniform() < 0.01 ? 1e6 : x;
        }) < 1.5 * usual);
  CHECK(warped_regret(0.1, [](int t, double x) { return t == 1 || t == 2 ? 1e6 : x; }) <
        1.5 * usual);
  CHECK(warped_regret(0.1, [](int t, double x) { return t == 3 || t == 4 ? 1e6 : x; }) <
        1.5 * usual);
  CHECK(warped_regret(0.1, [](int t, double x) { return t < 5 ? x + 1e3 : x; }) < 1.5 * usual);
  CHECK(warped_regret(0.1, [](int t, double x) { return t / 20 == 50 ? 1e6 : x; }) < 2 * usual);
  CHECK(warped_regret(0.1, [](int t, double x) { return t > 1000 ? x + 1e3 : x; }) < 2 * usual);
  CHECK(warped_regret(0.1, [](int t, double x) { return t > 1000 ? x * 1e3 : x; }) < 2 * usual);
}

TEST_CASE("a loss that dies away leaves the basis orthonormal") {
  Rig rig(3, 0, 0);
  bp::BanditPca<> learner(3, {.memory = 1});
  rig.play(learner, 1000);
  for (int t = 0; t < 20'000; ++t) learner.update(0 * learner.predict()[0]);
  CHECK(learner.basis().isUnitary(1e-11));
}

TEST_CASE("best_loss covers the truth, with a standard error that is not idle") {
  const Index d = GENERATE(1, 8, 32);
  CHECK(bp::BanditPca<>(d).best_loss().standard_error == support::infinity);
  CHECK(mean_over_seeds(20, [&](int seed) {
          Rig rig(d, 0.1, seed);
          bp::BanditPca<> learner(d, {.seed = seed});
          rig.play(learner, 20'000);
          const auto [mean, standard_error] = learner.best_loss();
          REQUIRE(standard_error < 0.01);
          return std::abs(mean + 1 - rig.error(learner.best())) < 3 * standard_error ? 1 : 0;
        }) >= 0.9);
}
