#pragma once

#include <bandit_pca/beam/aperture.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

/// The rigs on which the beamformers are compared. docs/beamformer.md has the results.
namespace arena::beams {

namespace bp = bandit_pca;
using bp::Index;
using Complex = std::complex<double>;
using Gains = bp::Matrix<Complex>;
using Rig = bp::BeamRig<Complex>;

/// Draws a medium.
using Medium = std::function<Gains(Index dimension, int seed)>;
/// Turns the true power into a reading, by way of `rig.read`.
using Meter = std::function<double(Rig& rig, double power, double round, bp::Random&)>;

inline constexpr double turn = 2 * std::numbers::pi;

inline Medium speckles(Index count) {
  return [=](Index d, int seed) { return bp::speckle_gains(d, seed, count); };
}

/// One speckle, with element k of d lit by `amplitude(k, d, random)`.
inline Medium lit(const std::function<double(double, double, bp::Random&)>& amplitude) {
  return [=](Index d, int seed) {
    Gains gains = bp::speckle_gains(d, seed);
    bp::Random random(seed, 5);
    for (Index k = 0; k < d; ++k) gains(k) *= amplitude(k, d, random);
    return Gains(gains.normalized());
  };
}

/// A Gaussian beam on a square modulator, with this waist as a share of its side.
inline Medium gaussian_beam(double waist) {
  return lit([=](double k, double d, bp::Random&) {
    const double side = std::ceil(std::sqrt(d));
    const double x = (std::fmod(k, side) + 0.5) / side - 0.5;
    const double y = (std::floor(k / side) + 0.5) / side - 0.5;
    return std::exp(-(x * x + y * y) / (waist * waist));
  });
}

/// Log-normal amplitudes: a few elements carry most of the light, as in the modes of a fibre.
inline Medium uneven(double deviation) {
  return lit([=](double, double, bp::Random& r) { return std::exp(deviation * r.normal()); });
}

/// Plane waves on a line of antennas, from random angles and with random gains.
inline Medium paths(int count) {
  return [=](Index d, int seed) {
    bp::Random random(seed, 5);
    Gains gains = Gains::Zero(d, 1);
    for (int path = 0; path < count; ++path) {
      const auto gain = random.normal<Complex>();
      const double step = turn * random.uniform();
      for (Index k = 0; k < d; ++k) gains(k) += gain * std::polar(1.0, step * k);
    }
    return Gains(gains.normalized());
  };
}

/// A modulator that covers only part of a turn, and absorbs more at some phases.
inline bp::Settings measured_table(int count, double coverage, double absorption) {
  bp::Settings table;
  for (int k = 0; k < count; ++k) {
    const double phase = turn * coverage * std::pow(k / (count - 1.0), 1.3);
    table.push_back(std::polar(1 - absorption * std::pow(std::sin(phase / 2), 2), phase));
  }
  return table;
}

inline double plain(Rig& rig, double power, double /*round*/, bp::Random& /*random*/) {
  return rig.read(power);
}

inline Meter power_law(double exponent) {
  return [=](Rig& rig, double power, double, bp::Random&) {
    return rig.read(std::pow(power, exponent));
  };
}

/// A share of the readings is `factor` times the truth, plus `size`.
inline Meter faulty(double share, double factor, double size) {
  return [=](Rig& rig, double power, double, bp::Random& random) {
    return random.uniform() < share ? factor * rig.read(power) + size : rig.read(power);
  };
}

/// The detector reads only a little noise for `length` rounds in every `period`.
inline Meter outages(double length, double period) {
  return [=](Rig& rig, double power, double round, bp::Random& random) {
    return std::fmod(round, period) < period - length ? rig.read(power) : 0.01 * random.normal();
  };
}

inline Meter swinging(double depth, double period) {
  return [=](Rig& rig, double power, double round, bp::Random&) {
    return rig.read(power * (1 + depth * std::sin(turn * round / period)));
  };
}

/// A detector that levels off at `full`.
inline Meter saturating(double full) {
  return [=](Rig& rig, double power, double, bp::Random&) {
    return rig.read(power / (1 + power / full));
  };
}

/// What any user would put behind a meter that glitches: readings are held within three times the
/// range of the middle 80% of the last 64.
inline Meter clipped(const Meter& meter) {
  return [=, last = std::vector<double>()](Rig& rig, double power, double round,
                                           bp::Random& random) mutable {
    if (last.size() == 64) last.erase(last.begin());
    const double reading = last.emplace_back(meter(rig, power, round, random));
    std::vector<double> sorted = last;
    std::sort(sorted.begin(), sorted.end());
    const double low = sorted[sorted.size() / 10];
    const double high = sorted[sorted.size() - 1 - sorted.size() / 10];
    return std::clamp(reading, low - 3 * (high - low), high + 3 * (high - low));
  };
}

inline double whole_decibels(Rig& rig, double power, double /*round*/, bp::Random& /*random*/) {
  return std::pow(10, std::round(10 * std::log10(std::max(rig.read(power), 1e-9))) / 10);
}

struct Setup {
  std::string name;
  Index dimension = 256;
  bp::BeamRigOptions options{};
  Medium medium = speckles(1);
  Meter meter = plain;
  bp::Grid grid{};

