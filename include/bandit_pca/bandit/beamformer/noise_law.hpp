#pragma once

#include <bandit_pca/readings/noise_model.hpp>

namespace bandit_pca::detail {

/// The variance of a reading against its brightness L, as a + bL + cL²: read noise, shot noise and
/// flicker. The curve is fitted to a `NoiseModel` with a level for each octave of L.
class NoiseLaw {
 public:
  /// `crosstalk` is the part of the residual's variance that is known not to be noise.
  void add(double brightness, double residual, double crosstalk) {
    const int level = std::clamp(std::ilogb(16 * brightness + 1), 0, levels - 1);
    first_ = (std::min)(first_, level);
    end_ = (std::max)(end_, level + 1);
    model_.add(level, residual);
    brightness_[level].add(brightness);
    crosstalk_[level].add(crosstalk);
    ++count_;
  }

  /// Takes in what was added. The detector resolves no less than `step`, so a few equal readings do
  /// not show that it has no noise.
  void refit(double step) {
    rounding_ = step * step / 12;
    model_.close_batch([](int) { return window; });
    for (int level = first_; level < end_; ++level) {
      brightness_[level].close_batch(window);
      crosstalk_[level].close_batch(window);
    }
    for (int k = 0; k < steps && count_ > 0; ++k) improve();
  }

  [[nodiscard]] double variance(double brightness) const {
    return (std::max)(rounding_, curve(brightness));
  }
  /// Of the residuals ever added.
  [[nodiscard]] double count() const { return count_; }

 private:
  static constexpr int levels = 32;
  /// The residuals that a level remembers, and the most that it weighs in the fit. So no level
  /// outweighs the others just because the learner dwells on it.
  static constexpr double window = 200;
  static constexpr double most_weight = 100;
  static constexpr int steps = 6;
  /// A term keeps this many residuals' worth of the variance, so that it can come back.
  static constexpr double least_weight = 0.1;

  [[nodiscard]] double curve(double brightness) const {
    return terms_[0] + brightness * (terms_[1] + brightness * terms_[2]);
  }

  /// A multiplicative step up the likelihood, which keeps the terms positive.
  void improve() {
    std::array<double, 3> found{1e-30, 1e-30, 1e-30};
    std::array<double, 3> expected = found;
    for (int level = first_; level < end_; ++level) {
      const double brightness = brightness_[level].mean();
      const double inverse = 1 / (curve(brightness) + crosstalk_[level].mean());
      const double ratio = (std::min)(model_.variance(level) * inverse, 1e3);
      double weight = (std::min)(model_.count(level), most_weight) * inverse;
      for (int k = 0; k < 3; ++k, weight *= brightness) {
        found[k] += weight * ratio;
        expected[k] += weight;
      }
    }
    for (int k = 0; k < 3; ++k) {
      const double least = (std::min)(least_weight / expected[k], terms_[k]);
      terms_[k] = std::clamp((std::max)(terms_[k] * found[k] / expected[k], least), 1e-12, 1e30);
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(terms_, rounding_, count_);
    archive.working([&] { archive(model_, brightness_, crosstalk_, first_, end_); });
    archive.require(first_ >= 0 && end_ <= levels && count_ >= 0);
    for (const double term : terms_) archive.require(term > 0);
  }

  /// Until there are residuals, the noise is a quarter of the warm-up's spread.
  std::array<double, 3> terms_{0.03, 0.03, 0.0003};
  double rounding_ = 0;
  double count_ = 0;
  NoiseModel<levels> model_;
  std::array<RunningMean, levels> brightness_{};
  std::array<RunningMean, levels> crosstalk_{};
  /// The levels that have residuals lie between these.
  int first_ = levels;
  int end_ = 0;
};

}  // namespace bandit_pca::detail
