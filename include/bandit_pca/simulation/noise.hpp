#pragma once

#include <bandit_pca/simulation/environment.hpp>

namespace bandit_pca {

struct NoiseOptions {
  /// The standard deviation σ of the Gaussian noise on each reading.
  double noise = 0;
  Seed seed = 0;
};

/// The meter of a bandit environment: turns a loss into a noisy reading.
class Noise {
 public:
  explicit Noise(const NoiseOptions& options = {})
      : deviation_(detail::require_non_negative("noise", options.noise)),
        random_(detail::environment_random(options.seed)) {}

  Response<double> read(double loss) {
    return {deviation_ > 0 ? loss + deviation_ * random_.normal() : loss, loss};
  }

  /// For the environment's other draws.
  Random& random() { return random_; }

 private:
  double deviation_;
  Random random_;
};

}  // namespace bandit_pca
