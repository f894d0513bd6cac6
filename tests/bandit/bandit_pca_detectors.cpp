// The readings that rigs really give. Figures are upper quantiles over seeds.

#include <bandit/rig.hpp>
#include <deque>
#include <functional>
#include <numbers>
#include <support/catch.hpp>
#include <support/seeds.hpp>

namespace {

/// A rig without noise of its own, and a learner on it.
template <bp::AnyScalar Scalar = double>
struct Bench {
  Bench(Index d, int seed) : rig(d, 0, seed), learner(d, {.seed = seed}) {}

  /// Plays through a detector of the power, and returns the regret of these rounds.
  template <std::invocable<double> Detector>
  double play(int rounds, Detector detector) {
    rig.regret = 0;
    rig.play(learner, rounds, [&](double power, const auto&) { return detector(power); });
    return rig.regret;
  }

  double play_clean(int rounds) {
    return play(rounds, [&](double power) { return clean(power); });
  }

  double clean(double power) { return 0.1 * normal() - power; }
  double click(double power) { return chance(0.01 * power) ? -1 : 0; }
  double normal() { return rig.random.normal(); }
  bool chance(double probability) { return rig.random.uniform() < probability; }
  [[nodiscard]] double error() const { return rig.error(learner.best()); }

  /// 1 if `best_loss()` is within three standard errors of the truth.
  [[nodiscard]] int covers(double gain) const {
    const auto [mean, standard_error] = learner.best_loss();
    return std::abs(mean + gain * (1 - error())) <= 3 * standard_error ? 1 : 0;
  }

  support::Rig<Scalar> rig;
  bp::BanditPca<Scalar> learner;
};

/// The figure that nine runs in ten do not exceed.
template <bp::AnyScalar Scalar = double>
double upper_decile(int seeds, Index d, const std::function<double(Bench<Scalar>&)>& figure) {
  return support::quantile(0.9, seeds, [&](int seed) {
    Bench<Scalar> bench(d, seed);
    return figure(bench);
  });
}

}  // namespace

