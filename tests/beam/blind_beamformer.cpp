#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/baselines/dual_reference.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <beam/subject.hpp>
#include <support/allocations.hpp>
#include <support/ask_and_tell.hpp>
#include <support/seeds.hpp>
#include "../../bench/arena/beams/bench.hpp"

namespace {

namespace beams = arena::beams;
using Beamformer = bp::BlindBeamformer<ComplexDouble>;

using support::quantile;

template <bp::Learner L = Beamformer>
double readings(const beams::Setup& setup, int seeds = 9) {
  return quantile(0.5, seeds, [&](int seed) {
    beams::Bench bench(setup, seed);
    L learner(setup.dimension, {.settings = setup.options.settings});
    return beams::readings_to_focus(learner, bench, 300);
  });
}

TEMPLATE_TEST_CASE("BlindBeamformer conforms", "", ComplexFloat, ComplexDouble) {
  using Subject = support::BeamSubject<bp::BlindBeamformer<TestType>>;
  support::check_conformance<Subject>();
  support::check_ask_and_tell<Subject>();
}

TEST_CASE("BlindBeamformer refuses tables and guesses that make no sense") {
  const std::vector<bp::Settings> tables{{1.0},
                                         {1.0, 1.0},
                                         {0.0, 0.0},
                                         {1.0, support::nan},
                                         {1.0, {0, support::infinity}},
                                         {1e30, 0.0},
                                         bp::Settings(bp::max_settings + 1, 1.0)};
  for (const bp::Settings& settings : tables)
    CHECK(support::refuses("settings", [&] { Beamformer(4, {.settings = settings}); }));
  CHECK(support::refuses("dimension", [] { Beamformer(bp::max_elements + 1); }));
  CHECK(support::refuses("guess", [] { Beamformer(bp::guess(Eigen::Vector3d::Zero())); }));
  CHECK(support::refuses("guess", [] { Beamformer(bp::guess(Eigen::Matrix3d::Identity())); }));
  Beamformer learner(4);
  CHECK(support::refuses("count", [&] { (void)learner.ask(-1); }));
  (void)learner.ask();
  CHECK(support::refuses("flight", [&] { (void)learner.ask(bp::max_in_flight); }));
  CHECK(learner.in_flight() == 1);
}

TEST_CASE("BlindBeamformer's indices name its settings, and the first of equal ones") {
  const bp::Settings table{{0, 2}, 2.0, {0, 2}, -2.0, 0.1};
  Beamformer learner(70, {.settings = table});
  bp::BeamRig<> rig(70, {.settings = table});
  const auto check = [&](const Beamformer::Action& pattern, const Beamformer::Indices& indices) {
    REQUIRE((pattern == indices.unaryExpr([&](int index) { return table.at(index); })));
    REQUIRE((indices.array() != 2).all());
  };
  for (int t = 0; t < 150; ++t) {
    check(learner.predict(), learner.predict_indices());
    const auto probe = learner.ask();
    check(probe.direction, probe.indices);
    learner.update(rig.respond(learner.predict()).feedback);
    learner.tell(probe.ticket, rig.respond(probe.direction).feedback);
  }
  check(learner.best(), learner.best_indices());
  CHECK(rig.share(learner.best()) > 0.9);
  CHECK(Beamformer(3).predict_indices().size() == 0);
}

TEMPLATE_TEST_CASE("BlindBeamformer finds the best pattern, at any scale and offset", "",
                   ComplexFloat, ComplexDouble) {
  for (const bp::Settings& settings : support::tables()) {
    for (const auto& [d, scale, offset] : {std::tuple{1, 1.0, 0.0},
                                           {2, 1e-30, 0.0},
                                           {3, 1.0, 0.0},
                                           {21, 1e40, 1e44},
                                           {100, 1.0, -500.0}}) {
      CAPTURE(settings.size(), d);
      const double share = quantile(0.5, 3, [&, d = d, scale = scale, offset = offset](int seed) {
        bp::BeamRig<TestType> rig(d, {.settings = settings, .read_noise = 0.02, .seed = seed});
        bp::BlindBeamformer<TestType> learner(d, {.settings = settings});
        for (int t = 0; t < 300 + 10 * d; ++t)
          learner.update(offset + scale * rig.respond(learner.predict()).feedback);
        return rig.share(learner.best());
      });
      CHECK(share > 0.95);
    }
  }
}

TEST_CASE("BlindBeamformer survives readings of any size") {
  using Subject = support::BeamSubject<bp::BlindBeamformer<ComplexFloat>>;
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed, 2);
    auto learner = Subject::make(seed % 2 == 0 ? 5 + seed / 2 : 70 + seed, random);
    double scale = 1;
    for (int t = 0; t < 1500; ++t) {
      if (random.index(seed % 4 < 2 ? 100 : 3) == 0)
        scale = std::pow(10, 399 * random.uniform() - 300);
      Subject::check_action(learner, learner.predict());
      learner.update(seed == 0 ? 1
                               : scale *
                                     (random.uniform() -
                                      std::norm(learner.predict()[0] + learner.predict()[1])) /
                                     2);
    }
    Subject::check_action(learner, learner.best());
    CHECK_FALSE(std::isnan(learner.best_loss().mean + learner.best_loss().standard_error));
    CHECK_NOTHROW(support::loaded<Subject::Learner>(support::saved(learner)));
  }
}

