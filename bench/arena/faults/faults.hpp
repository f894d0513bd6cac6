#pragma once

#include <arena/log_uniform.hpp>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

/// Faults of a detector, each with its onset, size and rate drawn by lot.
namespace arena::faults {

namespace bp = bandit_pca;
using bp::Index;

/// What a fault is scaled to.
struct Scale {
  /// Of the clean run.
  double rounds;
  /// The most power, and the deviation of a reading of it.
  double peak;
  double deviation;
  /// The deviation of a reading in the dark.
  double read_noise;
};

/// One reading on its way from the rig to the learner.
struct Reading {
  double round;
  double power;
  /// One that tells nothing is given back to the run.
  bool tells = true;
  bool discarded = false;
};

using Fault = std::function<void(Reading&, bp::Random&)>;

/// Draws the parts of a fault.
struct Lot {
  double between(double low, double high) { return log_uniform(random, low, high); }
  double sign() { return random.phase<double>().sign(); }
  /// A factor in that range, or its inverse.
  double up_or_down(double low, double high) {
    const double factor = between(low, high);
    return std::pow(factor, sign());
  }
  /// The end of a spell that takes a share of the run in that range.
  double end(double low, double high) { return onset + between(low, high) * scale.rounds; }

  Scale scale;
  bp::Random random;
  /// Three in ten are at round 0.
  double onset = random.uniform() < 0.3 ? 0 : std::floor(0.7 * scale.rounds * random.uniform());
};

struct Kind {
  std::string name;
  /// The fault that is returned sees only the readings from the onset on.
  std::function<Fault(Lot&)> draw;
  /// A further kind is drawn only when it is asked for.
  bool further = false;
};

namespace kinds {

inline Fault none(Lot& /*lot*/) {
  return [](Reading&, bp::Random&) {};
}

/// The light is off for `length` readings in every `period`.
inline Fault dark(const Lot& lot, double length, double period) {
  return [=](Reading& reading, bp::Random& random) {
    if (std::fmod(reading.round - lot.onset, period) >= length) return;
    reading.power = lot.scale.read_noise * random.normal();
    reading.tells = false;
  };
}

inline Fault outages(Lot& lot) {
  const double length = std::round(lot.between(2, std::max(2.0, lot.scale.rounds / 100)));
  return dark(lot, length, std::round(length * lot.between(8, 40)));
}

inline Fault blocked(Lot& lot) { return dark(lot, lot.end(0.02, 0.5) - lot.onset, 1e18); }

inline Fault noise_jump(Lot& lot) {
  const double added = lot.scale.deviation * std::sqrt(std::pow(lot.between(3, 30), 2) - 1);
  return [=, end = lot.end(0.02, 0.3)](Reading& reading, bp::Random& random) {
    if (reading.round >= end) return;
    reading.power += added * random.normal();
    reading.tells = false;
  };
}

inline Fault glitches(Lot& lot) {
  const double rate = lot.between(0.001, 0.05);
  const double size = lot.scale.peak * lot.between(0.3, 1e4);
  return [=, sign = lot.sign()](Reading& reading, bp::Random& random) {
    if (random.uniform() < rate) reading.power += sign * size;
  };
}

inline Fault hum(Lot& lot) {
  const double size = lot.scale.deviation * lot.between(1, 10);
  const double period = lot.between(30, 1000);
  return [=, phase = lot.random.uniform()](Reading& reading, bp::Random&) {
    reading.power += size * std::sin(2 * std::numbers::pi * (phase + reading.round / period));
  };
}

inline Fault gain_jump(Lot& lot) {
  return
      [gain = lot.up_or_down(1.5, 1000)](Reading& reading, bp::Random&) { reading.power *= gain; };
}

inline Fault gain_drift(Lot& lot) {
  const double gain = lot.up_or_down(1.2, 3);
  return [=](Reading& reading, bp::Random&) {
    reading.power *= std::pow(gain, (reading.round - lot.onset) / lot.scale.rounds);
  };
}

inline Fault zero_jump(Lot& lot) {
  const double size = lot.scale.peak * lot.between(0.1, 100);
  return [jump = lot.sign() * size](Reading& reading, bp::Random&) { reading.power += jump; };
}

inline Fault rounding(Lot& lot) {
  return [step = lot.scale.deviation * lot.between(0.3, 2)](Reading& reading, bp::Random&) {
    reading.power = step * std::round(reading.power / step);
  };
}

inline Fault stuck(Lot& lot) {
  return [onset = lot.onset, end = lot.end(0.02, 0.5), last = 0.0](Reading& reading,
                                                                   bp::Random&) mutable {
    if (reading.round == onset) last = reading.power;
    if (reading.round == onset || reading.round >= end) return;
    reading.power = last;
    reading.tells = false;
  };
}

inline Fault discards(Lot& lot) {
  return [rate = lot.between(0.02, 0.3)](Reading& reading, bp::Random& random) {
    if (random.uniform() >= rate) return;
    reading.discarded = true;
    reading.tells = false;
  };
}

/// Glitches of either sign and any size, which die away over a few readings.
inline Fault afterglow(Lot& lot) {
  const double rate = lot.between(0.0003, 0.005);
  const double kept = std::exp(-1 / lot.between(0.5, 5));
  return [=, glow = 0.0](Reading& reading, bp::Random& random) mutable {
    glow *= kept;
    if (random.uniform() < rate) {
      const double size = lot.scale.peak * log_uniform(random, 0.3, 100);
      glow += random.phase<double>().sign() * size;
    }
    reading.power += glow;
  };
}

/// The zero hops between two levels, at random times.
inline Fault telegraph(Lot& lot) {
  const double size = lot.scale.peak * lot.between(0.1, 10);
  const double rate = lot.between(2, 20) / lot.scale.rounds;
  return [=, up = true](Reading& reading, bp::Random& random) mutable {
    up = up != (random.uniform() < rate);
    if (up) reading.power += size;
  };
}

/// The light fades to nothing and comes back, with no edge.
inline Fault fade(Lot& lot) {
  const double length = lot.end(0.05, 0.5) - lot.onset;
  return [=](Reading& reading, bp::Random& random) {
    if (reading.round >= lot.onset + length) return;
    const double angle = std::numbers::pi * (reading.round - lot.onset) / length;
    const double light = std::pow(std::cos(angle), 2);
    reading.power = light * reading.power +
                    std::sqrt(1 - light * light) * lot.scale.read_noise * random.normal();
    reading.tells = false;
  };
}

/// For a spell, the readings are those of some other instrument.
inline Fault garbage(Lot& lot) {
  const double range = lot.scale.peak * lot.between(0.3, 30);
  return [=, end = lot.end(0.02, 0.3)](Reading& reading, bp::Random& random) {
    if (reading.round >= end) return;
    reading.power = range * random.uniform();
    reading.tells = false;
  };
}

}  // namespace kinds

/// Two faults of one run act in this order: on the light, in the detector, and on the way out.
inline std::vector<Kind> detector_kinds() {
  using namespace kinds;
  return {{"none", none},
          {"outages", outages},
          {"blocked", blocked},
          {"fade", fade, true},
          {"noise-jump", noise_jump},
          {"glitches", glitches},
          {"afterglow", afterglow, true},
          {"hum", hum},
          {"gain-jump", gain_jump},
          {"gain-drift", gain_drift},
          {"zero-jump", zero_jump},
          {"telegraph", telegraph, true},
          {"rounding", rounding},
          {"garbage", garbage, true},
          {"stuck", stuck},
          {"discards", discards}};
}

}  // namespace arena::faults
