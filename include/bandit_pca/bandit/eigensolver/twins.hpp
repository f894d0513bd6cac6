#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/residuals.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca::detail {

/// Compares *twins*: two readings of one pair of columns, with opposite signs.
///
/// Half their difference holds the entry, half their sum the errors of the two gains, and each the
/// same noise. So where one is far larger than the other, it is not noise.
class Twins {
 public:
  /// Takes in the squares of half the difference and half the sum of their residuals.
  void add(double difference, double sum, const Residuals& all) {
    const double window = (std::min)(all.seen(), 3 * all.kurtosis()) + all.memory() / 16 + 1;
    differences_ += (difference - differences_) / window;
    sums_ += (sum - sums_) / window;
  }

  /// The recent mean of the second.
  [[nodiscard]] double sums() const { return sums_; }

  /// Whether the entries are known less well than one reading tells them. On a rig without noise
  /// that holds for ever, and the error falls geometrically.
  [[nodiscard]] bool quiet() const { return differences_ > lopsided * sums_; }

  /// Whether the residuals are mostly errors of the gains, or noise that changes slowly.
  [[nodiscard]] bool sums_dominate() const { return sums_ > lopsided * differences_; }

  /// While `quiet`, how many readings all that is known of an entry is worth.
  [[nodiscard]] double worth() const { return 1e-9 + sums_ / (2 * (differences_ - sums_)); }

  /// The part of the residuals' `variance` that reaches the gains, and the entries.
  [[nodiscard]] double for_gains(double variance) const {
    return quiet() ? std::clamp(2 * sums_, 1e-12 * variance, variance) : variance;
  }
  [[nodiscard]] double for_entries(double variance) const {
    return sums_dominate() ? std::clamp(4 * differences_, 1e-12 * variance, variance) : variance;
  }

  /// Takes in the gain that a pair has read.
  void note(double gain) {
    const double change = std::abs(gain - std::exchange(last_, gain));
    if (change > 0) step_ = (std::min)(step_ > 0 ? step_growth * step_ : change, change);
  }

  /// The least recent change. A detector that reads in decibels has wider steps at higher gains.
  [[nodiscard]] double step() const { return step_; }

  /// Whether twins nearly always read the same, as when the detector rounds.
  [[nodiscard]] bool tied() const { return 32 * differences_ < step_ * step_; }

 private:
  /// Lower acts on smaller excesses, and sometimes on chance.
  static constexpr double lopsided = 5;
  /// Lets the step follow a column as it rises.
  static constexpr double step_growth = 1.25;

  friend class Archive;
  void fields(Archive& archive) {
    archive(differences_, sums_, last_, step_);
    archive.require(differences_ >= 0 && sums_ >= 0);
  }

  double differences_ = 0;
  double sums_ = 0;
  double last_ = 0;
  double step_ = 0;
};

}  // namespace bandit_pca::detail
