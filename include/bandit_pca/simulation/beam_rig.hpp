#pragma once

#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/simulation/environment.hpp>
#include <bandit_pca/simulation/poisson.hpp>
#include <cstdint>
#include <optional>

namespace bandit_pca {

/// The detector adds the background, applies the flicker, counts, adds the read noise, and
/// saturates.
struct BeamRigOptions {
  Settings settings = {};
  /// A power that does not depend on the pattern.
  double background = 0;
  /// The deviation of a factor on the light, new in each reading.
  double flicker = 0;
  /// The mean photon count for a power of 1. The reading is the count over this. 0 is no shot
  /// noise.
  double counts = 0;
  /// The deviation of what is added to each reading.
  double read_noise = 0;
  /// The rounds τ in which the gains' correlation with their past falls by a factor e.
  std::optional<double> coherence = std::nullopt;
  /// A field h that reaches each speckle past the elements.
  std::complex<double> direct_path = 0;
  /// The highest reading.
  std::optional<double> saturation = std::nullopt;
  /// Each round dims the target by exp(−`bleaching`·s), where s is the pattern's `share`.
  double bleaching = 0;
  Seed seed = 0;
};

/// Gains that are independent and normal, so that a pattern of random phases has a mean power of 1.
/// Each column is one speckle on the detector.
inline Matrix<std::complex<double>> speckle_gains(Index dimension, Seed seed, Index speckles = 1) {
  Matrix<std::complex<double>> gains = Random(seed, 4).normal_matrix<std::complex<double>>(
      detail::require_elements(dimension), detail::require_count("speckles", speckles, 1, 4096));
  return gains / gains.norm();
}

/// Elements that each take one of the hardware's settings, a medium, and a detector behind it.
///
/// A pattern w has the power Σⱼ|h + Σₖ gₖⱼwₖ|², and its loss is minus that. The comparator is the
/// best pattern of settings at each moment. That is exact for one speckle. For several it is the
/// best of the local maxima that are reached from each speckle's own best pattern.
template <ComplexScalar Scalar = std::complex<double>>
class BeamRig {
 public:
  using Action = Vector<Scalar>;
  using Options = BeamRigOptions;

  /// With one speckle, of `speckle_gains`.
  explicit BeamRig(Index dimension, const Options& options = {})
      : BeamRig(speckle_gains(dimension, options.seed), options) {}

  /// With a row of `gains` for each element, and a column for each speckle.
  template <Expression Source>
  explicit BeamRig(const Source& gains, const Options& options = {})
      : options_(checked(options)),
        hardware_(options.settings),
        gains_(detail::require_elements(gains.rows()),
               detail::require_count("the gains' number of columns", gains.cols(), 1, 4096)),
        random_(detail::environment_random(options.seed)) {
    detail::copy_matrix("gains", gains, gains_);
    deviation_ = detail::require_between("the gains' norm", gains_.norm(), 1e-30, 1e30) /
                 std::sqrt(static_cast<double>(gains_.size()));
    find_best();
  }

  /// The pattern is applied as it is given, whether or not its entries are settings.
  Response<double> respond(const Action& pattern) {
    const double clean = power(pattern);
    best_total_ -= best_power();
    if (options_.bleaching > 0) {
      brightness_ *= std::exp(-options_.bleaching * clean / best_power());
      brightness_ = (std::max)(brightness_, 1e-100);
    }
    // Each step of the drift costs a draw for every gain, so there are 256 in τ.
    if (options_.coherence && 256 * ++since_step_ >= *options_.coherence) drift();
    return {-read(clean), -clean};
  }

  [[nodiscard]] double best_loss() const { return best_total_; }

  /// The power now, free of noise and background.
  [[nodiscard]] double power(const Action& pattern) const {
    detail::require_count("the pattern's size", pattern.size(), dimension(), dimension());
    return brightness_ * detail::require_finite("the pattern's power", unbleached(pattern));
  }