TEST_CASE("BanditPca never unlearns from rare clicks, and knows their rate", "[long]") {
  int covered = 0;
  for (int seed = 0; seed < 10; ++seed) {
    Bench<> bench(16, seed);
    for (int stage = 1; stage <= 150; ++stage) {
      bench.play(20'000, [&](double power) { return bench.click(power); });
      if (stage >= 50) REQUIRE(bench.error() < 0.5);
    }
    covered += bench.covers(0.01);
    CHECK(bench.learner.best_loss().standard_error < 0.002);
  }
  CHECK(covered >= 9);
}

TEST_CASE("BanditPca learns from clicks over read noise", "[long]") {
  const double noise = GENERATE(1e-6, 0.01);
  CHECK(upper_decile<double>(20, 16, [=](auto& bench) {
          bench.play(2'000'000,
                     [&](double power) { return bench.click(power) + noise * bench.normal(); });
          return bench.error();
        }) < 0.2);
}

TEST_CASE("BanditPca prefers rare bursts to a steady direction of less mean power", "[long]") {
  CHECK(upper_decile<double>(20, 8, [](auto& bench) {
          const Eigen::VectorXd steady = bench.rig.orthogonal();
          bench.rig.play(bench.learner, 1'000'000, [&](double power, const auto& w) {
            return bench.chance(0.003) ? -4 / 0.003 * power : -std::norm(steady.dot(w));
          });
          return bench.error();
        }) < 0.1);
}

TEMPLATE_TEST_CASE("glitches and dropouts less than double the regret", "[long]", double,
                   ComplexFloat) {
  using B = Bench<TestType>;
  const auto regret = [](const std::function<double(B&, double)>& warp) {
    return upper_decile<TestType>(20, 16, [&](B& bench) {
      return bench.play(100'000, [&](double power) { return warp(bench, bench.clean(power)); });
    });
  };
  const double allowed = 2 * regret([](B&, double loss) { return loss; });
  for (const double size : {1.0, -1.0, 3.0, -3.0, 10.0, -100.0, 1e3, -1e6, 1e6}) {
    CAPTURE(size);
    CHECK(regret([=](B& bench, double loss) { return bench.chance(0.01) ? loss + size : loss; }) <
          allowed);
  }
  CHECK(regret([](B& bench, double loss) { return bench.chance(0.003) ? 0 : loss - 100; }) <
        allowed);
}

TEMPLATE_TEST_CASE("a target on an axis is found in 4d rounds", "", double, ComplexFloat) {
  const double noise = GENERATE(0.0, 1e-3);
  int missed = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Bench<TestType> bench(64, seed);
    bench.rig.target.setUnit(bench.rig.random.index(64));
    bench.play(256, [&](double power) { return noise * bench.normal() - power; });
    missed += bench.error() > 0.1 ? 1 : 0;
  }
  CHECK(missed <= 10);
}

TEST_CASE("a fall of the gain costs no more than a fresh start", "[long]") {
  const double fresh =
      upper_decile<double>(20, 16, [](auto& bench) { return bench.play_clean(40'000); });
  for (const double gain : {1e-3, 1e-8}) {
    CHECK(upper_decile<double>(20, 16, [=](auto& bench) {
            bench.play_clean(20'000);
            return bench.play(40'000, [&](double power) { return gain * bench.clean(power); });
          }) < 1.2 * fresh);
  }
}

TEST_CASE("BanditPca learns from a few whole counts") {
  const auto [counts, allowed] = GENERATE(std::pair(5.0, 0.05), std::pair(3.0, 0.07));
  CHECK(upper_decile<ComplexDouble>(20, 32, [full = counts](auto& bench) {
          bench.play(20'000, [=](double power) { return -std::round(full * power); });
          return bench.error();
        }) < allowed);
}

TEST_CASE("hum costs far less than white noise of its power", "[long]") {
  const double hum = upper_decile<double>(20, 16, [](auto& bench) {
    return bench.play(200'000, [&](double power) {
      const double phase = 2 * std::numbers::pi * bench.learner.rounds() / 200;
      return 0.01 * bench.normal() - power + 5 * std::cos(phase);
    });
  });
  const double white = upper_decile<double>(20, 16, [](auto& bench) {
    return bench.play(200'000,
                      [&](double power) { return std::sqrt(12.5) * bench.normal() - power; });
  });
  CHECK(hum < 0.5 * white);
}

TEST_CASE("BanditPca keeps its answer while the beam is blocked, and when it returns") {
  Bench<> bench(16, GENERATE(0, 1, 2));
  bench.play_clean(30'000);
  for (int stage = 0; stage < 300; ++stage) {
    bench.play(20, [&](double power) { return bench.clean(stage < 100 ? 0 : power); });
    REQUIRE(bench.error() < 0.1);
    if (stage == 99) CHECK(bench.covers(0) == 1);
  }
}

TEST_CASE("best_loss covers the truth early in a run", "[long]") {
  int at_3d = 0;
  int at_10d = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Bench<ComplexDouble> bench(256, seed);
    const auto quiet = [&](double power) { return 0.001 * bench.normal() - power; };
    bench.play(3 * 256, quiet);
    at_3d += bench.covers(1);
    bench.play(7 * 256, quiet);
    at_10d += bench.covers(1);
    CHECK(bench.learner.best_loss().standard_error < 0.1);
  }
  CHECK(at_3d >= 18);
  CHECK(at_10d >= 18);
}

TEST_CASE("tickets that are never answered do not slow the tracking", "[long]") {
  const auto mean_loss = [](double lost) {
    Bench<ComplexDouble> bench(16, 0);
    auto& channel = bench.rig.target;
    const int rounds = 1'600'000;
    for (int t = 0; t < rounds; ++t) {
      if (t % 16 == 0) {
        channel += std::sqrt(2 * 16 / 1e5) * bench.rig.random.unit_vector<ComplexDouble>(16);
        channel.normalize();
      }
      const auto probe = bench.learner.ask();
      const double loss = bench.rig.read(probe.direction) + 0.1 * bench.normal();
      if (!bench.chance(lost)) bench.learner.tell(probe.ticket, loss);
    }
    return bench.rig.regret / rounds;
  };
  CHECK(mean_loss(0.05) < 1.25 * mean_loss(0));
}

TEST_CASE("a better direction that appears beside a good one is found in every run", "[long]") {
  for (int seed = 0; seed < 16; ++seed) {
    Bench<> bench(32, seed);
    const Eigen::VectorXd decoy = bench.rig.orthogonal();
    bench.rig.play(bench.learner, 150'000, [&](double power, const auto& w) {
      return bench.clean(bench.learner.rounds() < 66'667 ? 0 : power) -
             0.4 * std::norm(decoy.dot(w));
    });
    CHECK(bench.error() < 0.1);
  }
}

TEST_CASE("answers from before a restart do no harm after it") {
  Bench<> bench(8, GENERATE(0, 1, 2));
  bench.play_clean(20'000);
  std::vector<std::pair<bp::Ticket, double>> late;
  for (int k = 0; k < 32; ++k) {
    const auto probe = bench.learner.ask();
    late.emplace_back(probe.ticket, bench.rig.read(probe.direction) + 0.1 * bench.normal());
  }
  bench.rig.target = bench.rig.orthogonal();
  bench.play(3000, [&](double power) { return 1e3 + bench.clean(power); });
  for (const auto& [ticket, loss] : late) {
    bench.learner.tell(ticket, loss);
    bench.play(10, [&](double power) { return 1e3 + bench.clean(power); });
    REQUIRE(bench.error() < 0.1);
  }
}

TEST_CASE("BanditPca sits out a detector that drops out for many rounds at a time") {
  const int outage = GENERATE(8, 100, 700);
  Bench<> bench(16, 0);
  const double regret = bench.play(30'000, [&](double power) {
    return bench.learner.rounds() % 2000 >= 2000 - outage ? 0 : bench.clean(power) - 100;
  });
  CHECK(bench.error() < 0.1);
  if (outage <= 100) CHECK(regret < 1500);
}

TEST_CASE("a counter that falls to nothing leaves the answer") {
  Bench<> bench(32, GENERATE(0, 1, 2));
  bench.play(20'000, [](double power) { return -std::round(5 * power); });
  bench.play(20'000, [](double) { return 0; });
  CHECK(bench.error() < 0.1);
}

TEST_CASE("BanditPca learns from whole counts under slight read noise") {
  const double noise = GENERATE(0.001, 0.02);
  CHECK(upper_decile<ComplexDouble>(20, 32, [=](auto& bench) {
          bench.play(20'000,
                     [&](double power) { return noise * bench.normal() - std::round(5 * power); });
          return bench.error();
        }) < 0.1);
}

TEST_CASE("BanditPca leaves a direction whose rare penalties outweigh its gain", "[long]") {
  CHECK(upper_decile<double>(20, 8, [](auto& bench) {
          const Eigen::VectorXd risky = bench.rig.orthogonal();
          bench.rig.play(bench.learner, 1'000'000, [&](double power, const auto& w) {
            return bench.clean(power / 2) +
                   (bench.chance(0.01) ? 400 : -1) * std::norm(risky.dot(w));
          });
          return bench.error();
        }) < 0.1);
}

TEST_CASE("best_loss covers the truth under skewed noise") {
  int covered = 0;
  for (int seed = 0; seed < 10; ++seed) {
    Bench<> bench(8, seed);
    bench.play(20'000, [&](double power) {
      return 0.1 * (std::exp(1.5 * bench.normal()) - std::exp(1.125)) - power;
    });
    covered += bench.covers(1);
  }
  CHECK(covered >= 9);
}

TEST_CASE("a target on an axis is found with answers that come late") {
  int missed = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Bench<> bench(64, seed);
    bench.rig.target.setUnit(bench.rig.random.index(64));
    std::deque<bp::BanditPca<>::Probe> flying;
    for (int t = 0; t < 320; ++t) {
      while (flying.size() < 5) flying.push_back(bench.learner.ask());
      bench.learner.tell(flying.front().ticket, bench.rig.error(flying.front().direction));
      flying.pop_front();
    }
    missed += bench.error() > 0.1 ? 1 : 0;
  }
  CHECK(missed <= 3);
}

TEST_CASE("a target on an axis is found as soon though three probes in ten are discarded") {
  const double noise = GENERATE(0.0, 1e-3);
  int missed = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Bench<> bench(64, seed);
    bench.rig.target.setUnit(bench.rig.random.index(64));
    while (bench.learner.rounds() < std::int64_t{6} * 64) {
      (void)bench.learner.predict();
      if (bench.chance(0.3))
        bench.learner.discard();
      else
        bench.play(1, [&](double power) { return noise * bench.normal() - power; });
    }
    missed += bench.error() > 0.1 ? 1 : 0;
  }
  CHECK(missed <= 5);
}

TEST_CASE("glitches that begin late cost no more than twice those from the start", "[long]") {
  const auto worst = [](int onset) {
    double regret = 0;
    for (int seed = 0; seed < 32; ++seed) {
      Bench<> bench(8, seed);
      regret = std::max(regret, bench.play(600'000, [&](double power) {
        return bench.clean(power) -
               (bench.learner.rounds() >= onset && bench.chance(0.01) ? 100 : 0);
      }));
    }
    return regret;
  };
  CHECK(worst(300'000) < 2 * worst(0));
}

TEST_CASE("glitches in a fifth of the readings, from the first on, do not pass for noise") {
  const double size = GENERATE(100.0, -100.0);
  int missed = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Bench<> bench(8, seed);
    bench.play(10'000,
               [&](double power) { return bench.clean(power) + (bench.chance(0.2) ? size : 0); });
    missed += bench.error() > 0.1 ? 1 : 0;
  }
  CHECK(missed <= 3);
}

TEST_CASE("the smallest readings may come among the largest glitches") {
  const double rate = GENERATE(0.01, 0.1, 0.3);
  for (int seed = 0; seed < 100; ++seed) {
    Bench<float> bench(3, seed);
    bench.play(2000, [&](double power) {
      if (!bench.chance(rate)) return 1e-140 * bench.clean(power);
      return bench.chance(0.5) ? bp::max_loss : -bp::max_loss;
    });
    CAPTURE(rate, seed);
    REQUIRE(bench.learner.basis().isUnitary(1e-4F));
    if (rate < 0.05) CHECK(bench.error() < 0.1);
  }
}

TEST_CASE("after a long block BanditPca goes back to its answer, and need not learn it again") {
  const auto regret = [](int rounds_before) {
    return upper_decile<double>(20, 16, [=](auto& bench) {
      bench.play_clean(rounds_before);
      bench.play(rounds_before / 5, [&](double) { return bench.clean(0); });
      return bench.play_clean(20'000);
    });
  };
  CHECK(regret(20'000) < regret(0));
}

TEST_CASE("outages with read noise cost little more than the readings that they take") {
  const auto error = [](int dark) {
    return upper_decile<double>(20, 16, [=](auto& bench) {
      bench.play(6000, [&](double power) {
        return 0.01 * bench.normal() - (bench.learner.rounds() % 300 >= 300 - dark ? 0 : power);
      });
      return bench.error();
    });
  };
  CHECK(error(40) < 2 * error(0));
}

TEMPLATE_TEST_CASE("a sound rig responds by the time that best() is good, and a stale one never",
                   "", double, ComplexFloat) {
  const Index d = GENERATE(4, 16, 48);
  const double noise = GENERATE(0.0, 0.03, 0.3);
  int late = 0;
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(d, noise, seed);
    Bench<TestType> sound(d, seed);
    // In a few dimensions the answer can be good before any proof is possible.
    while (sound.error() > 0.01 || sound.learner.rounds() < 300 + 20'000 * noise * noise)
      sound.play(8, [&](double power) { return noise * sound.normal() - power; });
    late += sound.learner.health().responds ? 0 : 1;

    Bench<TestType> stale(d, seed);
    double last = 0;
    for (int stage = 0; stage < 50; ++stage) {
      stale.play(100,
                 [&](double power) { return noise * stale.normal() - std::exchange(last, power); });
      REQUIRE_FALSE(stale.learner.health().responds);
    }
  }
  CAPTURE(d, noise);
  CHECK(late <= 1);
}

TEST_CASE("a detector that stays stuck does not respond, though it is calibrated anew") {
  int fooled = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Bench<> bench(8, seed);
    bench.play_clean(2000);
    bench.play(5000, [](double) { return -0.3; });
    fooled += bench.learner.health().responds ? 1 : 0;
  }
  CHECK(fooled == 0);
}

TEST_CASE("health counts what the detector did") {
  Bench<> bench(8, 0);
  bench.play_clean(5000);
  CHECK(bench.learner.health().responds);
  bench.play(5000, [&](double power) {
    return bench.learner.rounds() % 100 == 0 ? 50 : bench.clean(power);
  });
  CHECK(std::abs(bench.learner.health().glitches - 50) <= 2);
  bench.play(100, [&](double) { return bench.clean(0); });
  CHECK_FALSE(bench.learner.health().responds);
  bench.play_clean(100);
  CHECK(std::abs(bench.learner.health().skipped - 100) <= 5);
  CHECK(bench.learner.health().recalibrations == 0);
  bench.play(1000, [&](double power) { return 7 + bench.clean(power); });
  CHECK(bench.learner.health().recalibrations == 1);
  CHECK(bench.learner.health().responds);
  CHECK(bench.learner.health().saturated == 0);
}
