#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/spectral/pair_rotation.hpp>

namespace bandit_pca::detail {

/// The unit vector cos·uᵢ + sin·s·uⱼ for columns i < j, or uᵢ alone.
struct PairProbe {
  Pair pair;
  double cos = 1;
  double sin = 0;
  /// `PairEvidence::corrected` when it was drawn.
  double corrected = 0;

  [[nodiscard]] bool alone() const { return pair.i == pair.j; }

  [[nodiscard]] bool valid(Index dimension, int parts) const {
    return pair.within(dimension) && (parts == 2 || !pair.phase.imaginary()) &&
           (alone() ? sin == 0 : cos > 0 && sin > 0) && cos <= 1 && sin <= 1;
  }

  void fields(Archive& archive) { archive(pair, cos, sin, corrected); }
};

}  // namespace bandit_pca::detail
