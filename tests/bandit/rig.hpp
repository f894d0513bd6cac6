#pragma once

#include <bandit_pca/bandit/bandit_pca.hpp>
#include <support/scalars.hpp>

namespace support {

/// The loss −|x*w|² for a random unit x, read with Gaussian noise. It keeps the regret.
template <bp::AnyScalar Scalar = double>
struct Rig {
  Rig(Index d, double deviation, int seed)
      : random(seed, 2), target(random.unit_vector<Scalar>(d)), noise(deviation) {}

  double read(const bp::Vector<Scalar>& w) {
    regret += error(w);
    return error(w) - 1 + (noise > 0 ? noise * random.normal() : 0);
  }

  void play(bp::BanditPca<Scalar>& learner, int rounds) {
    for (int t = 0; t < rounds; ++t) learner.update(read(learner.predict()));
  }

  /// The same, through a detector that turns the power |x*w|², and w, into the loss that is read.
  template <std::invocable<double, const bp::Vector<Scalar>&> Detector>
  void play(bp::BanditPca<Scalar>& learner, int rounds, Detector detector) {
    for (int t = 0; t < rounds; ++t) {
      const auto& w = learner.predict();
      const double missed = error(w);
      regret += missed;
      learner.update(detector(1 - missed, w));
    }
  }

  [[nodiscard]] double error(const bp::Vector<Scalar>& w) const {
    return 1 - std::norm(target.dot(w));
  }

  [[nodiscard]] bp::Vector<Scalar> orthogonal() {
    const auto other = random.unit_vector<Scalar>(target.size());
    return (other - target.dot(other) * target).normalized();
  }

  bp::Random random;
  bp::Vector<Scalar> target;
  double noise;
  double regret = 0;
};

}  // namespace support
