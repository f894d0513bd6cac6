#pragma once

#include <array>
#include <bandit_pca/readings/running_mean.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The mean squared residual at each of a few levels of the reading, in order. They are equal under
/// additive noise, and far apart under shot noise or on a stream of samples. What a level is, the
/// learner decides: a kind of probe, or a bin of the predicted reading.
template <int Levels>
requires(Levels > 0) class NoiseModel {
 public:
  void add(int level, double residual) { squares_[level].add(residual * residual); }

  /// Takes in what was added. All that came before counts as at most `window(level)` readings.
  template <std::invocable<int> Window>
  void close_batch(Window window) {
    for (int level = 0; level < Levels; ++level) squares_[level].close_batch(window(level));
    take_roots();
  }

  /// A level with no readings borrows from the nearest that has some. With none at all, it is 0.
  [[nodiscard]] double variance(int level) const { return deviations_[level] * deviations_[level]; }
  [[nodiscard]] double deviation(int level) const { return deviations_[level]; }
  [[nodiscard]] double count(int level) const { return squares_[level].count(); }

 private:
  void take_roots() {
    for (int level = 0; level < Levels; ++level) {
      int source = level;
      for (int away = 1; away < Levels && count(source) == 0; ++away) {
        if (level + away < Levels) source = level + away;
        if (level >= away && count(level - away) > 0) source = level - away;
      }
      deviations_[level] = std::sqrt(squares_[source].mean());
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(squares_);
    for (const RunningMean& square : squares_) archive.require(square.never_negative());
    if (archive.loading()) take_roots();
  }

  std::array<RunningMean, Levels> squares_{};
  std::array<double, Levels> deviations_{};
};

}  // namespace bandit_pca::detail
