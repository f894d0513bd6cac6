#include <bandit_pca/core/random.hpp>
#include <bandit_pca/detector/held_readings.hpp>
#include <functional>
#include <support/catch.hpp>

namespace {

using bp::detail::Detector;

/// A learner that knows its rig: the noise is 1, and one probe in ten loses `lead` more.
struct Watcher {
  /// Turns the loss, and whether the probe is a poor one, into the reading.
  using Fault = std::function<double(double loss, bool poor)>;

  explicit Watcher(double range = 0, int seed = 0) : lead(range), random(seed) {
    detector.restart(0);
    detector.set_spans(1000, 1e9);
  }

  /// Stops at a call to recalibrate. Returns the readings played.
  int play(
      int readings, const Fault& fault = [](double loss, bool) { return loss; }) {
    used.clear();
    for (int t = 0; t < readings; ++t) {
      const bool poor = random.uniform() < 0.1;
      const double mean = poor ? lead : 0;
      const bp::detail::Expected expected{.loss = mean,
                                          .deviation = 1,
                                          .excess = mean,
                                          .range = lead,
                                          .covariate = poor ? 1.0 : 0.0};
      const double reading = fault(mean + random.normal(), poor);
      const Detector::Verdict verdict = detector.check(reading, expected);
      held.settle(verdict, expected, reading, [&](const auto& then, double loss) {
        used.push_back(detector.screen(loss, then));
      });
      if (verdict == Detector::Verdict::recalibrate) return t + 1;
    }
    return readings;
  }

  [[nodiscard]] double variance() const {
    return Eigen::VectorXd::Map(used.data(), std::ssize(used)).squaredNorm() / std::ssize(used);
  }

  double lead;
  bp::Random random;
  Detector detector;
  bp::detail::HeldReadings<bp::detail::Expected> held;
  /// The residuals of the last `play`.
  std::vector<double> used;
};

}  // namespace

TEST_CASE("a sound detector loses next to no reading, and reports nothing") {
  Watcher watcher(10);
  watcher.play(200'000);
  const bp::Health health = watcher.detector.health();
  CHECK(watcher.used.size() > 199'900);
  CHECK(health.responds);
  CHECK(health.glitches < 20);
  CHECK(health.saturated + health.recalibrations == 0);
}

TEST_CASE("glitches of any size and rate add about a fifth to the variance, from when they begin") {
  const double rate = GENERATE(0.001, 0.01, 0.05);
  const double size = GENERATE(-30.0, 1e90, 0.0);
  CAPTURE(rate, size);
  Watcher watcher;
  watcher.play(100'000);
  int glitches = 0;
  watcher.play(20'000, [&](double loss, bool) {
    if (watcher.random.uniform() > rate) return loss;
    ++glitches;
    return size != 0 ? size : 30 * std::exp(20 * watcher.random.uniform());
  });
  CHECK(watcher.variance() < 1.35);
  CHECK(watcher.used.size() > 19'500);
  CHECK(watcher.detector.health().glitches > 0.8 * glitches);
}

TEST_CASE("rare readings count in full while they depend on the probe, and no longer") {
  const bool on_poor = GENERATE(true, false);
  Watcher watcher;
  const auto least_used = [&](int readings, bool anywhere) {
    watcher.play(readings, [&](double loss, bool poor) {
      return (anywhere || poor == on_poor) && watcher.random.uniform() < 0.01 ? -1000 : loss;
    });
    return std::ranges::min(watcher.used);
  };
  least_used(100'000, false);
  CHECK(least_used(10'000, false) == -1000);
  least_used(2'000'000, true);
  CHECK(least_used(10'000, true) > -100);
}

TEST_CASE("a counter's step is no outlier and its silence no outage, but a glitch is capped") {
  Detector detector;
  detector.restart(0);
  for (int t = 1; t < 10'000; ++t) {
    const double click = t % 500 == 0 ? -1 : 0;
    REQUIRE(detector.check(click, {.deviation = 0.04}) <= Detector::Verdict::hold);
    const double residual = detector.screen(click, {.deviation = 0.04});
    if (t > 500) REQUIRE(residual == click);
  }
  CHECK(detector.screen(-50, {.deviation = 0.04}) > -3);
  CHECK(detector.health().saturated == 0);
}

TEST_CASE("a spell of any fault teaches next to nothing, and one that lasts is a change") {
  const int kind = GENERATE(range(0, 5));
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(kind, seed);
    Watcher watcher(10, seed);
    const auto fault = [&](double loss, bool) {
      const double noise = watcher.random.normal();
      return std::array{10 + noise, 0.25, loss + 50, 0.5 + loss / 1000, loss + 100 * noise}[kind];
    };
    watcher.play(2000);
    watcher.play(500, fault);
    CHECK(watcher.used.size() <= 6);
    CHECK_FALSE(watcher.detector.health().responds);
    watcher.play(5000);
    CHECK(watcher.used.size() >= 4970);
    CHECK(watcher.detector.health().responds);
    CHECK(std::abs(watcher.detector.health().skipped - 500) < 30);
    CHECK(std::abs(watcher.play(2000, fault) - 1000) < 30);
    CHECK(watcher.detector.health().recalibrations == 1);
  }
}

TEST_CASE("readings that are a frame late, or only hum, are no response") {
  const bool late = GENERATE(true, false);
  Watcher watcher(3);
  double last = 0;
  double time = 0;
  for (int stage = 0; stage < 1000; ++stage) {
    watcher.play(20, [&](double loss, bool) {
      return late ? std::exchange(last, loss) : std::sin(++time / 10);
    });
    REQUIRE_FALSE(watcher.detector.health().responds);
  }
}

TEST_CASE("readings at the end of the range are counted") {
  Watcher watcher;
  int clipped = 0;
  watcher.play(10'000, [&](double loss, bool) {
    clipped += loss < -1 ? 1 : 0;
    return std::max(loss, -1.0);
  });
  CHECK(std::abs(watcher.detector.health().saturated - clipped) < 0.1 * clipped);
}
