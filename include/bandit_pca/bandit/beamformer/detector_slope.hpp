#pragma once

#include <bandit_pca/bandit/beamformer/drift_rate.hpp>
#include <bandit_pca/bandit/beamformer/light_level.hpp>

namespace bandit_pca::detail {

/// The detector's factor on a small change of the field, as a power of the brightness that it
/// reads.
///
/// The exponent is 0 for a linear detector, ¼ for two-photon feedback, and negative towards
/// saturation. It shows in how the signals of gains not yet measured grow from block to block,
/// and in trials.
class DetectorSlope {
 public:
  [[nodiscard]] double exponent() const { return exponent_; }

  /// The relative variance of a power that is extrapolated so far that the squared slope changes by
  /// `factor`.
  [[nodiscard]] double doubt(double factor) const {
    if (exponent_ == 0) return 0;
    return std::pow(std::log(factor) / (exponent_ * (1 - 2 * exponent_)), 2) / squares_;
  }

  [[nodiscard]] double at(double brightness) const {
    return std::exp(std::clamp(height_ + exponent_ * away(brightness), -12.0, 12.0));
  }

  /// Takes in the score for the log of the signals' variance at this brightness.
  void add(double brightness, Score found) {
    if (found.information < 1e-6) return;
    const double x = away(brightness);
    const double y = std::log(std::clamp(1 + found.score / found.information, 0.1, 10.0)) / 2;
    // A weighted regression of log slope on log brightness, updated as in Welford's method.
    const double share = found.information / (information_ + found.information);
    products_ += 4 * share * information_ * x * (y + exponent_ * x);
    squares_ += 4 * share * information_ * x * x;
    information_ += found.information;
    height_ += exponent_ * share * x;
    centre_ += share * x;
    refit();
  }

  /// Takes in that readings go as this power `n` of the light. At this brightness, where that was
  /// seen, the slope stays as it is.
  void add_law(double brightness, Power n) {
    const double exponent = (n.mean - 1) / (2 * (std::max)(n.mean, 1.0));
    const double variance = n.variance / 4;
    const double before = exponent_;
    products_ += exponent / variance;
    squares_ += 1 / variance;
    refit();
    height_ += (before - exponent_) * away(brightness);
  }

 private:
  /// In variances. Lower finds a power law sooner, and sees more where there is none.
  static constexpr double significance = 9;

  void refit() {
    const bool bent = products_ * products_ > significance * squares_;
    exponent_ = bent ? std::clamp(products_ / squares_, -0.5, 0.4) : 0;
  }

  [[nodiscard]] double away(double brightness) const {
    return std::log((std::max)(brightness, 1e-30)) - centre_;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(exponent_, centre_, height_, information_, products_, squares_);
    archive.require(information_ >= 0 && squares_ > 0);
  }

  /// The line of log slope against log brightness goes through (`centre_`, `height_`).
  double exponent_ = 0;
  double centre_ = 0;
  double height_ = 0;
  double information_ = 0;
  double products_ = 0;
  /// It starts at the prior's precision.
  double squares_ = 4;
};

}  // namespace bandit_pca::detail
