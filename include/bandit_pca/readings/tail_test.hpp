#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Tests whether outlying readings depend on the probe. A signal does, and a glitch does not.
///
/// Each probe has a *mark* in [0, 1], such as its brightness. Two gamblers bet on the mark of each
/// outlier, one high and one low, at fair odds. Glitches fall on probes at random, so on them
/// neither can grow rich, whatever their sizes are. Outliers are classed by sign and size, since a
/// detector may have glitches and rare true readings at once.
class TailTest {
 public:
  /// The outliers of one sign and size.
  class Class {
   public:
    /// Whether they have been shown to depend on the probe.
    [[nodiscard]] bool signal() const { return signal_; }
    /// Whether, short of that, they have been seen on probes of both kinds.
    [[nodiscard]] bool everywhere() const { return count_ > enough && marks_ > 0.25 && !marked(); }
    /// Whether most have come from probes with high marks.
    [[nodiscard]] bool marked() const { return 2 * marks_ > count_; }

    void add(double weight, double mark, double mean_mark) {
      count_ += weight;
      marks_ += weight * mark;
      const double high = mean_mark + mark_doubt;
      const double low = (1 - mark_doubt) * mean_mark;
      bet(high_wealth_, weight * (mark - high) / high);
      bet(low_wealth_, weight * (low - mark) / (1 - low));
    }

    void fields(Archive& archive) { archive(count_, marks_, high_wealth_, low_wealth_, signal_); }

   private:
    /// The log of the wealth that is proof: glitches reach it once in e^this outliers at the most.
    static constexpr double proof = 14;
    /// The share of the wealth that is staked. More proves a strong dependence sooner, and a weak
    /// one never.
    static constexpr double stake = 0.6;
    /// Allows for the error of the mean mark.
    static constexpr double mark_doubt = 0.02;
    static constexpr double enough = 6;

    /// A gambler who has lost starts afresh.
    void bet(double& log_wealth, double payoff) {
      log_wealth = std::clamp(log_wealth + std::log1p(stake * payoff), 0.0, proof);
      signal_ = signal_ || log_wealth == proof;
    }

    double count_ = 0;
    double marks_ = 0;
    double high_wealth_ = 0;
    double low_wealth_ = 0;
    bool signal_ = false;
  };

  void add(double residual, double mark, double mean_mark) {
    const double position = position_of(residual);
    const double below = std::floor(position);
    // Each is shared between two classes, or a slight dependence could look total at their border.
    at(residual, below).add(1 - (position - below), mark, mean_mark);
    at(residual, below + 1).add(position - below, mark, mean_mark);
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
