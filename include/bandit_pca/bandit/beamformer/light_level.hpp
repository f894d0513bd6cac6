#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// A power, as far as it is known.
struct Power {
  double mean = 0;
  double variance = 0;
};

/// What is believed of a field: the power of its mean, and the mean power of its error.
struct FieldPower {
  double known = 0;
  double unknown = 0;

  /// The variance of its power.
  [[nodiscard]] double crosstalk() const { return unknown * (unknown + 2 * known); }
};

/// The reading in the dark, and how the light that is read compares with what was believed.
///
/// Readings count from the warm-up's mean, in units of its spread.
class LightLevel {
 public:
  /// After a warm-up with so many random patterns.
  explicit LightLevel(double patterns = 1) : dark_variance_(2 / patterns) {}

  /// Random patterns have this mean power. It is also their spread, which the warm-up bounds.
  void set_speckle(double power) { speckle_ = (std::min)(power, 1.0); }
  [[nodiscard]] double speckle() const { return speckle_; }
  [[nodiscard]] double dark() const { return random_level_ - speckle_; }

  /// After a fit of the dark reading and the gains together, which needs no calibration.
  void set_dark(Power dark) {
    random_level_ = dark.mean + speckle_;
    dark_variance_ = dark.variance;
    calibration_ = 1;
  }

  /// The power that is read, over that which was believed.
  [[nodiscard]] double calibration() const { return calibration_; }

  /// The power of a field, from what was believed of it and what was read.
  [[nodiscard]] Power power(FieldPower field, Power read) const {
    const double prior = doubt(field, read);
    const double gain = prior / (prior + dark_variance_ + read.variance);
    const double mean = expected(field) + gain * miss(field, read);
    const double variance = prior * (1 - gain);
    // About the mean of that Gaussian's positive part.
    return {(mean + std::sqrt(mean * mean + variance)) / 2 + 1e-30, variance};
  }

  /// Whether no error of the beliefs could explain the reading: the offset, the gain or the medium
  /// has changed. Beliefs that have not yet been borne out may err by far more than they claim.
  [[nodiscard]] bool contradicts(FieldPower field, Power read) const {
    const double excess = miss(field, read);
    const double variance = dark_variance_ + read.variance + speckle_variance(field);
    if (calibration_error_ > proven) {
      const double limit = excess < 0 ? 1 : unproven_rise;
      return std::abs(excess) > limit * (expected(field) + std::sqrt(outlying * (variance + 1)));
    }
    return excess * excess > outlying * variance &&
           std::abs(excess) > (excess < 0 ? most_fall : most_rise) * expected(field);
  }

  [[nodiscard]] bool is_bright(Power read) const {
    const double excess = read.mean - random_level_;
    return excess > 1 && excess * excess > outlying * (dark_variance_ + read.variance);
  }

  void add(FieldPower field, Power read) {
    const Power found = power(field, read);
    // A bright block tells next to nothing of the dark, and many would only add up their bias.
    if (const double prior = doubt(field, read); prior < 100 * dark_variance_) {
      const double gain = dark_variance_ / (dark_variance_ + read.variance + prior);
      random_level_ += gain * miss(field, read);
      dark_variance_ *= 1 - gain;
    }
    const double blur = 4 * field.unknown + std::sqrt(found.variance) + 1e-30;
    const double weight = field.known / (field.known + blur) / 2;
    const double change = std::clamp(found.mean / (expected(field) + 1e-30), 0.25, 4.0) - 1;
    calibration_ = std::clamp(calibration_ * (1 + weight * change), 1e-6, 1e6);
    const double error = change * change + found.variance / (found.mean * found.mean);
    calibration_error_ += weight * (error - calibration_error_);
  }

  /// The reading of a field that has not been read.
  [[nodiscard]] Power predict(FieldPower field) const {
    return {dark() + expected(field), dark_variance_ + speckle_variance(field) +
                                          calibration_error_ * expected(field) * expected(field)};
  }

 private:
  /// The relative variance of a block's power about what was expected.
  static constexpr double calibration_doubt = 0.25;
  /// A contradiction is this many variances, and this share of the expected power.
  static constexpr double outlying = 30;
  static constexpr double most_fall = 0.75;
  static constexpr double most_rise = 15;
  /// The mean squared relative error under which the beliefs have been borne out.
  static constexpr double proven = 0.1;
  static constexpr double unproven_rise = 30;

  [[nodiscard]] double expected(FieldPower field) const { return calibration_ * field.known; }
  [[nodiscard]] double miss(FieldPower field, Power read) const {
    return read.mean - dark() - expected(field);
  }

  /// The variance of the power that comes of the field's own error, and of nothing else.
  [[nodiscard]] double speckle_variance(FieldPower field) const {
    return FieldPower{expected(field), field.unknown}.crosstalk();
  }

  /// With the calibration's error too. A reading that is far brighter still is believed.
  [[nodiscard]] double doubt(FieldPower field, Power read) const {
    const double rise = (std::max)(0.0, miss(field, read));
    return (std::max)(speckle_variance(field) + calibration_doubt * std::pow(expected(field), 2),
                      rise * rise / 4 - 8 * (dark_variance_ + read.variance)) +
           1e-30;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(random_level_, dark_variance_, speckle_, calibration_, calibration_error_);
    archive.require(dark_variance_ >= 0 && speckle_ >= 0 && calibration_ > 0);
  }

  /// The mean reading of random patterns.
  double random_level_ = 0;
  double dark_variance_;
  double speckle_ = 1;
  double calibration_ = 1;
  /// Its mean squared relative error.
  double calibration_error_ = 1;
};

}  // namespace bandit_pca::detail
