#include <bandit_pca/bandit/parts/drift_watch.hpp>
#include <bandit_pca/bandit/parts/events.hpp>
#include <bandit_pca/bandit/parts/opening.hpp>
#include <bandit_pca/bandit/parts/predictions.hpp>
#include <bandit_pca/bandit/parts/rate.hpp>
#include <bandit_pca/bandit/parts/restart_watch.hpp>
#include <bandit_pca/bandit/parts/screen.hpp>
#include <support/catch.hpp>

namespace {

const bp::detail::HubProbe hub_alone{.pair = {0, 0, {}}, .from_hub = true, .near_hub = true};
const bp::detail::HubProbe hub_tilted{
    .pair = {0, 1, {}}, .tilt = 0.01, .from_hub = true, .near_hub = true};
const bp::detail::HubProbe scouting{.pair = {1, 2, {}}, .tilt = 0.5};

bp::detail::NoiseLevels noise_levels(double hub, double weak) {
  bp::detail::NoiseLevels noise;
  for (int k = 0; k < 20; ++k) {
    noise.add(hub_tilted, hub);
    noise.add(scouting, weak);
  }
  noise.fold(8, 100, 1, 1);
  return noise;
}

}  // namespace

TEST_CASE("a running mean is the plain mean until its window is full, and then forgets") {
  bp::detail::RunningMean mean;
  for (const double value : {1, 2, 6}) mean.add(value);
  mean.close_batch(10);
  mean.add(7);
  CHECK(mean.batch_excess(1) == 3);
  mean.close_batch(10);
  CHECK(mean.mean() == 4);
  mean.add(10);
  mean.close_batch(1);
  CHECK(mean.mean() == 7);
}

TEST_CASE("the screen believes a wild reading only if another vouches for it") {
  bp::detail::Screen screen(4, {0, 1});
  CHECK(screen.admits(2, 1));
  CHECK(screen.width() == 2);
  CHECK_FALSE(screen.admits(1e6, 2));
  CHECK_FALSE(screen.admits(1e6, 100));
  CHECK(screen.width() == 2);
  CHECK_FALSE(screen.admits(5, 110));
  CHECK(screen.width() == 5);
  CHECK_FALSE(screen.admits(1e6, 300));
  CHECK_FALSE(screen.admits(1e6, 301));
  CHECK(screen.width() == 15);
  CHECK_FALSE(screen.admits(1e6, 303));
  CHECK(screen.width() == 15);
  screen.review(Eigen::Vector2d(1, 1.25), 1000);
  CHECK(screen.admits(1.5, 1001));
  screen.review(Eigen::Vector2d(1, 1.25), 2000);
  CHECK(screen.width() == 0.5);
  for (int k = 1; k <= 5; ++k) {
    screen.admits(1e6, 3000 + k);
    CHECK(screen.left_behind() == (k == 5));
  }

  bp::detail::Screen flat(4, {3, 3});
  CHECK_FALSE(flat.admits(1e6, 1));
  CHECK(flat.width() == 0);
  flat.admits(2, 1'000'000);
  CHECK(flat.width() == 1);
}

TEST_CASE("events are changes of the reading") {
  const auto spacing = [](int run) {
    bp::detail::Events events;
    for (int t = 0; t < 20'000; ++t) {
      events.add(1 + t / run % 2);
      if (t % 10 == 0) events.fold();
    }
    return events.spacing();
  };
  CHECK(spacing(1) == 1);
  CHECK(std::abs(spacing(100) - 100) < 5);
}

TEST_CASE("the opening takes medians, and keeps a guess only if it is better") {
  const auto verdict = [](double strength, double on_guess) {
    bp::detail::Opening opening(strength);
    bp::Random random;
    for (int t = 0; !opening.done(); ++t) {
      const auto probe = strength > 0 ? opening.draw(5, random) : hub_alone;
      opening.add(probe, t == 0 ? -1e6 : probe.pair.i == 0 ? on_guess : 0);
    }
    return opening.verdict(5);
  };
  CHECK(verdict(0, 4).others == 4);
  CHECK(verdict(50, -1).first == -1);
  CHECK(verdict(50, -1).others == 0);
  CHECK(verdict(50, -1).evidence == 50);
  CHECK(verdict(50, 1).evidence == 0);
}

