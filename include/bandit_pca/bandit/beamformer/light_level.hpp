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

  /// Gives up a calibration that says the gains have the wrong scale, and gives the factor that
  /// they must take instead. Some excess is usual in noise.
  double take_growth() {
    const bool wrong = calibration_ < 1 || calibration_ > most_calibration;
    return wrong && calibration_error_ < proven ? std::sqrt(std::exchange(calibration_, 1)) : 1;
  }

  /// Takes in the reading of a pattern that has no focus, and tells whether the zero has moved.
  bool add_dark(FieldPower field, Power read) {
    const double off = miss(field, read) - field.unknown;
    const double variance = read.variance + speckle_variance(field) + speckle_ * speckle_ / 4;
    const bool moved = off * off > outlying * variance;
    const double gain = moved ? 1 : dark_variance_ / (dark_variance_ + variance + 1e-100);
    random_level_ += gain * off;
    dark_variance_ = moved ? variance : (1 - gain) * dark_variance_;
    return moved;
  }

  /// The power of a field, from what was believed of it and what was read.
  [[nodiscard]] Power power(FieldPower field, Power read) const {
    const double prior = doubt(field, read);
    const double gain = prior / (prior + dark_variance_ + read.variance);
    const double mean = expected(field) + gain * miss(field, read);
    const double variance = prior * (1 - gain);
    // About the mean of that Gaussian's positive part.
    return {(mean + std::sqrt(mean * mean + variance)) / 2 + 1e-30, variance};
  }

  void add(FieldPower field, Power read) {
    const Power found = power(field, read);
    dark_variance_ += wander * speckle_ * speckle_;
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
  /// In variances. A dark reading further off moves the dark level there.
  static constexpr double outlying = 16;
  /// The variance that the dark level gains in a block, over the speckle's. More mends a wrong
  /// level sooner, and is noisier in dim light.
  static constexpr double wander = 2e-4;
  /// The mean squared relative error under which the calibration has been borne out.
  static constexpr double proven = 0.3;
  /// Higher spares a dim rig, and leaves gains that were taken too small longer.
  static constexpr double most_calibration = 2.25;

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