  [[nodiscard]] Rig rig(int seed) const {
    bp::BeamRigOptions seeded = options;
    seeded.seed = seed;
    return Rig(medium(dimension, seed), seeded);
  }
};

struct Group {
  std::string name;
  std::vector<Setup> setups;
};

inline std::vector<Group> groups() {
  const bp::BeamRigOptions quiet{.flicker = 0.002};
  const bp::BeamRigOptions ten{.counts = 10};
  const bp::BeamRigOptions two_bit{
      .settings = bp::phase_levels(4), .flicker = 0.03, .read_noise = 0.3};
  const bp::BeamRigOptions one_bit{
      .settings = bp::phase_levels(2), .flicker = 0.01, .read_noise = 0.3};
  const bp::BeamRigOptions mirrors{.settings = bp::on_off(), .flicker = 0.01, .read_noise = 0.1};
  const Medium one = speckles(1);
  const auto direct = [](double power) { return std::polar(std::sqrt(power), 1.0); };
  return {
      {"steady",
       {{"quiet", 256, quiet},
        {"quiet-1000", 1000, quiet},
        {"photons-10", 256, ten},
        {"photons-1", 256, {.counts = 1}},
        {"photons-0.1", 256, {.counts = 0.1}},
        {"read-3", 256, {.read_noise = 3}},
        {"read-10", 256, {.read_noise = 10}},
        {"flicker", 256, {.flicker = 0.1}},
        {"background", 256, {.background = 30, .counts = 3}},
        {"2-bit", 64, two_bit},
        {"1-bit", 256, one_bit},
        {"on-off", 256, mirrors},
        {"four-spots", 256, {.counts = 100}, speckles(4)}}},
      {"further",
       {{"gaussian-beam", 256, ten, gaussian_beam(0.3)},
        {"uneven", 110, quiet, uneven(1.5)},
        {"uneven-10", 110, ten, uneven(1.5)},
        {"two-photon", 256, quiet, one, power_law(2)},
        {"two-photon-10", 256, ten, one, power_law(2)},
        {"quiet-8", 8, quiet},
        {"quiet-12", 12, quiet},
        {"quiet-30", 30, quiet},
        {"photons-8", 8, ten},
        {"photons-15", 15, ten},
        {"photons-100", 100, ten},
        {"photons-30", 30, ten},
        {"dim-12", 12, {.counts = 1}},
        {"2-bit-8", 8, two_bit},
        {"1-bit-50", 50, one_bit},
        {"table", 200, {.settings = measured_table(16, 0.75, 0.4), .counts = 10}}}},
      {"faults",
       {{"quiet-glitches", 256, quiet, one, faulty(0.01, 1, 1000)},
        {"quiet-dropouts", 256, quiet, one, faulty(0.01, 0, 0)},
        {"quiet-swing", 256, quiet, one, swinging(0.1, 500)},
        {"glitches", 256, ten, one, faulty(0.01, 1, 1000)},
        {"small-glitches", 256, ten, one, faulty(0.01, 1, 20)},
        {"dropouts", 256, ten, one, faulty(0.01, 0, 0)},
        {"outages", 256, ten, one, outages(40, 300)},
        {"swing", 256, ten, one, swinging(0.1, 500)}}},
      {"apertures",
       {{"direct-10", 256, {.settings = bp::phase_levels(4), .direct_path = direct(10)}},
        {"direct-100", 256, {.settings = bp::phase_levels(8), .direct_path = direct(100)}},
        {"direct-1000", 256, {.settings = bp::phase_levels(8), .direct_path = direct(1000)}},
        {"direct-photons",
         64,
         {.settings = bp::phase_levels(4), .counts = 10, .direct_path = direct(25)}},
        {"saturated", 256, {.saturation = 67}},
        {"saturated-photons", 256, {.counts = 100, .saturation = 67}},
        {"bleaching", 64, {.bleaching = 1.4 / 64}},
        {"uneven-jitter", 32, {.settings = bp::phase_levels(4), .flicker = 0.115}, uneven(0.7)},
        {"uneven-mirrors", 32, {.settings = bp::on_off(), .counts = 10}, uneven(1.2)}}},
      // No constant and no mechanism was chosen on these.
      {"held-out",
       {{"3-bit-mixed",
         500,
         {.settings = bp::phase_levels(8), .flicker = 0.02, .counts = 3, .read_noise = 1}},
        {"3-levels", 90, {.settings = bp::phase_levels(3), .read_noise = 1}},
        {"8-bit", 700, {.settings = bp::phase_levels(256), .background = 5, .counts = 30}},
        {"mirrors-photons", 1024, {.settings = bp::on_off(), .counts = 20}, gaussian_beam(0.5)},
        {"1-bit-noisy", 400, {.settings = bp::phase_levels(2), .read_noise = 4}},
        {"surface", 128, {.settings = measured_table(4, 0.6, 0.5), .read_noise = 0.5}, paths(5)},
        {"line-of-sight", 48, {.flicker = 0.05, .read_noise = 0.5}, paths(1)},
        {"decibels", 32, {.settings = bp::phase_levels(16)}, paths(3), whole_decibels},
        {"two-spots", 150, ten, speckles(2)},
        {"strong-flicker", 120, {.flicker = 0.3}},
        {"saturating", 256, {.counts = 30}, one, saturating(150)},
        {"three-photon", 128, {.flicker = 0.01}, one, power_law(3)},
        {"dim-20", 20, {.counts = 0.3}},
        {"spikes", 300, {.read_noise = 2}, one, faulty(0.03, 5, 0)}}}};
}

}  // namespace arena::beams
