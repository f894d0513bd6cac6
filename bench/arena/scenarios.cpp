#include <arena/detectors.hpp>
#include <arena/rigs.hpp>
#include <arena/scenarios.hpp>
#include <bandit_pca/simulation/fixed_matrix.hpp>
#include <bandit_pca/simulation/lower_bound.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <numbers>
#include <support/csv.hpp>

namespace arena {
namespace {

using Complex = std::complex<double>;
using Schedule = Targets<>::Schedule;
constexpr std::int64_t usual_horizon = 200'000;

/// The regret against the environment that `make(seed)` gives, times `scale`.
template <std::invocable<int> Make>
Scenario regret(std::string group, std::string name, Setting setting, const Make& make,
                std::string measure = "regret", double scale = 1) {
  const auto run = [=](const Contender& contender, int seed) {
    auto environment = make(seed);
    Player<typename decltype(environment)::Action::Scalar> player(contender, setting, seed);
    return scale * bp::regret(player, environment, setting.horizon);
  };
  return {std::move(group),
          std::move(name),
          std::move(measure),
          setting,
          run,
          setting.horizon * setting.dimension > 20'000'000};
}

Levels steady(std::int64_t /*round*/) { return {}; }

/// r for targets that follow `schedule`, under noise of this variance.
Setting setting_of(Index d, std::int64_t horizon, double variance, const Schedule& schedule) {
  double total = 0;
  const std::int64_t stride = 1 + horizon / 500'000;
  for (std::int64_t t = 0; t < horizon; t += stride) {
    const auto [a, b, zero] = schedule(t);
    total += std::pow(zero - a, 2) + std::pow(zero - b, 2) + (d - 2) * zero * zero;
  }
  return {d, horizon, total * stride / horizon + d * variance};
}

template <bp::AnyScalar Scalar = double>
Scenario metered(std::string group, std::string name, Setting setting, const Meter& meter,
                 const Schedule& schedule = steady) {
  return regret(std::move(group), std::move(name), setting, [=](int seed) {
    return Targets<Scalar>(setting.dimension, seed, meter, schedule);
  });
}

template <bp::AnyScalar Scalar = double>
Scenario targets(std::string group, std::string name, double noise,
                 const Schedule& schedule = steady, Index d = 32,
                 std::int64_t horizon = usual_horizon) {
  return metered<Scalar>(std::move(group), std::move(name),
                         setting_of(d, horizon, noise * noise, schedule), gaussian(noise),
                         schedule);
}

/// A fixed matrix with these eigenvalues and random eigenvectors.
Scenario spectrum(std::string group, std::string name, const Eigen::VectorXd& values, double noise,
                  std::int64_t horizon) {
  const Index d = values.size();
  return regret(std::move(group), std::move(name),
                {d, horizon, values.squaredNorm() + d * noise * noise}, [=](int seed) {
                  bp::Matrix<double> basis = bp::Random(seed, 2).normal_matrix(d, d);
                  bp::detail::gram_schmidt(basis, 0, d);
                  const bp::Matrix<double> matrix = basis * values.asDiagonal() * basis.transpose();
                  return bp::FixedMatrix<>(matrix, {.noise = noise, .seed = seed});
                });
}

template <bp::AnyScalar Scalar>
Scenario drift(std::string group, std::string name, Index d, double coherence, double noise) {
  const std::int64_t horizon = 300'000;
  return regret(
      std::move(group), std::move(name), {d, horizon, 1 + d * noise * noise},
      [=](int seed) { return Drift<Scalar>(d, coherence, {.noise = noise, .seed = seed}); },
      "mean loss", 1.0 / horizon);
}

/// Plays until `best()` holds 0.9 of `target`, or for `limit` rounds. Returns the rounds.
double rounds_to_find(Player<double>& player, Targets<>& rig, const Eigen::VectorXd& target,
                      std::int64_t limit) {
  bp::Simulation simulation(player, rig);
  std::int64_t rounds = 0;
  while (rounds < limit && std::norm(player.best().dot(target)) < 0.9) {
    // Looking takes O(d³) for some learners, so look ever less often: the count is up to 3% high.
    const std::int64_t stage = std::max(player.dimension() / 4, rounds / 32);
    simulation.run(stage);
    rounds += stage;
  }
  return static_cast<double>(std::min(rounds, limit));
}

Scenario start_up(Index d, double noise, const std::string& label) {
  const Setting setting{d, 1000 * d, 1 + d * noise * noise};
  return {"start-up",
          std::string("d").append(std::to_string(d)).append("-").append(label),
          "readings/d",
          setting,
          [=](const Contender& contender, int seed) {
            Player<double> player(contender, setting, seed);
            Targets<> rig(d, seed, gaussian(noise));
            return rounds_to_find(player, rig, rig.a(), setting.horizon) / d;
          },
          d > 128};
}

/// The rounds to find the new target after the last of `switches`, `apart` rounds apart.
Scenario recovery(std::string name, std::int64_t apart, int switches) {
  const std::int64_t limit = 100'000;
  const Setting setting{32, apart * switches + limit, 1.32};
  return {
      "recovery",
      std::move(name),
      "rounds",
      setting,
      [=](const Contender& contender, int seed) {
        Player<double> player(contender, setting, seed);
        Targets<> rig(32, seed, gaussian(0.1), [=](std::int64_t t) {
          return std::min<std::int64_t>(t / apart, switches) % 2 == 0 ? Levels{1, 0} : Levels{0, 1};
        });
        bp::Simulation(player, rig).run(apart * switches);
        return rounds_to_find(player, rig, switches % 2 == 0 ? rig.a() : rig.b(), limit);
      },
      apart * switches > limit};
}

std::vector<Scenario> stationary() {
  const std::string group = "stationary";
  Eigen::MatrixXd images =
      examples::csv::read(SOURCE_DIR "/examples/data/digits8x8.csv", {.ignore = {"label"}}).samples;
  images.colwise() -= images.rowwise().mean().eval();
  images /= images.colwise().norm().maxCoeff();
  const double images_r = images.colwise().squaredNorm().cwiseAbs2().mean();
  return {
      targets(group, "clean", 0),
      targets(group, "noisy", 0.1),
      targets(group, "very-noisy", 0.5),
      targets<Complex>(group, "complex", 0.1),
      metered(group, "shots", {32, usual_horizon, 32}, shot_noise(1)),
      regret(group, "spiked", {32, usual_horizon, 1}, [](int seed) { return Spiked(32, seed); }),
      regret(group, "digits", {64, usual_horizon, images_r},
             [=](int seed) { return bp::SampleStream<>(images, {.seed = seed}); }),
      spectrum(group, "full-rank", Eigen::VectorXd::LinSpaced(32, 0, 1), 0.1, usual_horizon)};
}

std::vector<Scenario> changing() {
  const auto late = [](std::int64_t t) { return t < usual_horizon / 3 ? 0.0 : 1.0; };
  return {targets("needle", "needle", 0.5, steady, 128, 4'000'000),
          targets("changing", "switch", 0.1,
                  [=](std::int64_t t) {
                    return Levels{1 - late(t), late(t)};
                  }),
          targets("changing", "decoy", 0.1,
                  [=](std::int64_t t) {
                    return Levels{0.4, late(t)};
                  }),
          drift<Complex>("changing", "drift-100000", 16, 100'000, 0.1),
          drift<Complex>("changing", "drift-20000", 16, 20'000, 0.1),
          recovery("after-100000", 100'000, 1),
          recovery("after-1000000", 1'000'000, 1),
          recovery("after-10000000", 10'000'000, 1),
          recovery("twentieth", 100'000, 20)};
}

std::vector<Scenario> traps() {
  std::vector<Scenario> all;
  for (const int period : {100, 2000, 40'000}) {
    const auto wave = [=](std::int64_t t) {
      return std::sin(2 * std::numbers::pi * (t % period) / period);
    };
    all.push_back(targets("traps", "fading-" + std::to_string(period), 0.1,
                          [=](std::int64_t t) { return Levels{1 + 0.8 * wave(t)}; }));
    all.push_back(targets("traps", "zero-" + std::to_string(period), 0.1, [=](std::int64_t t) {
      return Levels{1, 0, 0.5 * wave(t)};
    }));
  }
  for (const int period : {20, 200, 2000}) {
    all.push_back(targets("traps", "turns-" + std::to_string(period), 0.1, [=](std::int64_t t) {
      return t % period < 0.6 * period ? Levels{1, 0} : Levels{0, 1};
    }));
  }
  return all;
}

std::vector<Scenario> start_ups() {
  std::vector<Scenario> all;
  for (const Index d : {32, 128, 512}) {
    all.insert(all.end(),
               {start_up(d, 0, "clean"), start_up(d, 0.02, "0.02"), start_up(d, 0.1, "0.1")});
  }
  return all;
}

std::vector<Scenario> further() {
  const std::string group = "further";
  const Eigen::VectorXd ramp = Eigen::VectorXd::LinSpaced(48, 1, 48);
  return {targets(group, "d2", 0.1, steady, 2, 10'000),
          metered<Complex>(group, "qubit", {2, 10'000, 2}, shot_noise(1)),
          targets(group, "short", 0.05, steady, 4, 500),
          metered(group, "heavy-tails", {24, 100'000, 2}, heavy_tailed(0.2)),
          targets(
              group, "close-rival", 0.05,
              [](std::int64_t) {
                return Levels{1, 0.9};
              },
              16, 100'000),
          spectrum(group, "power-law", -ramp.cwiseInverse(), 0.03, 100'000),
          regret(group, "lower-bound", {8, 100'000, 8},
                 [](int seed) { return bp::LowerBound<>(8, 100'000, seed); }),
          drift<double>(group, "quiet-drift", 48, 200'000, 0.02),
          targets(group, "d1000", 0.003, steady, 1000, 100'000)};
}

/// 1 − |a*best()|² after the last round.
template <bp::AnyScalar Scalar = double>
Scenario final_error(std::string name, Index d, std::int64_t horizon, const Meter& meter,
                     const Schedule& schedule = steady) {
  const Setting setting{d, horizon, static_cast<double>(d)};
  const auto run = [=](const Contender& contender, int seed) {
    Player<Scalar> player(contender, setting, seed);
    Targets<Scalar> rig(d, seed, meter, schedule);
    bp::Simulation(player, rig).run(horizon);
    return 1 - std::norm(rig.a().dot(player.best()));
  };
  return {"detectors", std::move(name), "error", setting, run, horizon >= 1'000'000};
}

Scenario on_an_axis() {
  const Index d = 64;
  const Setting setting{d, 1000 * d, 1};
  return {"detectors", "axis", "readings/d", setting, [=](const Contender& contender, int seed) {
            Player<double> player(contender, setting, seed);
            Targets<> rig(d, seed, gaussian(0));
            rig.aim_at_axis();
            return rounds_to_find(player, rig, rig.a(), setting.horizon) / d;
          }};
}

std::vector<Scenario> detectors() {
  const auto misread = [](std::string name, const Meter& meter, double zero = 0) {
    return metered("detectors", std::move(name), {16, 100'000, 1.16, zero - 1.3, zero + 0.3},
                   meter);
  };
  const Schedule hum = [](std::int64_t t) {
    return Levels{1, 0, 5 * std::cos(std::numbers::pi * (t % 200) / 100)};
  };
  const Schedule bursts = [](std::int64_t t) {
    return bp::Random(t, 2).uniform() < 0.003 ? Levels{4 / 0.003, 0} : Levels{0, 1};
  };
  const Schedule blocked = [](std::int64_t t) { return Levels{t < 100'000 ? 1.0 : 0.0}; };
  return {misread("no-glitches", glitching(0, 0)),
          misread("glitches-3", glitching(0.01, 3)),
          misread("glitches-100", glitching(0.01, -100)),
          misread("dropouts", dropping_out(0.003, -100), -100),
          misread("gain-falls", changing_gain(20'000, 1e-8)),
          targets("detectors", "hum", 0.01, hum, 16),
          on_an_axis(),
          final_error("clicks", 16, 2'000'000, clicking(0.01, 0)),
          final_error("noisy-clicks", 16, 2'000'000, clicking(0.01, 1e-6)),
          final_error("bursts", 8, 1'000'000, gaussian(0), bursts),
          final_error<Complex>("whole-counts", 32, 20'000, rounding(5)),
          final_error("blocked", 16, 102'000, gaussian(0.1), blocked)};
}

}  // namespace

std::vector<Scenario> scenarios() {
  std::vector<Scenario> all;
  for (const auto& part :
       {stationary(), changing(), traps(), start_ups(), further(), detectors()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace arena
