#pragma once

#include <bandit_pca/detector/cusum.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// What whole blocks and trials have shown, which no single reading could.
class BlockRecord {
 public:
  /// Takes in the variance of so many residuals, over that of the noise alone. Tells whether the
  /// blocks have been far quieter than the noise that the model believes in.
  bool too_quiet(double ratio, double count) {
    const double miss = (std::max)(ratio, 1 / (2 * quieter)) * (quieter - 1);
    return quiet_.add((std::min)(count - 1, most_count) / 2 * (std::log(quieter) - miss), refuted);
  }

  /// Takes in a trial's log-odds for a ceiling, and tells whether there is one.
  bool flat(double odds) { return flat_.add(std::clamp(odds, -most_odds, most_odds), flat_odds); }
  [[nodiscard]] bool may_be_flat() const { return 4 * flat_.sum() > flat_odds; }

  /// Takes in a block that was learned from.
  void add(double level) { brightest_ = (std::max)(brightest_, level); }

  /// Whether a block is as bright as any, and yet varies far less than was `expected`.
  [[nodiscard]] bool flattened(double level, double variance, double expected) const {
    return level > as_bright * brightest_ && variance > 0 && flatter * variance < expected;
  }

  void fields(Archive& archive) { archive(quiet_, flat_, brightest_); }

 private:
  /// Log-odds. Lower decides sooner, and more often by chance.
  static constexpr double refuted = 12;
  static constexpr double flat_odds = 8;
  /// So that a fault in one trial shows no ceiling.
  static constexpr double most_odds = 5;
  /// The fall of the variance that is sought, and the most residuals that a block counts as.
  /// Bolder starts again sooner after a fault, and more often without one.
  static constexpr double quieter = 16;
  static constexpr double most_count = 32;
  /// Bolder finds a ceiling under more noise, and more that are not there.
  static constexpr double as_bright = 0.9;
  static constexpr double flatter = 6;

  Cusum quiet_;
  Cusum flat_;
  double brightest_ = 0;
};

}  // namespace bandit_pca::detail
