#pragma once

#include <bandit_pca/bandit/beamformer/block.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/readings/median.hpp>
#include <optional>

namespace bandit_pca::detail {

/// The first block plays the guess, if there is one, and then random patterns. Those give the level
/// and the scale of the readings, and the brightest of them is a start if there is no guess.
struct BeamWarmUp {
  /// Readings of a guess. Their median survives a glitch.
  static constexpr Index guesses = 3;

  static Index size(Index dimension, bool guessed) {
    const auto patterns = static_cast<Index>(std::sqrt(static_cast<double>(dimension)) / 2);
    return std::clamp<Index>(patterns, least_patterns, Block::most_warm_up - guesses) +
           (guessed ? guesses : 0);
  }

  /// The draws of one random pattern.
  static Random random(const Block& block, Index place) { return Random(block.seed, place); }

  /// Nothing, if the random patterns all read the same.
  static std::optional<BeamWarmUp> of(const Block& block, bool guessed) {
    std::array<double, Block::most_warm_up> losses{};
    std::size_t count = 0;
    const auto collect = [&](Index from, Index to) {
      count = 0;
      for (Index place = from; place < (std::min)(to, block.size()); ++place) {
        if (block.answered[place] != 0) losses[count++] = block.losses[place];
      }
    };
    BeamWarmUp warm_up;
    collect(0, guessed ? guesses : 0);
    if (count > 0) warm_up.start_loss = median(losses, count);
    collect(guessed ? guesses : 0, block.size());
    if (count < 2) return std::nullopt;

    const double centre = median(losses, count);
    const double limit = wild * spread(losses, centre, count);
    const auto clipped = [&](double loss) {
      return limit > 0 ? std::clamp(loss - centre, -limit, limit) : loss - centre;
    };
    double sum = 0;
    double squares = 0;
    for (std::size_t k = 0; k < count; ++k) {
      sum += clipped(losses[k]);
      squares += clipped(losses[k]) * clipped(losses[k]);
    }
    warm_up.patterns = static_cast<double>(count);
    warm_up.mean_loss = centre + sum / warm_up.patterns;
    warm_up.deviation =
        std::sqrt((squares - sum * sum / warm_up.patterns) / (warm_up.patterns - 1));
    if (warm_up.deviation < 1e-150) return std::nullopt;

    for (Index place = 0; !guessed && place < block.size(); ++place) {
      const double loss = centre + clipped(block.losses[place]);
      if (block.answered[place] == 0 || loss >= warm_up.start_loss.value_or(2 * max_loss)) continue;
      warm_up.start_loss = loss;
      warm_up.brightest = place;
    }
    return warm_up;
  }

  /// Of the random patterns.
  double patterns = 0;
  double mean_loss = 0;
  double deviation = 0;
  /// Of the guess, or else of the brightest pattern, which is in that place.
  std::optional<double> start_loss;
  Index brightest = 0;

 private:
  /// Fewer start sooner, and more often at a scale that is far off.
  static constexpr Index least_patterns = 8;
  /// In spreads. Speckle has a long tail, and a glitch a longer one.
  static constexpr double wild = 6;
};

}  // namespace bandit_pca::detail
