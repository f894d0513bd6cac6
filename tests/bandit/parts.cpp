#include <bandit_pca/bandit/pca/forgetting.hpp>
#include <bandit_pca/bandit/pca/incumbent.hpp>
#include <bandit_pca/bandit/pca/probe_noise.hpp>
#include <bandit_pca/bandit/pca/rate.hpp>
#include <bandit_pca/bandit/pca/retest.hpp>
#include <bandit_pca/bandit/pca/rival_search.hpp>
#include <bandit_pca/bandit/pca/warm_up.hpp>
#include <support/catch.hpp>

namespace {

using Kind = bp::detail::HubProbe::Kind;
const bp::detail::HubProbe hub_alone{.pair = {0, 0, {}}};
const bp::detail::HubProbe hub_tilted{.pair = {0, 1, {}}, .tilt = 0.01};
const bp::detail::HubProbe scouting{.pair = {1, 2, {}}, .tilt = 0.5, .kind = Kind::scout};

}  // namespace

TEST_CASE("the warm-up takes medians, and keeps a guess only if it is better") {
  const auto verdict = [](double strength, double on_guess) {
    bp::detail::WarmUp warm_up(strength);
    bp::Random random;
    for (int t = 0; !warm_up.done(); ++t) {
      const auto probe = strength > 0 ? warm_up.draw(0, 5, random) : hub_alone;
      warm_up.add(probe, t == 0 ? -1e6 : probe.pair.i == 0 ? on_guess : 0, 0);
    }
    return warm_up.verdict(5);
  };
  CHECK(verdict(0, 4).others == 4);
  CHECK(verdict(50, -1).hub == -1);
  CHECK(verdict(50, -1).others == 0);
  CHECK(verdict(50, -1).evidence == 50);
  CHECK(verdict(50, 1).evidence == 0);
}

TEST_CASE("the hub's prediction is steady under noise, and quick under a wandering zero") {
  const auto mean_square = [](double wander) {
    bp::detail::Diagonal diagonal(1);
    diagonal.tune(1, 0);
    bp::Random random;
    double total = 0;
    for (int t = 0; t < 20'000; ++t) {
      const double residual =
          random.normal() + wander * std::sin(t / 20.0) - diagonal.predict(hub_alone);
      diagonal.learn_from_hub(hub_alone, residual);
      total += residual * residual;
    }
    return total / 20'000;
  };
  // A fixed gain of 0.1 gives 1.05 and 3.6.
  CHECK(mean_square(0) < 1.04);
  CHECK(mean_square(5) < 1.6);
}

TEST_CASE("the rate follows the noise and the root of the evidence") {
  const auto temperature = [](double rounds, double deviation, double gap) {
    bp::detail::Rate<double> rate(8);
    rate.count(rounds);
    rate.set(deviation, gap);
    CHECK(rate.clip(-1e300, 1) < 0);
    CHECK(rate.clip(1e300, 1) < 2 * rate.temperature());
    return rate.temperature();
  };
  CHECK(std::abs(temperature(4e6, 3, 1) / temperature(1e6, 1, 1) - 6) < 0.01);
  CHECK(temperature(1e6, 0, 2) == 2 * temperature(1e6, 0, 1));
}

TEST_CASE("the drift watch forgets for a hub that is pulled, and seldom for one that wanders") {
  const auto stretches_that_forget = [](double pull) {
    const Index d = 30;
    bp::Random random(1);
    Eigen::VectorXd hub = Eigen::VectorXd::Unit(d, 0);
    bp::detail::DriftWatch<double> watch(d);
    watch.begin(hub.data());
    int count = 0;
    for (int stretch = 0; stretch < 100; ++stretch) {
      for (int t = 0; t < 300; ++t) {
        const Index j = 1 + t % (d - 1);
        const double step = 1e-5 * (random.normal() + pull);
        hub[j] += step;
        watch.step(step * step);
      }
      count += watch.factor(hub.data(), 300, 0, 1) < 0.7 ? 1 : 0;
    }
    return count;
  };
  CHECK(stretches_that_forget(0) < 20);
  CHECK(stretches_that_forget(0.4) > 90);
}