TEST_CASE("BlindBeamformer's rounds allocate nothing, even when the rig changes") {
  for (const Index d : {64, 300}) {
    for (const bp::Settings& settings : {bp::Settings(), bp::phase_levels(4)}) {
      Beamformer learner(d, {.settings = settings});
      bp::BeamRig<> rig(d, {.settings = settings, .counts = 3});
      CHECK(support::allocations_in([&] {
              for (int t = 0; t < 12 * d; ++t)
                learner.update(rig.respond(learner.predict()).feedback + (t < 10 * d ? 0 : 1e4));
            }) == 0);
    }
  }
}

TEST_CASE("BlindBeamformer takes sequences in any order, of which some are lost") {
  for (const Index count : {7, 200, 1500}) {
    CAPTURE(count);
    const double share = quantile(0.5, 3, [&](int seed) {
      bp::BeamRig<> rig(200, {.counts = 10, .seed = seed});
      Beamformer learner(200, {.seed = seed});
      bp::Random random(seed, 2);
      while (learner.rounds() < 1200 + 2 * count) {
        auto probes = learner.ask(count);
        for (; !probes.empty(); probes.pop_back()) {
          std::swap(probes.back(), probes[random.index(std::ssize(probes))]);
          const double fate = random.uniform();
          if (fate < 0.03) learner.discard(probes.back().ticket);
          if (fate > 0.06)
            learner.tell(probes.back().ticket, rig.respond(probes.back().direction).feedback);
        }
      }
      return rig.share(learner.best());
    });
    CHECK(share > 0.9);
  }
}

TEST_CASE("BlindBeamformer keeps a good guess, and outgrows a wrong one") {
  const beams::Setup setup{"", 256, {.counts = 10}};
  for (int seed = 0; seed < 5; ++seed) {
    beams::Bench bench(setup, seed);
    Beamformer learner(bp::guess(1e-200 * bench.rig.best_pattern()), {.seed = seed});
    for (; learner.rounds() < 1500; bench.play(learner, 20))
      REQUIRE(bench.rig.share(learner.best()) > 0.9);
  }
  const double misled = quantile(0.5, 9, [&](int seed) {
    beams::Bench bench(setup, seed);
    Beamformer learner(bp::guess(setup.rig(seed + 1).best_pattern()), {.seed = seed});
    return beams::readings_to_focus(learner, bench, 20);
  });
  CHECK(misled < 1.2 * readings(setup));

  const Eigen::Vector4d mirrors(1, 0, 0, 1);
  CHECK((Beamformer(bp::guess(mirrors), {.settings = bp::on_off()}).best() == mirrors));
}

TEST_CASE("BlindBeamformer takes its own best pattern as a guess, on any table") {
  std::vector<bp::Settings> tables = support::tables();
  tables.push_back({0.1, 1.0});
  tables.push_back({std::polar(0.3, 1.0), 2.0});
  tables.push_back(beams::measured_table(40, 0.75, 0.9));
  for (const bp::Settings& settings : tables) {
    CAPTURE(settings);
    bp::BeamRig<ComplexFloat> rig(200, {.settings = settings});
    const bp::BlindBeamformer<ComplexFloat> learner(bp::guess(rig.best_pattern()),
                                                    {.settings = settings});
    CHECK(learner.best().isApprox(rig.best_pattern()));
  }
}

TEST_CASE("BlindBeamformer keeps the answer of leaky mirrors when it starts again") {
  const bp::Settings leaky{0.1, 1.0};
  for (const double noise : {0, 1}) {
    CAPTURE(noise);
    beams::Bench bench({"", 200, {.settings = leaky, .counts = 100}}, 0);
    Beamformer learner(200, {.settings = leaky});
    bench.play(learner, 2000);
    const double before = bench.rig.share(learner.best());
    for (int t = 0; t < 1500; ++t) {
      (void)learner.predict();
      learner.update(noise * bp::Random(t).normal() - 1e4);
    }
    // Readings that are all equal, and brighter than any before, are a ceiling.
    REQUIRE((noise > 0 ? learner.health().recalibrations : learner.health().saturated) > 0);
    CHECK(bench.rig.share(learner.best()) > 0.95 * before);
  }
}

