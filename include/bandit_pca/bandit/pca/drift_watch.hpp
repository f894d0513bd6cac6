#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Forgets when the hub lags behind a moving target, or is still on its way to a fixed one.
///
/// The steps of a hub that is as good as its evidence allows are uncorrelated, so the square of the
/// distance it covers is about the sum of their squares. A hub that covers more is being pulled.
template <AnyScalar Scalar>
class DriftWatch {
 public:
  explicit DriftWatch(Index dimension) : origin_(filled(dimension, Scalar{})) {}

  void step(double sin_squared) { walked_ += sin_squared; }

  /// Starts a new stretch from `hub`.
  void begin(const Scalar* hub) {
    std::copy_n(hub, origin_.size(), origin_.data());
    walked_ = 0;
    rounds_ = 0;
  }

  /// The factor to forget by, after `rounds` more rounds. It is 1 until a stretch ends. An
  /// informative reading comes every `spacing` rounds.
  double factor(const Scalar* hub, double rounds, double evidence, double spacing) {
    const auto dimension = static_cast<double>(origin_.size());
    rounds_ += rounds;
    if (rounds_ < (std::max)(least_stretch * dimension * spacing, stretch_share * evidence))
      return 1;
    double result = 1;
    // Shorter walks than this are lost in the rounding of the basis.
    if (walked_ > 1e3 * std::pow(Eigen::NumTraits<Scalar>::epsilon(), 2)) {
      const double ratio = sin_squared_to(hub) / walked_;
      const double deviation = std::sqrt(2 / (real_parts<Scalar> * (dimension - 1)));
      const double score = (ratio - 1) / deviation;
      if (score > threshold - suspicion_)
        result = (std::max)(least_factor, std::pow(ratio, -strength));
      suspicion_ = std::clamp(suspicion_kept * suspicion_ + suspicion_gain * score, 0.0, threshold);
    }
    begin(hub);
    return result;
  }

 private:
  /// A stretch lasts this many spacings a direction, or this share of the evidence if that is more.
  /// A longer one sees slower drift, later.
  static constexpr double least_stretch = 2;
  static constexpr double stretch_share = 0.25;
  /// In standard deviations. Lower follows drift more closely, and forgets a fixed target more
  /// often.
  static constexpr double threshold = 1.7;
  /// Stretches that were long before lower the threshold, since drift tends to go on.
  static constexpr double suspicion_kept = 0.9;
  static constexpr double suspicion_gain = 0.25;
  /// The factor is the ratio to the minus this power, but no less than `least_factor`.
  static constexpr double strength = 2.5;
  static constexpr double least_factor = 0.05;

  /// Taken as the norm of what is left after projecting, which keeps its digits at small angles.
  double sin_squared_to(const Scalar* hub) {
    const Index size = origin_.size();
    const Scalar along = dot(size, hub, origin_.data()) / squared_norm(size, hub);
    add_scaled<Scalar>(size, 1, origin_.data(), -along, hub);
    return squared_norm(size, origin_.data());
  }

  friend class Archive;
  void fields(Archive& archive) { archive(origin_, walked_, rounds_, suspicion_); }

  Vector<Scalar> origin_;
  double walked_ = 0;
  double rounds_ = 0;
  double suspicion_ = 0;
};

}  // namespace bandit_pca::detail
