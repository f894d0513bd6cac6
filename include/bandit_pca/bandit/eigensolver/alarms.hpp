#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

/// Cumulative-sum tests on standardised residuals, which are white while the filter is right.
namespace bandit_pca::detail {

/// Tells when an entry's last dozen twins repeat themselves, as after a change of the matrix.
class ChangeAlarm {
 public:
  /// Takes in the twins' standardised difference, and fades it into the entry's `recent` ones. An
  /// alarm costs half the `memory`, so it takes more the longer that is.
  bool add(double standard, float& recent, double memory) {
    const double score = std::clamp(standard, -3.0, 3.0);
    sum_ = (std::max)(0.0, sum_ + score * std::clamp<double>(recent, -3, 3) - drift);
    recent = static_cast<float>(fading * recent + fresh * score);
    const bool alarm = sum_ > 3 * level && sum_ > level + level_a_log * std::log1p(memory);
    if (alarm) sum_ = 0;
    return alarm;
  }

 private:
  /// Their squares sum to 1, so that `recent` has unit variance.
  static constexpr double fading = 0.92;
  static constexpr double fresh = 0.39;
  /// With these a false alarm takes many times the memory.
  static constexpr double drift = 0.15;
  static constexpr double level = 10;
  static constexpr double level_a_log = 4;

  friend class Archive;
  void fields(Archive& archive) { archive(sum_); }

  double sum_ = 0;
};

/// Tells when a column alone keeps reading above or below its estimated gain.
class MisfitAlarm {
 public:
  /// An alarm costs the `memory` readings that the gain rests on, so it takes more the more they
  /// are.
  bool add(double standard, double memory) {
    const double clipped = std::clamp(standard, -2.0, 2.0);
    above_ = (std::max)(0.0, above_ + clipped - 1);
    below_ = (std::max)(0.0, below_ - clipped - 1);
    const bool alarm =
        above_ + below_ > level && above_ + below_ > level + std::log1p(memory / 100);
    if (alarm) above_ = below_ = 0;
    return alarm;
  }

  /// Whether more such readings would soon settle it.
  [[nodiscard]] bool suspicious() const { return above_ + below_ > 0.9; }

 private:
  /// Normal noise reaches it far less than once in 10,000 readings.
  static constexpr double level = 4.5;

  friend class Archive;
  void fields(Archive& archive) { archive(above_, below_); }

  double above_ = 0;
  double below_ = 0;
};

}  // namespace bandit_pca::detail
