#include <bandit_pca/core/random.hpp>
#include <bandit_pca/readings/glitch_guard.hpp>
#include <functional>
#include <support/catch.hpp>

namespace {

/// What the guard made of unit noise plus a tail, on probes of which one in ten is marked.
struct Screened {
  double variance = 0;
  /// Of the last tenth of the readings with a tail.
  double share_capped = 0;
  int shifts = 0;
};

Screened screen(const std::function<double(bool marked, bp::Random&)>& tail,
                int readings = 200'000) {
  bp::Random random(1);
  bp::detail::GlitchGuard guard;
  guard.restart(0);
  Screened result;
  int late = 0;
  for (int t = 0; t < readings; ++t) {
    const bool marked = random.uniform() < 0.1;
    const double extra = tail(marked, random);
    const double residual =
        guard.screen(random.normal() + extra, {.deviation = 1, .mark = marked ? 1.0 : 0.0});
    result.variance += residual * residual / readings;
    result.shifts += guard.shifted() ? 1 : 0;
    if (extra == 0 || t < 0.9 * readings) continue;
    ++late;
    result.share_capped += guard.capped() ? 1 : 0;
  }
  result.share_capped /= std::max(late, 1);
  return result;
}

}  // namespace

TEST_CASE("glitches of any size and rate add about a fifth to the variance") {
  const double rate = GENERATE(0.001, 0.01, 0.05);
  const double size = GENERATE(-30.0, 1e90, 0.0);
  CAPTURE(rate, size);
  const Screened result = screen([=](bool, bp::Random& random) {
    if (random.uniform() > rate) return 0.0;
    return size != 0 ? size : 30 * std::exp(20 * random.uniform());
  });
  CHECK(result.variance < 1.25);
  CHECK(result.share_capped == 1);
  CHECK(result.shifts == 0);
}

TEST_CASE("rare readings that depend on the probe come to count in full") {
  for (const bool on_marked : {true, false}) {
    const Screened result = screen([=](bool marked, bp::Random& random) {
      return marked == on_marked && random.uniform() < 0.01 ? -1000 : 0;
    });
    CHECK(result.share_capped == 0);
  }
}

TEST_CASE("a counter's step is no outlier, but a glitch beside it is") {
  bp::detail::GlitchGuard guard;
  guard.restart(0);
  for (int t = 1; t < 10'000; ++t) {
    const double click = t % 500 == 0 ? -1 : 0;
    const double residual = guard.screen(click, {.deviation = 0.04});
    if (t > 500) REQUIRE(residual == click);
  }
  CHECK(guard.screen(-50, {.deviation = 0.04}) > -3);
}

TEST_CASE("a lasting change of level or scale is a shift") {
  const auto readings_to_shift = [](double zero, double gain) {
    bp::Random random;
    bp::detail::GlitchGuard guard;
    int t = -10'000;
    for (; t < 1000 && !guard.shifted(); ++t) {
      guard.screen(t < 0 ? random.normal() : zero + gain * random.normal(), {.deviation = 1});
    }
    return t;
  };
  CHECK(readings_to_shift(0, 1) == 1000);
  CHECK(readings_to_shift(20, 1) == 5);
  CHECK(readings_to_shift(0, 1e4) == 5);
  CHECK(std::abs(readings_to_shift(0, 1e-3) - 16) <= 1);
}
