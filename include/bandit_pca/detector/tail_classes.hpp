#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/detector/cusum.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Tests whether outlying readings depend on the probe. A signal does, and a glitch does not.
///
/// Each probe has a *covariate* in [0, 1], such as its brightness. Two gamblers bet on the
/// covariate of each outlier, one high and one low, at fair odds. Glitches fall on probes at
/// random, so on them neither can grow rich, whatever their sizes are, and one who has is soon poor
/// again. Outliers are classed by sign and size, since a detector may have glitches and rare true
/// readings at once.
class TailClasses {
 public:
  /// The outliers of one sign and size.
  class Class {
   public:
    /// Whether they have been shown to depend on the probe.
    [[nodiscard]] bool signal() const { return high_.alarm() || low_.alarm(); }
    /// Whether, short of that, they have been seen on probes of both kinds.
    [[nodiscard]] bool everywhere() const {
      return count_ > enough && sum_ > 0.25 && !mostly_high();
    }
    /// Whether most have come from probes with high covariates.
    [[nodiscard]] bool mostly_high() const { return 2 * sum_ > count_; }

    void add(double weight, double covariate, double mean) {
      count_ += weight;
      sum_ += weight * covariate;
      const double high = mean + mean_doubt;
      const double low = (1 - mean_doubt) * mean;
      bet(high_, weight * (covariate - high) / high);
      bet(low_, weight * (low - covariate) / (1 - low));
    }

    void fields(Archive& archive) { archive(count_, sum_, high_, low_); }

   private:
    /// The log of the wealth that is proof: glitches reach it once in e^this outliers at the most.
    static constexpr double proof = 14;
    /// The share of the wealth that is staked. More proves a strong dependence sooner, and a weak
    /// one never.
    static constexpr double stake = 0.6;
    /// Allows for the error of the mean covariate.
    static constexpr double mean_doubt = 0.02;
    static constexpr double enough = 6;

    static void bet(Cusum& log_wealth, double payoff) {
      log_wealth.add(std::log1p(stake * payoff), proof);
    }

    double count_ = 0;
    double sum_ = 0;
    Cusum high_;
    Cusum low_;
  };

  void add(double residual, double covariate, double mean) {
    const double position = position_of(residual);
    const double below = std::floor(position);
    // Each is shared between two classes, or a slight dependence could look total at their border.
    at(residual, below).add(1 - (position - below), covariate, mean);
    at(residual, below + 1).add(position - below, covariate, mean);
  }

  const Class& class_of(double residual) { return at(residual, std::round(position_of(residual))); }

 private:
  /// Classes of each sign, a factor of four apart. Sizes further apart than all of them share some.
  static constexpr int sizes = 40;

  /// Sizes count from the first outlier's, so that scaling the losses changes nothing.
  double position_of(double residual) {
    const double position = std::log2(std::abs(residual)) / 2;
    if (!origin_) origin_ = position;
    return position - *origin_;
  }

  Class& at(double residual, double position) {
    const int size = (static_cast<int>(position) % sizes + sizes) % sizes;
    return classes_[residual > 0 ? 1 : 0][size];
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(origin_, classes_);
    archive.require(std::abs(origin_.value_or(0)) < 1000);
  }

  std::optional<double> origin_;
  std::array<std::array<Class, sizes>, 2> classes_{};
};

}  // namespace bandit_pca::detail