TEST_CASE("predictions find the diagonal from mixed probes, and rotate with the columns") {
  const Eigen::Vector3d diagonal(-1, 0.5, 2);
  bp::detail::Predictions predictions(3);
  const bp::detail::HubProbe weak_alone{.pair = {1, 1, {}}};
  for (int t = 0; t < 500; ++t) {
    for (const auto& probe : {hub_tilted, scouting, weak_alone}) {
      const double loss =
          (1 - probe.tilt) * diagonal[probe.pair.i] + probe.tilt * diagonal[probe.pair.j];
      predictions.learn(probe, predictions.residual(probe, loss), 1);
    }
  }
  CHECK((predictions.losses() - diagonal).norm() < 1e-6);
  predictions.rotate({0, 2, {}}, 1.0 / 3);
  CHECK((predictions.losses() - Eigen::Vector3d(0, 0.5, 1)).norm() < 1e-6);
}

TEST_CASE("the hub's prediction is steady under noise, and quick under a wandering zero") {
  const auto mean_square = [](double wander) {
    bp::detail::Predictions predictions(1);
    bp::Random random;
    double total = 0;
    for (int t = 0; t < 20'000; ++t) {
      const double residual =
          predictions.residual(hub_alone, random.normal() + wander * std::sin(t / 20.0));
      predictions.learn(hub_alone, residual, 1);
      total += residual * residual;
    }
    return total / 20'000;
  };
  // A fixed gain of 0.1 gives 1.05 and 3.6.
  CHECK(mean_square(0) < 1.04);
  CHECK(mean_square(5) < 1.6);
}

TEST_CASE("probes go wide only where that buys more information for its regret") {
  CHECK(noise_levels(1, 1).wide_tilt(1) == 0);
  CHECK(noise_levels(0.1, 0).wide_tilt(1) == 0);
  const double tilt = noise_levels(1, 0.3).wide_tilt(1);
  const auto worth = [](double e) { return (1 - e) / std::pow(1 - e + 0.3 * e, 2); };
  CHECK(worth(tilt) > worth(tilt - 0.01));
  CHECK(worth(tilt) > worth(tilt + 0.01));
  CHECK(noise_levels(2, 0).tame(-1e6) == -6);
}

TEST_CASE("the rate follows the noise and the root of the evidence") {
  const auto temperature = [](double rounds, double deviation, double gap) {
    bp::detail::Rate<double> rate(8);
    rate.count(rounds);
    rate.set(deviation * deviation, gap);
    CHECK(rate.clip(-1e300, 1) < 0);
    CHECK(rate.clip(1e300, 1) < rate.temperature());
    return rate.temperature();
  };
  CHECK(std::abs(temperature(4e6, 3, 1) / temperature(1e6, 1, 1) - 6) < 0.01);
  CHECK(temperature(1e6, 0, 2) == 2 * temperature(1e6, 0, 1));

  bp::detail::Rate<double> rate(8);
  rate.count(100);
  CHECK(rate.seniority(1, 1, 1) > 1);
  CHECK(rate.seniority(1, 0.1, 1) < 1);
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
    bp::detail::RestartWatch<double> watch(d);
    bp::Random random;
    Eigen::VectorXd hub = Eigen::VectorXd::Unit(d, 0);
    const auto alarm = [&](double loss) {
      watch.add(loss + 0.1 * random.normal());
      return watch.factor(hub.data(), {.rounds = 1,
                                       .evidence = 1e6,
                                       .gap = 1,
                                       .variance = 0.01,
                                       .rival = 0,
                                       .rival_variance = 0.01}) < 1;
    };
    int delay = 0;
    for (int change = 1; change <= 4; ++change) {
      int alarms = 0;
      for (int t = 0; t < 50'000; ++t) alarms += alarm(-1) ? 1 : 0;
      REQUIRE(alarms == 0);
      for (delay = 0; delay < 20'000 && !alarm(0);) ++delay;
      if (hub_moves) hub.setUnit(change);
    }
    return delay;
  };
  CHECK(last_delay(true) < 450);
  CHECK(last_delay(false) > 3000);
  CHECK(last_delay(false) < 4000);
}