TEST_CASE("BlindBeamformer keeps its answer through a blocked beam, and follows a new medium") {
  const beams::Setup setup{"", 128, {.counts = 10, .read_noise = 0.5}};
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    beams::Bench bench(setup, seed);
    Beamformer learner(128, {.seed = seed});
    bench.play(learner, 2000);
    // Blocked, then open, then with another gain, and with another offset.
    for (const auto& [open, gain, offset] :
         {std::tuple{0, 1.0, 0.0}, {1, 1.0, 0.0}, {1, 1e-4, 0.0}, {1, 1e-4, 5.0}}) {
      for (int t = 0; t < 1500; ++t) {
        learner.update(offset - gain * bench.rig.read(open * bench.rig.power(learner.predict())));
        if (t % 100 == 0) REQUIRE(bench.rig.share(learner.best()) > 0.85);
      }
    }
    beams::Bench other(setup, seed + 10);
    other.play(learner, 1200);
    CHECK(other.rig.share(learner.best()) > 0.9);
  }
}

TEST_CASE("BlindBeamformer's best_loss covers the truth, and narrows") {
  CHECK(Beamformer(8).best_loss().standard_error == support::infinity);
  int misses = 0;
  const double last_error = quantile(0.5, 11, [&](int seed) {
    beams::Bench bench({"", 100, {.background = 5, .counts = 10}}, seed);
    Beamformer learner(100, {.seed = seed});
    for (const Index rounds : {50, 150, 400, 2400}) {
      bench.play(learner, rounds);
      const auto [loss, error] = learner.best_loss();
      misses += std::abs(loss + 5 + bench.rig.power(learner.best())) > 3 * error ? 1 : 0;
    }
    return learner.best_loss().standard_error / bench.rig.best_power();
  });
  CHECK(last_error < 0.1);
  CHECK(misses <= 2);
}

TEST_CASE("BlindBeamformer needs fewer readings than dual reference", "[long]") {
  const beams::Group steady = beams::groups()[0];
  double logs = 0;
  for (const beams::Setup& setup : steady.setups) {
    CAPTURE(setup.name);
    // With several speckles, which local maximum a method nears first is much luck.
    const int seeds = setup.name == "four-spots" ? 41 : 9;
    const double ratio = readings(setup, seeds) / readings<bp::DualReference<>>(setup, seeds);
    CHECK(ratio < 1);
    logs += std::log(ratio);
  }
  CHECK(std::exp(logs / 13) < 0.63);

  const beams::Medium one = beams::speckles(1);
  for (const beams::Setup& setup :
       std::vector<beams::Setup>{{"uneven", 110, {.flicker = 0.002}, beams::uneven(1.5)},
                                 {"two-photon", 256, {.flicker = 0.002}, one, beams::power_law(2)},
                                 {"small", 11, {.flicker = 0.002}}}) {
    CAPTURE(setup.name);
    CHECK(readings(setup) < readings<bp::DualReference<>>(setup));
  }
}

TEST_CASE("BlindBeamformer is little slowed by glitches, dropouts or a swinging source", "[long]") {
  beams::Setup setup{"", 256, {.counts = 10}};
  const double clean = readings(setup, 21);
  for (const beams::Meter& meter : {beams::faulty(0.01, 1, 1e6), beams::faulty(0.01, 1, -100),
                                    beams::faulty(0.01, 0, 0), beams::swinging(0.1, 500)}) {
    setup.meter = meter;
    CHECK(readings(setup, 21) < 1.3 * clean);
  }
}

TEST_CASE("BlindBeamformer sits out runs of dropouts", "[long]") {
  beams::Setup setup{"", 256, {.counts = 10}};
  const double clean = readings(setup);
  for (const double length : {10, 40}) {
    setup.meter = beams::outages(length, 300);
    CHECK(readings(setup) < 1.5 * clean);
  }
}

TEST_CASE("BlindBeamformer follows a drift, and plays well in use", "[long]") {
  const auto shares = [](const bp::BeamRigOptions& options, bool in_use) {
    beams::Bench bench({"", 256, options}, 0);
    Beamformer learner(256, {.in_use = in_use});
    return beams::track(learner, bench, 20'000);
  };
  CHECK(shares({.counts = 10, .coherence = 2560}, false).best > 0.65);
  CHECK(shares({.counts = 10, .coherence = 2560}, true).played > 0.47);
  CHECK(shares({.counts = 10}, true).played > 0.94);
}

TEST_CASE("BlindBeamformer betters the winner of a beam sweep, from whole decibels", "[long]") {
  const beams::Setup setup{
      "", 64, {.settings = bp::phase_levels(4)}, beams::paths(3), beams::whole_decibels};
  const double dip = quantile(0.5, 5, [&](int seed) {
    beams::Bench bench(setup, seed);
    const Beamformer::Action winner = beams::sweep_winner(bench);
    Beamformer learner(bp::guess(winner), {.settings = setup.options.settings});
    double least = 1;
    while (learner.rounds() < 256) {
      bench.play(learner, 16);
      least = std::min(least, bench.rig.power(learner.best()) / bench.rig.power(winner));
    }
    CHECK(bench.rig.power(learner.best()) >= bench.rig.power(winner));
    return 10 * std::log10(least);
  });
  CHECK(dip > -0.3);
}

}  // namespace
