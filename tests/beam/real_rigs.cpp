// What real apertures and detectors do to BlindBeamformer, and what it says of them.

#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <support/catch.hpp>
#include <support/saved.hpp>
#include <support/seeds.hpp>
#include "../../bench/arena/beams/bench.hpp"

namespace {

namespace beams = arena::beams;
using support::quantile;

/// A learner at its rig.
struct Focusing : beams::Bench {
  Focusing(const beams::Setup& setup, int seed)
      : Bench(setup, seed),
        learner(setup.dimension, {.settings = setup.options.settings, .seed = seed}) {}

  /// The share of the power that `best()` misses, so many rounds on.
  double missed_after(Index rounds) {
    play(learner, rounds);
    return 1 - rig.share(learner.best());
  }

  bp::BlindBeamformer<> learner;
};

TEST_CASE("BlindBeamformer is right with a direct path, saturation, bleaching or uneven gains") {
  const std::array readings{4, 4, 4, 8, 4, 4, 4, 10, 20};
  const beams::Group apertures = beams::groups()[3];
  for (std::size_t k = 0; k < readings.size(); ++k) {
    const beams::Setup& setup = apertures.setups[k];
    CAPTURE(setup.name);
    const Index rounds = readings[k] * setup.dimension;
    std::vector<double> first;
    const int seeds = setup.dimension < 64 ? 80 : 20;
    const double worst = quantile(0.9, seeds, [&](int seed) {
      Focusing run(setup, seed);
      double most = first.emplace_back(run.missed_after(rounds));
      for (int look = 0; look < 8; ++look) most = std::max(most, run.missed_after(rounds / 2));
      return most;
    });
    CHECK(worst < 0.2);
    CHECK(quantile(0.5, seeds, [&](int seed) { return first[seed]; }) < 0.07);
  }
}

TEST_CASE("BlindBeamformer finds a direct path on two settings, and from a guess against it") {
  for (const bp::Settings& settings : {bp::on_off(), bp::phase_levels(2), bp::phase_levels(4)}) {
    CAPTURE(settings);
    const double missed = quantile(0.85, 30, [&](int seed) {
      const auto path = std::polar(2.0 + seed % 5, static_cast<double>(seed));
      Focusing run({"", 48, {.settings = settings, .read_noise = 0.1, .direct_path = path}}, seed);
      if (seed % 2 == 0)
        run.learner = bp::BlindBeamformer<>(bp::guess(-run.rig.best_pattern()),
                                            {.settings = settings, .seed = seed});
      double most = 1;
      while (run.learner.error() > 0.05 && run.learner.rounds() < 2000) most = run.missed_after(10);
      if (run.learner.error() > 0.05) return 1.0;
      for (int look = 0; look < 10; ++look) most = std::max(most, run.missed_after(50));
      return most;
    });
    CHECK(missed < 0.15);
  }
}

TEST_CASE("BlindBeamformer's best_loss is what best() reads, with a direct path or a ceiling") {
  for (const bp::BeamRigOptions& options :
       {bp::BeamRigOptions{.settings = bp::phase_levels(8), .direct_path = {0, -10}},
        bp::BeamRigOptions{.direct_path = 30}, bp::BeamRigOptions{.saturation = 30}}) {
    CHECK(quantile(0.85, 20, [&](int seed) {
            Focusing run({"", 128, options}, seed);
            run.missed_after(1000);
            return std::abs(run.learner.best_loss().mean / run.loss(run.learner.best()) - 1);
          }) < 0.1);
  }
}

TEST_CASE("BlindBeamformer keeps under a ceiling after which noise is added") {
  for (const auto& [noise, rounds] : {std::pair{0.2, 1024}, {2.0, 3000}, {6.0, 14'000}}) {
    CAPTURE(noise);
    const beams::Meter meter = [sigma = noise](beams::Rig& rig, double power, double,
                                               bp::Random& random) {
      return std::min(rig.read(power), 67.0) + sigma * random.normal();
    };
    CHECK(quantile(0.85, 20, [&, readings = rounds](int seed) {
            Focusing run({"", 256, {}, beams::speckles(1), meter}, seed);
            const double missed = run.missed_after(readings);
            return run.learner.health().saturated > 0 ? missed : 1;
          }) < (noise < 5 ? 0.07 : 0.15));
  }
}

TEST_CASE("a loop does not stop on a wrong beam when the first focus is above a noisy ceiling") {
  const beams::Meter meter = [](beams::Rig& rig, double power, double, bp::Random& random) {
    return std::min(rig.read(power), 15.0) + 0.15 * random.normal();
  };
  CHECK(quantile(0.95, 100, [&](int seed) {
          Focusing run({"", 64, {.counts = 10}, beams::speckles(1), meter}, seed);
          double missed = 1;
          while (run.learner.error() > 0.05 && run.learner.rounds() < 1500)
            missed = run.missed_after(24);
          return missed;
        }) < 0.15);
}

TEST_CASE("BlindBeamformer follows a drift so slow that it first seems steady", "[long]") {
  constexpr Index d = 24;
  for (const auto& [levels, in_use] : {std::pair{4, true}, {2, false}}) {
    CAPTURE(levels);
    const bp::Settings settings = bp::phase_levels(levels);
    CHECK(quantile(0.9, 30, [&, traffic = in_use](int seed) {
            bp::BlindBeamformer<> learner(d,
                                          {.settings = settings, .in_use = traffic, .seed = seed});
            bp::Random random(seed, 1);
            Eigen::VectorXcd gains = bp::speckle_gains(d, seed);
            Eigen::VectorXcd turns(d);
            for (auto& turn : turns) turn = std::polar(1.0, random.normal() / 50);
            double missed = 0;
            for (int step = 0; step < 100; ++step, gains = gains.cwiseProduct(turns)) {
              bp::BeamRig<> rig(gains, {.settings = settings});
              for (Index t = 0; t < 10 * d; ++t)
                learner.update(0.1 * random.normal() - rig.power(learner.predict()));
              missed += (1 - rig.share(learner.best())) / 100;
            }
            return missed;
          }) < 0.06);
  }
}

TEST_CASE("BlindBeamformer's error() stays small while a drift moves the common phase", "[long]") {
  const beams::Setup setup{
      "", 32, {.settings = bp::phase_levels(4), .counts = 10, .coherence = 1e5}};
  CHECK(quantile(0.8, 10, [&](int seed) {
          Focusing run(setup, seed);
          run.play(run.learner, 40'000);
          double unsure = 0;
          for (int look = 0; look < 20; ++look) {
            run.play(run.learner, 500);
            unsure += run.learner.error() > 0.08 ? 0.05 : 0;
          }
          return unsure;
        }) < 0.3);
}

TEST_CASE("a small BlindBeamformer learns from saturated readings as bounds") {
  CHECK(quantile(0.9, 40, [](int seed) {
          return Focusing({"", 12, {.read_noise = 0.3, .saturation = 3}}, seed).missed_after(300);
        }) < 0.06);
}

TEST_CASE("BlindBeamformer takes neither rounding nor a lack of noise for a fault") {
  const beams::Medium real = [](Index d, int seed) {
    return beams::Gains(bp::Random(seed, 4).normal_matrix(d, 1).cast<beams::Complex>());
  };
  const beams::Meter whole = [](beams::Rig&, double power, double, bp::Random&) {
    return std::round(power);
  };
  for (const beams::Setup& setup :
       {beams::Setup{"rounded", 40, {}, real, whole}, {"saturated", 100, {.saturation = 30}}}) {
    CAPTURE(setup.name);
    CHECK(quantile(0.7, 20, [&](int seed) {
            Focusing run(setup, seed);
            run.missed_after(2000);
            return static_cast<double>(run.learner.health().recalibrations);
          }) == 0);
  }
}

TEST_CASE("a small BlindBeamformer keeps its answer when the zero moves") {
  const beams::Meter meter = [](beams::Rig& rig, double power, double round, bp::Random&) {
    return rig.read(power) + (round < 300 ? 0 : 100);
  };
  CHECK(quantile(0.9, 40, [&](int seed) {
          Focusing run({"", 16, {.read_noise = 0.1}, beams::speckles(1), meter}, seed);
          double most = run.missed_after(300);
          for (int look = 0; look < 20; ++look) most = std::max(most, run.missed_after(10));
          return most;
        }) < 0.02);
}

TEST_CASE("BlindBeamformer recovers from a start in the dark or in heavy noise, and under hum") {
  const std::vector<beams::Meter> meters{
      [](beams::Rig& rig, double power, double round, bp::Random&) {
        return rig.read(round < 200 ? 0 : power);
      },
      [](beams::Rig& rig, double power, double round, bp::Random& random) {
        return rig.read(power) + (round < 200 ? 8 * random.normal() : 0);
      },
      [](beams::Rig& rig, double power, double round, bp::Random&) {
        return rig.read(power) + 3 * std::sin(round / 6);
      }};
  for (const beams::Meter& meter : meters) {
    CHECK(quantile(0.9, 20, [&](int seed) {
            return Focusing({"", 80, {.read_noise = 0.3}, beams::speckles(1), meter}, seed)
                .missed_after(1100);
          }) < 0.05);
  }
}

TEST_CASE("a loop that stops by BlindBeamformer's error() stops neither too soon nor too late") {
  for (const beams::Setup& setup :
       std::vector<beams::Setup>{{"", 100, {.counts = 10}},
                                 {"", 40, {.settings = bp::phase_levels(4), .read_noise = 0.5}},
                                 {"", 200, {.settings = bp::phase_levels(4), .flicker = 0.01}},
                                 {"", 200, {.settings = bp::phase_levels(8), .flicker = 0.01}},
                                 {"", 200, {.settings = bp::phase_levels(2), .read_noise = 0.3}},
                                 {"", 128, {.settings = bp::on_off(), .read_noise = 0.1}}}) {
    CAPTURE(setup.dimension, setup.options.settings.size());
    std::vector<double> waits;
    const double missed = quantile(0.95, 30, [&](int seed) {
      Focusing run(setup, seed);
      double needed = 1e9;
      double now = 1;
      while (run.learner.error() > 0.05 && run.learner.rounds() < 10'000) {
        now = run.missed_after(1 + run.learner.rounds() / 10);
        if (now <= 0.05) needed = std::min(needed, static_cast<double>(run.learner.rounds()));
      }
      waits.push_back(static_cast<double>(run.learner.rounds()) / needed);
      return now;
    });
    CHECK(missed < 0.15);
    CHECK(quantile(0.5, 30, [&](int seed) { return waits[seed]; }) < 2.2);
  }
}

TEST_CASE("BlindBeamformer's gains() are the rig's, up to a phase") {
  CHECK(quantile(0.8, 10, [](int seed) {
          Focusing run({"", 100, {.counts = 30}}, seed);
          run.missed_after(1000);
          REQUIRE(std::abs(run.learner.gains().norm() - 1) < 1e-9);
          return 1 - std::norm(run.learner.gains().dot(run.rig.gains().col(0)));
        }) < 0.1);
}

TEST_CASE("BlindBeamformer responds on a sound rig, and not if its readings are a frame late") {
  const beams::Setup setup{"", 100, {.counts = 10}};
  for (int seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    Focusing sound(setup, seed);
    CHECK_FALSE(sound.learner.health().responds);
    while (sound.missed_after(10) > 0.05) continue;
    CHECK(sound.learner.health().responds);
    for (int t = 0; t < 1500; ++t) {
      (void)sound.learner.predict();
      sound.learner.update(0.01 * bp::Random(t).normal());
    }
    CHECK_FALSE(sound.learner.health().responds);

    // Even from a perfect guess, whose readings are all bright.
    beams::Bench bench(setup, seed);
    bp::BlindBeamformer<> late(bp::guess(bench.rig.best_pattern()), {.seed = seed});
    double last = 0;
    for (int t = 0; t < 2000; ++t) late.update(std::exchange(last, bench.loss(late.predict())));
    CHECK_FALSE(late.health().responds);
  }
}

TEST_CASE("a saved BlindBeamformer goes on as it would have, whatever it is in the midst of") {
  Focusing run(
      {"", 70, {.settings = bp::phase_levels(4), .counts = 30, .direct_path = 3, .saturation = 60}},
      0);
  auto copy = run.learner;
  for (int t = 0; t < 700; ++t) {
    if (t % 5 == 0) copy = support::loaded<bp::BlindBeamformer<>>(support::saved(copy));
    REQUIRE(copy.predict() == run.learner.predict());
    const double loss = run.loss(copy.predict());
    copy.update(loss);
    run.learner.update(loss);
  }
}

TEST_CASE("a saved BlindBeamformer goes on as it would have, through restarts and late answers") {
  for (const bp::Grid grid : {bp::Grid{}, {1, 20}}) {
    bp::BeamRig<> rig(20, {.counts = 30});
    bp::BlindBeamformer<> learner(20, {.grid = grid});
    auto probes = learner.ask(5);
    auto copy = learner;
    for (int t = 0; t < 900; ++t) {
      copy = support::loaded<bp::BlindBeamformer<>>(support::saved(copy));
      auto& probe = probes[t * t % 5];
      const int jumps = t / 250;
      const double loss = rig.respond(probe.direction).feedback + 1e3 * jumps;
      learner.tell(probe.ticket, loss);
      copy.tell(probe.ticket, loss);
      probe = learner.ask();
      REQUIRE(copy.ask().direction == probe.direction);
    }
    CHECK(learner.health().recalibrations > 0);
  }
}

}  // namespace