TEST_CASE("the restart watch grows patient after false alarms, and not after true ones") {
  const Index d = 10;
  const auto last_delay = [&](bool hub_moves) {
    bp::detail::RestartWatch watch(d);
    bp::Random random;
    const auto alarm = [&](double loss) {
      watch.add(loss + 0.1 * random.normal());
      return watch.factor({.rounds = 1, .evidence = 1e6, .gap = 1, .variance = 0.01, .rival = 0},
                          [&] { return hub_moves; }) < 1;
    };
    int delay = 0;
    for (int change = 1; change <= 4; ++change) {
      int alarms = 0;
      for (int t = 0; t < 50'000; ++t) alarms += alarm(-1) ? 1 : 0;
      REQUIRE(alarms == 0);
      for (delay = 0; delay < 20'000 && !alarm(0);) ++delay;
    }
    return delay;
  };
  CHECK(last_delay(true) < 450);
  CHECK(last_delay(false) > 3000);
  CHECK(last_delay(false) < 4000);
}

TEST_CASE("the diagonal is found from mixed probes, and rotates with the columns") {
  const Eigen::Vector3d truth(-1, 0.5, 2);
  bp::detail::Diagonal diagonal(3);
  const bp::detail::HubProbe weak_alone{.pair = {1, 1, {}}, .kind = Kind::scout};
  const auto residual = [&](const bp::detail::HubProbe& probe) {
    return std::lerp(truth[probe.pair.i], truth[probe.pair.j], probe.tilt) -
           diagonal.predict(probe);
  };
  for (int t = 0; t < 500; ++t) {
    diagonal.learn_from_hub(hub_tilted, residual(hub_tilted));
    for (const auto& probe : {scouting, weak_alone})
      diagonal.learn_from_scout(probe, residual(probe), 0);
  }
  diagonal.rotate({0, 2, {}}, 1.0 / 3);
  for (Index i = 0; i < 3; ++i) CHECK(std::abs(diagonal.loss(i) - 0.5 * i) < 1e-6);
}

TEST_CASE("weak directions follow a wandering zero, and not a fading signal") {
  const auto error_of_weak = [](double common) {
    bp::detail::Diagonal diagonal(3);
    diagonal.tune(0.1, 0);
    double worst = 0;
    for (int t = 0; t < 4000; ++t) {
      const double wave = std::sin(t / 50.0);
      diagonal.learn_from_hub(hub_alone, wave - 2 - diagonal.predict(hub_alone));
      const double residual = common * wave - diagonal.predict(scouting);
      if (t % 20 == 0) diagonal.learn_from_scout(scouting, residual, 0);
      if (t > 3000) worst = std::max(worst, std::abs(residual));
    }
    return worst;
  };
  CHECK(error_of_weak(1) < 0.1);
  CHECK(error_of_weak(0) < 0.1);
}

TEST_CASE("probes go wide only where that buys more information for its regret") {
  bp::Random random;
  const auto wide_tilt = [&](double hub, double weak) {
    return bp::detail::ProbeNoise(hub, hub, weak, 20).wide_tilt(1, random);
  };
  CHECK(wide_tilt(1, 1) == 0);
  CHECK(wide_tilt(0.1, 0) == 0);
  const double tilt = wide_tilt(1, 0.3);
  const auto worth = [](double e) { return (1 - e) / std::pow(1 - e + 0.3 * e, 2); };
  CHECK(worth(tilt) > worth(tilt - 0.01));
  CHECK(worth(tilt) > worth(tilt + 0.01));
}

TEST_CASE("a retest passes only if the direction repeats and the hub does not") {
  const int lost = GENERATE(0, 2, 9);
  const auto passes = [&](double hub_loss, double weak_loss) {
    bp::detail::Retest retest;
    retest.start(hub_tilted, -1, 0, 100);
    CHECK_FALSE(retest.ready(101));
    bool passed = false;
    for (int round = 100; retest.due(round); ++round) {
      const auto probe = retest.draw(round);
      if (round >= 100 + lost)
        passed = retest.add(probe, probe.pair.i == 0 ? hub_loss : weak_loss) ==
                 bp::detail::Retest::Outcome::passed;
    }
    return passed;
  };
  CHECK(passes(0, -2));
  CHECK_FALSE(passes(0, 0));
  CHECK_FALSE(passes(-2, -2));
}

TEST_CASE("the incumbent holds against an equal hub, and yields to a better one") {
  const auto readings_held = [](double excess) {
    bp::Random random;
    bp::detail::Incumbent<double> incumbent(2);
    incumbent.hold(Eigen::Vector2d(1, 0).data(), 0.01, 100);
    int count = 0;
    for (; incumbent.holds() && count < 100'000; ++count) {
      incumbent.hub_read(random.normal());
      REQUIRE_FALSE(incumbent.add(excess + random.normal(), 1));
    }
    return count;
  };
  CHECK(readings_held(0) == 100'000);
  CHECK(readings_held(1) < 200);
}
