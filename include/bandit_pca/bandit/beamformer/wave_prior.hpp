#pragma once

#include <array>
#include <bandit_pca/beam/aperture.hpp>
#include <numeric>

namespace bandit_pca::detail {

/// A variance for each plane wave's amplitude, which follows what the readings say of it.
///
/// Behind it stands a prior with heavy tails that is denser near other energy. So a few paths come
/// to have a few waves each, and a smooth aberration a whole patch.
class WavePrior {
 public:
  /// What the readings say of each wave, apart from its own prior.
  struct Evidence {
    /// The squared modulus of its measured amplitude, and the variance of that amplitude.
    Eigen::ArrayXd square;
    Eigen::ArrayXd variance;
    /// Its energy, as the fit has it.
    Eigen::ArrayXd energy;
  };

  WavePrior() = default;

  /// About a wave of amplitude 1.
  WavePrior(const Aperture& aperture, Index wave) {
    const Eigen::ArrayXd spike = Vector<double>::Unit(aperture.waves(), wave);
    variances_ = (spike + aperture.blurred(spike, near)) / 2 +
                 (aperture.blurred(spike, 2 * far) + 1 / static_cast<double>(spike.size())) / 4;
  }

  [[nodiscard]] const Eigen::ArrayXd& variances() const { return variances_; }

  /// The waves with the largest variances, in their own order.
  [[nodiscard]] std::vector<Index> strongest(Index count) const {
    std::vector<Index> waves(variances_.size());
    std::iota(waves.begin(), waves.end(), 0);
    count = (std::min)(count, variances_.size());
    std::nth_element(waves.begin(), waves.begin() + count - 1, waves.end(), [&](Index a, Index b) {
      return std::pair(variances_[a], a) > std::pair(variances_[b], b);
    });
    waves.resize(count);
    std::sort(waves.begin(), waves.end());
    return waves;
  }

  /// Moves each variance towards the wave's expected energy. `total` is the gains' energy.
  void refit(const Aperture& aperture, const Evidence& evidence, double total) {
    const Eigen::ArrayXd close = aperture.blurred(evidence.energy, near);
    const Eigen::ArrayXd wide = aperture.blurred(evidence.energy, far);
    const double lone = lone_waves / static_cast<double>(aperture.waves());
    const double least = least_share * total / static_cast<double>(aperture.waves());
    for (Index j = 0; j < aperture.waves(); ++j) {
      // It is weaker than its neighbours, like them, part of a patch, or a weak or strong path.
      const Mixture mixture{{{0.52, 0.2 * close[j] + least},
                             {0.32, 0.85 * close[j] + least},
                             {0.16, 1.3 * wide[j] + least},
                             {2 * lone, 0.03 * total},
                             {lone, 0.3 * total}}};
      const double energy = expected_energy(mixture, evidence.square[j], evidence.variance[j]);
      variances_[j] *= std::pow(energy / variances_[j], stride);
    }
  }

  void fields(Archive& archive) {
    archive(variances_);
    archive.require((variances_ > 0).all());
  }

 private:
  struct Component {
    double weight = 0;
    double variance = 0;
  };
  using Mixture = std::array<Component, 5>;

  /// In beams: how far a path's energy spreads, and a patch's. Wider is slower on paths.
  static constexpr double near = 0.55;
  static constexpr double far = 0.95;
  /// The strong waves that are expected far from all others. More finds a second path sooner, and
  /// more that are not there.
  static constexpr double lone_waves = 3;
  /// Of the energy, what is taken to be spread over all waves.
  static constexpr double least_share = 0.004;
  /// Of the way, in the logarithm. Neighbours that all go the whole way overshoot together.
  static constexpr double stride = 0.6;

  static double expected_energy(const Mixture& mixture, double square, double variance) {
    double widest = 0;
    for (const Component& part : mixture) widest = (std::max)(widest, part.variance + variance);
    double weights = 0;
    double energy = 0;
    for (const Component& part : mixture) {
      const double spread = part.variance + variance;
      const double weight = part.weight / spread * std::exp(square / widest - square / spread);
      const double shrinkage = part.variance / spread;
      weights += weight;
      energy += weight * shrinkage * (shrinkage * square + variance);
    }
    return energy / weights;
  }

  Eigen::ArrayXd variances_;
};

}  // namespace bandit_pca::detail
