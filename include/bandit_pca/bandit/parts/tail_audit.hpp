#pragma once

#include <algorithm>
#include <bandit_pca/readings/glitch_guard.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Scouts until it knows what the rare readings are like away from the hub.
///
/// A direction may be best on average through rare bursts, which few scouts would ever meet. So
/// once the hub has shown rare readings, scouts go on until one meets such a reading too. If it is
/// like the hub's, that is the end. If it is a gain that only scouts get, they become more
/// frequent.
class TailAudit {
 public:
  /// Takes in the outlier that `guard` has just seen, with its whole residual. One that is small
  /// for the `swing` of the losses is rare only because the noise is low.
  void add(const GlitchGuard& guard, bool scout, double residual, double swing, double round) {
    if (!guard.rare() || std::abs(residual) < swing / 16) return;
    if (++rare_ < least_rare) return;
    if (!scout) {
      capped_ += guard.capped() ? 1 : 0;
      if (round < next_round_) return;
      effort_ = (std::max)(1.0, effort_);
    } else if (guard.everywhere()) {
      effort_ = relaxed();
    } else if (residual < 0 && guard.marked()) {
      effort_ = growth * std::clamp(effort_, 1.0, std::sqrt(round));
    } else {
      return;
    }
    next_round_ = rounds_apart * round;
    spacing_ = round / rare_;
    scouts_ = capped_ = 0;
  }

  void scouted() {
    if (effort_ == 0 || ++scouts_ < patience * spacing_) return;
    // What the hub alone gets is no glitch, and must not stay capped for want of proof.
    effort_ = capped_ > 4 * patience ? (std::min)(growth * effort_, 1e9) : relaxed();
    scouts_ = capped_ = 0;
  }

  /// The least share of the rounds to scout in.
  [[nodiscard]] double share(double round) const { return effort_ / std::sqrt(round + 1); }

 private:
  /// Fewer rare readings than this tell nothing of their rate.
  static constexpr double least_rare = 8;
  static constexpr double growth = 8;
  /// An audit gives up after scouts enough for this many rare readings have met none.
  static constexpr double patience = 8;
  /// The next may start when the run is this many times as long.
  static constexpr double rounds_apart = 30;

  [[nodiscard]] double relaxed() const { return effort_ > 1 ? effort_ / growth : 0; }

  friend class Archive;
  void fields(Archive& archive) {
    archive(rare_, effort_, spacing_, scouts_, capped_, next_round_);
    archive.require(rare_ >= 0 && effort_ >= 0);
  }

  double rare_ = 0;
  double effort_ = 0;
  /// The rounds between rare readings. Then, since the effort last changed, the scouts, and the
  /// hub's rare readings that were capped.
  double spacing_ = 0;
  double scouts_ = 0;
  double capped_ = 0;
  double next_round_ = 0;
};

}  // namespace bandit_pca::detail
