#pragma once

#include <arena/rigs.hpp>

/// Meters with the faults of real detectors. Those that read the loss itself add noise of 0.1.
namespace arena {

/// Adds `size` to a share `rate` of the readings.
inline Meter glitching(double rate, double size) {
  return [=](double loss, bp::Random& random) {
    return loss + 0.1 * random.normal() + (random.uniform() < rate ? size : 0);
  };
}

/// Reads above a `zero`, but gives 0 in a share `rate` of the rounds.
inline Meter dropping_out(double rate, double zero) {
  return [=](double loss, bp::Random& random) {
    return random.uniform() < rate ? 0 : zero + loss + 0.1 * random.normal();
  };
}

/// Multiplies every reading after the first `rounds` by `gain`.
inline Meter changing_gain(std::int64_t rounds, double gain) {
  return [=](double loss, bp::Random& random) mutable {
    return (rounds-- > 0 ? 1 : gain) * (loss + 0.1 * random.normal());
  };
}

/// −1 with probability −loss·`efficiency`, over read noise of that deviation.
inline Meter clicking(double efficiency, double noise) {
  return [=](double loss, bp::Random& random) {
    return noise * random.normal() - (random.uniform() < -loss * efficiency ? 1 : 0);
  };
}

/// Whole counts, `full` of them at a loss of −1.
inline Meter rounding(double full) {
  return [=](double loss, bp::Random& /*random*/) { return std::round(full * loss); };
}

}  // namespace arena
