#pragma once

#include <bandit_pca/beam/aperture.hpp>
#include "rigs.hpp"

/// Rigs whose gains have structure on a grid.
namespace arena::beams {

/// Gains of `gain(x, y)`, where both run from −1 to 1 across the grid.
inline Gains across(bp::Grid grid, const std::function<Complex(double, double)>& gain) {
  Gains gains(grid.rows * grid.columns, 1);
  const auto place = [](Index k, Index side) { return (2.0 * k + 1) / side - 1; };
  for (Index k = 0; k < gains.size(); ++k)
    gains(k) = gain(place(k % grid.columns, grid.columns), place(k / grid.columns, grid.rows));
  return gains.normalized();
}

/// Paths of these powers from uniform directions, with a `curvature` in radians at the edge, and
/// an `error` in radians on each element.
inline Medium arrivals(bp::Grid grid, const std::vector<double>& powers, double curvature = 0,
                       double error = 0) {
  return [=](Index d, int seed) {
    bp::Random random(seed, 5);
    Gains gains = Gains::Zero(d, 1);
    for (const double power : powers) {
      const double phase = random.uniform();
      const double u = grid.columns * random.uniform() / 2;
      const double v = grid.rows * random.uniform() / 2;
      gains +=
          std::sqrt(power) * across(grid, [&](double x, double y) {
            return std::polar(1.0, turn * (phase + u * x + v * y) + curvature * (x * x + y * y));
          });
    }
    for (Index k = 0; k < d; ++k) gains(k) *= std::polar(1.0, error * random.normal());
    return Gains(gains.normalized());
  };
}

/// A phase of this rms, which is a polynomial with normal coefficients.
inline Medium aberration(bp::Grid grid, int degree, double rms) {
  return [=](Index d, int seed) {
    bp::Random random(seed, 5);
    Eigen::ArrayXd phase = Eigen::ArrayXd::Zero(d);
    for (int i = 0; i <= degree; ++i) {
      for (int j = 0; i + j <= degree; ++j) {
        const auto term = [&](double x, double y) { return std::pow(x, i) * std::pow(y, j); };
        phase += random.normal() * across(grid, term).col(0).real().array();
      }
    }
    phase -= phase.mean();
    phase *= rms / std::sqrt(phase.square().mean());
    return Gains((Complex(0, 1) * phase).exp().matrix().normalized());
  };
}

/// Normal gains, whose spectrum is a Gaussian about straight ahead that covers so many `beams`.
inline Medium forward_scatter(bp::Grid grid, double beams) {
  return [=](Index d, int seed) {
    bp::Random random(seed, 5);
    const double deviation = std::sqrt(beams / (2 * turn));
    Gains gains = Gains::Zero(d, 1);
    for (int wave = 0; wave < 5 * beams; ++wave) {
      const Complex tilt = deviation * std::numbers::sqrt2 * random.normal<Complex>();
      gains += random.normal<Complex>() * across(grid, [&](double x, double y) {
                 return std::polar(1.0, turn / 2 * (tilt.real() * x + tilt.imag() * y));
               });
    }
    return Gains(gains.normalized());
  };
}

inline Setup on_grid(std::string name, bp::Grid grid, bp::BeamRigOptions options, Medium medium,
                     Meter meter = plain) {
  return {std::move(name),   grid.rows * grid.columns, std::move(options),
          std::move(medium), std::move(meter),         grid};
}

inline std::vector<Setup> grid_setups() {
  const auto array = [](Index levels, double noise) {
    return bp::BeamRigOptions{
        .settings = bp::phase_levels(levels), .flicker = 0.025, .read_noise = noise};
  };
  const bp::Grid line{1, 256}, small{16, 16}, large{32, 32};
  const std::vector three{1.0, 0.5, 0.25};
  return {on_grid("one-path", line, array(4, 0.3), arrivals(line, {1})),
          on_grid("one-path-noisy", line, array(4, 10), arrivals(line, {1})),
          on_grid("three-paths", line, array(4, 0.3), arrivals(line, three)),
          on_grid("three-paths-noisy", small, array(8, 5), arrivals(small, three)),
          on_grid("surface", large, array(2, 3), arrivals(large, {1, 0.1})),
          on_grid("near-field", large, array(4, 3), arrivals(large, {1}, 5)),
          on_grid("aberration", large, {.counts = 10}, aberration(large, 5, 2)),
          on_grid("forward-scatter", large, {.counts = 10}, forward_scatter(large, 40)),
          on_grid("aberration-dim", large, {.counts = 0.1}, aberration(large, 5, 2)),
          on_grid("element-errors", line, array(4, 0.3), arrivals(line, {1}, 0, 0.8)),
          on_grid("no-structure", small, {.counts = 10}, speckles(1))};
}

/// No constant and no mechanism was chosen on these.
inline std::vector<Setup> held_out_grids() {
  const bp::Grid line{1, 100}, panel{12, 20}, square{24, 24}, wide{48, 48};
  const std::vector four{1.0, 0.7, 0.4, 0.2};
  return {
      on_grid("four-paths", panel, {.settings = bp::phase_levels(8), .read_noise = 1},
              arrivals(panel, four)),
      on_grid("short-line", line, {.settings = bp::phase_levels(3), .counts = 5},
              arrivals(line, {1, 0.3})),
      on_grid("mirrors", square, {.settings = bp::on_off(), .counts = 30},
              aberration(square, 3, 1.5)),
      on_grid("measured-table", square, {.settings = measured_table(6, 0.8, 0.3), .read_noise = 1},
              arrivals(square, {1, 0.2})),
      on_grid("direct-path", square,
              {.settings = bp::phase_levels(4), .read_noise = 1, .direct_path = {2, 3}},
              arrivals(square, {1, 0.2})),
      on_grid("background", wide, {.background = 20, .counts = 2}, aberration(wide, 4, 1.5)),
      on_grid("glitches", panel, {.read_noise = 0.5}, arrivals(panel, {1, 0.3}),
              faulty(0.02, 1, 1000)),
      on_grid("speckle-1-bit", panel, {.settings = bp::phase_levels(2), .read_noise = 0.3},
              speckles(1))};
}

}  // namespace arena::beams
