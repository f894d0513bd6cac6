#pragma once

#include <bandit_pca/core/types.hpp>
#include <concepts>
#include <limits>
#include <optional>

namespace bandit_pca::detail {

/// Whether a run of `length` dark readings is too long to be chance, among `all` readings of which
/// `dark` are dark. Probes are played in random order, so it asks how often a shuffle has that run.
inline bool is_outage(Index length, Index dark, Index all) {
  constexpr double rare = 1e-3;
  auto chance = static_cast<double>(all - length + 1);
  for (Index k = 0; k < length && chance >= rare; ++k)
    chance *= static_cast<double>(dark - k) / static_cast<double>(all - k);
  return chance < rare;
}

/// Calls `visit(place, loss)` for the readings among `loss(0)` to `loss(count − 1)`, but for those
/// that are missing and those of an outage: a run of just the largest loss, as from a blocked beam
/// or a stalled detector. Where probes may be dark anyway, each would pass the glitch guard.
template <std::invocable<Index> Losses, std::invocable<Index, double> Visit>
void for_each_reading(Index count, Losses loss, Visit visit) {
  double darkest = std::numeric_limits<double>::lowest();
  Index dark = 0;
  Index all = 0;
  for (Index place = 0; place < count; ++place) {
    const std::optional<double> value = loss(place);
    if (!value) continue;
    ++all;
    if (*value > darkest) {
      darkest = *value;
      dark = 0;
    }
    dark += static_cast<Index>(*value == darkest);
  }
  for (Index first = 0, end = 0; first < count; first = end) {
    const std::optional<double> value = loss(end++);
    if (!value) continue;
    while (end < count && loss(end) == value) ++end;
    if (*value == darkest && is_outage(end - first, dark, all)) continue;
    for (Index place = first; place < end; ++place) visit(place, *value);
  }
}

}  // namespace bandit_pca::detail
