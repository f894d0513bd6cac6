#pragma once

#include <bandit_pca/readings/running_mean.hpp>
#include <utility>

namespace bandit_pca::detail {

/// How often a reading differs from the one before. A counter that clicks once in a thousand rounds
/// tells nothing of the noise or of drift in a hundred, so those windows must be counted in events.
class Events {
 public:
  void add(double loss) { changes_.add(std::exchange(last_, loss) != loss ? 1 : 0); }
  void fold() { changes_.close_batch(window * spacing()); }

  /// The mean rounds between events: 1 unless the readings are discrete.
  [[nodiscard]] double spacing() const {
    return (changes_.count() + 1) / (changes_.count() * changes_.mean() + 1);
  }

 private:
  /// In events.
  static constexpr double window = 32;

  friend class Archive;
  void fields(Archive& archive) {
    archive(changes_, last_);
    archive.require(spacing() > 0);
  }

  RunningMean changes_;
  double last_ = 0;
};

}  // namespace bandit_pca::detail
