#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/spectral/pair_rotation.hpp>
#include <cstdint>

namespace bandit_pca::detail {

/// The unit vector cos·uᵢ + sin·s·uⱼ for columns i < j, or uᵢ alone.
struct PairProbe {
  Pair pair;
  double cos = 1;
  double sin = 0;
  /// `PairEvidence::corrected` when it was drawn.
  double corrected = 0;
  /// Changes with the basis, except by the rows' small turns. A probe of an old one teaches
  /// nothing.
  std::uint32_t epoch = 0;
  /// Its place in the `Epoch`, or `repeat`.
  std::int32_t entry = 0;

  /// Marks a probe that only measures the noise.
  static constexpr std::int32_t repeat = -1;

  [[nodiscard]] bool alone() const { return pair.i == pair.j; }

  /// Of the entry: 1 for the imaginary one.
  template <int Parts>
  [[nodiscard]] int part() const {
    return pair.phase.imaginary() ? Parts - 1 : 0;
  }

  /// Of the reading in that part.
  [[nodiscard]] double slope() const { return 2 * pair.phase.sign() * cos * sin; }

  [[nodiscard]] bool valid(Index dimension, int parts) const {
    return pair.within(dimension) && (parts == 2 || !pair.phase.imaginary()) &&
           (alone() ? sin == 0 : cos > 0 && sin > 0) && cos <= 1 && sin <= 1;
  }

  void fields(Archive& archive) {
    archive(pair, cos, sin, corrected);
    if (archive.version() > 1) archive(epoch, entry);
  }
};

}  // namespace bandit_pca::detail