  /// What the detector shows for a power.
  double read(double power) {
    double light = detail::require_non_negative("power", power) + options_.background;
    if (options_.flicker > 0) light *= 1 + options_.flicker * random_.normal();
    if (options_.counts > 0)
      light = detail::poisson((std::max)(0.0, light) * options_.counts, random_) / options_.counts;
    if (options_.read_noise > 0) light += options_.read_noise * random_.normal();
    return (std::min)(light, options_.saturation.value_or(light));
  }

  /// The comparator now, its power, and a pattern's share of that.
  [[nodiscard]] const Action& best_pattern() const { return best_pattern_; }
  [[nodiscard]] double best_power() const { return brightness_ * best_power_; }
  [[nodiscard]] double share(const Action& pattern) const { return power(pattern) / best_power(); }

  [[nodiscard]] const Matrix<std::complex<double>>& gains() const { return gains_; }
  [[nodiscard]] Index dimension() const { return gains_.rows(); }

 private:
  using Complex = detail::Complex;

  static Options checked(const Options& options) {
    detail::require_non_negative("background", options.background);
    detail::require_non_negative("flicker", options.flicker);
    detail::require_non_negative("counts", options.counts);
    detail::require_non_negative("read_noise", options.read_noise);
    if (options.coherence) detail::require_positive("coherence", *options.coherence);
    detail::require_between("the direct path's modulus", std::abs(options.direct_path), 0, 1e30);
    if (options.saturation) detail::require_positive("saturation", *options.saturation);
    detail::require_non_negative("bleaching", options.bleaching);
    return options;
  }

  [[nodiscard]] Complex field(const Action& pattern, Index speckle) const {
    return options_.direct_path +
           (gains_.col(speckle).array() * pattern.array().template cast<Complex>()).sum();
  }

  [[nodiscard]] double unbleached(const Action& pattern) const {
    double total = 0;
    for (Index j = 0; j < gains_.cols(); ++j) total += detail::squared(field(pattern, j));
    return total;
  }

  void drift() {
    const double kept = std::exp(-std::exchange(since_step_, 0) / *options_.coherence);
    const double step = std::sqrt(1 - kept * kept) * deviation_;
    for (Complex& gain : gains_.reshaped()) gain = kept * gain + step * random_.normal<Complex>();
    find_best();
  }

  /// Alternates between the best pattern for a mixture of the speckles, and the mixture that this
  /// pattern makes. Each step raises the power.
  void find_best() {
    best_power_ = -1;
    for (Index start = 0; start < (std::min)(gains_.cols(), Index{16}); ++start) {
      Vector<Complex> mixture = gains_.col(start);
      Complex direct = options_.direct_path;
      for (double last = -1;;) {
        Action pattern = detail::best_pattern<Scalar>(
            hardware_, dimension(), [&](Index k) { return mixture[k]; }, 1e-10, direct);
        const double reached = unbleached(pattern);
        if (reached > best_power_) {
          best_power_ = reached;
          best_pattern_ = pattern;
        }
        if (gains_.cols() == 1 || reached <= std::exchange(last, reached) * (1 + 1e-6)) break;
        mixture.setZero();
        direct = 0;
        for (Index j = 0; j < gains_.cols(); ++j) {
          const Complex weight = std::conj(field(pattern, j));
          mixture += weight * gains_.col(j);
          direct += weight * options_.direct_path;
        }
      }
    }
  }

  Options options_;
  detail::Hardware hardware_;
  Matrix<Complex> gains_;
  Random random_;
  /// The root mean square of the first gains, which the drift keeps.
  double deviation_ = 0;
  double since_step_ = 0;
  /// The factor on every power that the bleaching has left.
  double brightness_ = 1;
  Action best_pattern_;
  double best_power_ = 0;
  double best_total_ = 0;
};

}  // namespace bandit_pca
