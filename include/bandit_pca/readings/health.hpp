#pragma once

#include <cstdint>

namespace bandit_pca {

/// What a learner has seen of its detector.
struct Health {
  /// The readings have been shown to depend on the probes, and have not stopped doing so.
  bool responds = false;
  /// Readings that were taken for glitches, and counted for less or for nothing.
  std::int64_t glitches = 0;
  /// Readings that were left out, as part of an outage.
  std::int64_t skipped = 0;
  /// Readings at the end of the detector's range.
  std::int64_t saturated = 0;
  /// The times that the zero and scale of the readings were measured anew.
  std::int64_t recalibrations = 0;

  bool operator==(const Health&) const = default;
};

}  // namespace bandit_pca
