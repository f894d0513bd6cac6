#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <beam/subject.hpp>
#include <support/saved.hpp>
#include <support/seeds.hpp>
#include "../../bench/arena/beams/bench.hpp"
#include "../../bench/arena/beams/grids.hpp"

namespace {

namespace beams = arena::beams;

bp::BlindBeamformer<> on_its_grid(const beams::Setup& setup, int seed) {
  return bp::BlindBeamformer<>(
      setup.dimension, {.settings = setup.options.settings, .grid = setup.grid, .seed = seed});
}

/// The readings over d to a focus that `share` of the seeds need at most.
double grid_readings(const beams::Setup& setup, double share, int seeds = 10) {
  return support::quantile(share, seeds, [&](int seed) {
    beams::Bench bench(setup, seed);
    auto learner = on_its_grid(setup, seed);
    return beams::readings_to_focus(learner, bench, 30);
  });
}

TEST_CASE("an aperture's transforms are the sums over its plane waves") {
  bp::Random random(0, 2);
  for (const bp::Grid grid : {bp::Grid{1, 7}, {5, 1}, {3, 6}, {4, 4}}) {
    const bp::detail::Aperture aperture(grid);
    bp::Matrix<ComplexDouble> waves(aperture.waves(), aperture.elements());
    for (Index j = 0; j < waves.rows(); ++j) {
      for (Index k = 0; k < waves.cols(); ++k) {
        const double turns = (aperture.tilt(j) * (aperture.place(k) - aperture.place(0))).sum();
        waves(j, k) = std::polar(1 / std::sqrt(waves.cols()), -beams::turn * turns);
      }
    }
    const auto pattern = random.unit_vector<ComplexFloat>(waves.cols());
    const auto amplitudes = random.unit_vector<ComplexFloat>(waves.rows());
    CHECK((aperture.spectrum(pattern) - waves.cast<ComplexFloat>() * pattern).norm() < 1e-5);
    CHECK(
        (aperture.gains(amplitudes) - waves.cast<ComplexFloat>().transpose() * amplitudes).norm() <
        1e-5);
    const Eigen::ArrayXd blurred = aperture.blurred(bp::Vector<double>::Unit(waves.rows(), 3), 0.5);
    CHECK(std::abs(blurred.sum() - 1) < 1e-12);
    CHECK(blurred[3] == blurred.maxCoeff());
  }
}

TEST_CASE("BlindBeamformer refuses a grid that is not its own") {
  for (const bp::Grid grid : {bp::Grid{3, 5}, {0, 16}, {-4, -4}, {16, 0}, {5, 3}})
    CHECK(support::refuses("grid", [&] { bp::BlindBeamformer<>(16, {.grid = grid}); }));
  CHECK(support::refuses("grid", [] { bp::BlindBeamformer<>(1 << 19, {.grid = {2, 1 << 18}}); }));
}

TEST_CASE("on a grid, two paths take under d readings on any table") {
  const bp::Grid grid{12, 16};
  for (const bp::Settings& settings : support::tables()) {
    CAPTURE(settings.size());
    const bp::BeamRigOptions options{.settings = settings, .read_noise = 0.05};
    CHECK(grid_readings(beams::on_grid("", grid, options, beams::arrivals(grid, {1, 0.3})), 0.7) <
          0.85);
  }
}

TEST_CASE("on a grid, a direct path, glitches, a scale or an offset do no harm") {
  const bp::Grid grid{1, 200};
  const bp::BeamRigOptions plain{.settings = bp::phase_levels(4), .read_noise = 0.3};
  bp::BeamRigOptions direct = plain;
  direct.direct_path = {2, -2};
  const beams::Meter scaled = [](beams::Rig& rig, double power, double, bp::Random&) {
    return 1e-40 * (rig.read(power) - 1e4);
  };
  const beams::Medium medium = beams::arrivals(grid, {1, 0.3});
  CHECK(grid_readings(beams::on_grid("", grid, direct, medium), 0.7) < 0.5);
  CHECK(grid_readings(beams::on_grid("", grid, plain, medium, scaled), 0.7) < 0.5);
  CHECK(grid_readings(beams::on_grid("", grid, plain, medium, beams::faulty(0.02, 1, 1e6)), 0.7) <
        0.5);
}

TEST_CASE("a grid costs little if the gains have no structure, or errors of their own", "[long]") {
  const bp::Grid grid{16, 16};
  for (const beams::Medium& medium : {beams::speckles(1), beams::arrivals(grid, {1}, 0, 0.8)}) {
    beams::Setup setup = beams::on_grid("", grid, {.counts = 10}, medium);
    const double with = grid_readings(setup, 0.8, 20);
    setup.grid = {};
    CHECK(with < 1.3 * grid_readings(setup, 0.8, 20));
  }
}

TEST_CASE("on a grid, an aberration takes under d/2 readings", "[long]") {
  const bp::Grid grid{24, 24};
  CHECK(grid_readings(beams::on_grid("", grid, {.counts = 10}, beams::aberration(grid, 4, 1.5)),
                      0.8) < 0.5);
}

TEST_CASE("on a grid, sequences may come back in any order or never, across a save") {
  const bp::Grid grid{10, 12};
  const beams::Setup setup =
      beams::on_grid("", grid, {.counts = 30}, beams::arrivals(grid, {1, 0.3}));
  for (const Index count : {1, 9, 500}) {
    CAPTURE(count);
    beams::Bench bench(setup, 1);
    auto learner = on_its_grid(setup, 1);
    bp::Random random(1, 2);
    while (learner.rounds() < 500 + 3 * count) {
      auto probes = learner.ask(count);
      auto copy = support::loaded<bp::BlindBeamformer<>>(support::saved(learner));
      for (; !probes.empty(); probes.pop_back()) {
        if (random.uniform() < 0.05) continue;
        const double loss = bench.loss(probes.back().direction);
        learner.tell(probes.back().ticket, loss);
        copy.tell(probes.back().ticket, loss);
      }
      REQUIRE(copy.best() == learner.best());
      REQUIRE(copy.ask().direction == decltype(learner)(learner).ask().direction);
    }
    CHECK(bench.rig.share(learner.best()) > 0.9);
  }
}

TEST_CASE("on a grid, a good guess is kept and a wrong one outgrown") {
  const bp::Grid grid{16, 16};
  const beams::Setup setup = beams::on_grid("", grid, {.counts = 10}, beams::arrivals(grid, {1}));
  for (int seed = 0; seed < 4; ++seed) {
    beams::Bench bench(setup, seed);
    bp::BlindBeamformer<> right(bp::guess(bench.rig.best_pattern()), {.grid = grid, .seed = seed});
    for (; right.rounds() < 400; bench.play(right, 10))
      REQUIRE(bench.rig.share(right.best()) > 0.95);
    bp::BlindBeamformer<> wrong(bp::guess(setup.rig(seed + 1).best_pattern()),
                                {.grid = grid, .seed = seed});
    CHECK(beams::readings_to_focus(wrong, bench, 10) < 3.5);
  }
}

TEST_CASE("on a grid, health tells a sound rig from a late one, and finds no false saturation") {
  const bp::Grid grid{8, 8};
  const auto setup = beams::on_grid("", grid, {.counts = 10}, beams::arrivals(grid, {1, 0.3}));
  int mute = 0;
  int fooled = 0;
  for (int seed = 0; seed < 20; ++seed) {
    beams::Bench bench(setup, seed);
    auto sound = on_its_grid(setup, seed);
    auto late = sound;
    beams::readings_to_focus(sound, bench, 10);
    bench.play(sound, 20);
    mute += sound.health().responds ? 0 : 1;
    bench.play(sound, 600);
    CHECK(sound.health().saturated == 0);

    bool responded = false;
    for (double last = 0; late.rounds() < 200; responded = responded || late.health().responds)
      late.update(std::exchange(last, bench.loss(late.predict())));
    fooled += responded ? 1 : 0;
  }
  CHECK(mute <= 2);
  CHECK(fooled <= 1);
}

TEST_CASE("minus the squared sum of the roots of several powers gives even spots") {
  // The weakest spot over the brightest.
  const auto evenness = [](bool roots) {
    return quantile(0.5, 5, [&](int seed) {
      const beams::Gains gains = bp::speckle_gains(128, seed, 3);
      const auto powers = [&](const beams::Rig::Action& pattern) -> Eigen::ArrayXd {
        return (gains.transpose() * pattern).cwiseAbs2();
      };
      bp::BlindBeamformer<> learner(128, {.seed = seed});
      for (int t = 0; t < 2000; ++t) {
        const Eigen::ArrayXd spots = powers(learner.predict());
        learner.update(roots ? -std::pow(spots.sqrt().sum(), 2) : -spots.sum());
      }
      return powers(learner.best()).minCoeff() / powers(learner.best()).maxCoeff();
    });
  };
  CHECK(evenness(true) > 0.5);
  CHECK(evenness(false) < 0.25);
}

}  // namespace
