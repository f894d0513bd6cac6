#pragma once

#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Tests whether outlying readings depend on the probe. A signal does, and a glitch does not.
///
/// Each probe has a *mark* in [0, 1], such as its brightness. Glitches fall on probes at random, so
/// their marks, less the mean mark, sum to a martingale whatever their sizes are. Bernstein's
/// inequality bounds that sum. Outliers are classed by sign and size, so that a detector may have
/// glitches and rare true readings at once.
class TailTest {
 public:
  enum class Verdict { undecided, signal, glitch };

  /// Takes in one outlier, and gives the verdict on its class.
  Verdict add(double residual, double mark, double mean_mark) {
    const double position = position_of(residual);
    const double below = std::floor(position);
    // Each is shared between two classes, or a slight dependence could look total at their border.
    at(residual, below).add(1 - (position - below), mark, mean_mark);
    at(residual, below + 1).add(position - below, mark, mean_mark);
    return verdict(residual);
  }

  Verdict verdict(double residual) {
    return static_cast<Verdict>(at(residual, std::round(position_of(residual))).verdict);
  }

 private:
  /// Classes of each sign, a factor of four apart. Sizes further apart than that share them.
  static constexpr int sizes = 24;

  struct Class {
    /// The log-odds against taking glitches for a signal.
    static constexpr double confidence = 12;
    /// In outliers. It sets the weakest dependence that counts.
    static constexpr double window = 1000;
    /// The variance at which a sum that is still small shows glitches.
    static constexpr double enough_variance = 2;

    void add(double weight, double mark, double mean_mark) {
      constexpr double kept = 1 - 1 / window;
      sum = kept * sum + weight * (mark - mean_mark);
      variance = kept * variance + weight * weight * mean_mark * (1 - mean_mark);
      if (sum * sum > 2 * confidence * (variance + std::abs(sum) / 3)) {
        verdict = static_cast<int>(Verdict::signal);
      } else if (variance > enough_variance && 2 * sum * sum < variance) {
        verdict = static_cast<int>(Verdict::glitch);
      }
    }

    void fields(Archive& archive) {
      archive(sum, variance, verdict);
      archive.require(verdict >= 0 && verdict <= static_cast<int>(Verdict::glitch));
    }

    double sum = 0;
    double variance = 0;
    int verdict = static_cast<int>(Verdict::undecided);
  };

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
