#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/detector/tails.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Scouts until it knows what the rare readings are like away from the hub.
///
/// A direction may be best on average through rare bursts, which few scouts would ever meet. So
/// once the hub has shown rare readings, scouts go on until one meets the like. And while scouts
/// get far more of the large gains than the hub, or far fewer of the large penalties, it scouts all
/// it can, so that `Tails` has its proof.
class TailAudit {
 public:
  /// Takes in the outlier that was `found`, with its whole residual.
  void add(const Tails::Finding& found, bool scout, double residual, double range, double round) {
    if (!found.rare || std::abs(residual) < least_size * range) return;
    if (++rare_ >= least_rare && round > rounds_apart * began_ && !urgent(round)) begin(round);
    const std::size_t sign = residual > 0 ? penalties : gains;
    if (!scout) {
      on_hub_[sign] += static_cast<double>(found.large);
      last_on_hub_ = residual;
      return;
    }
    const bool alike = patience * residual * last_on_hub_ > last_on_hub_ * last_on_hub_;
    if (found.large && (sign == gains || alike)) ++on_scouts_[sign];
    // One such gain may be a lone glitch, so the wait for the next is bounded by that for the last.
    if (found.large && sign == gains)
      most_scouts_ = scouts_ + patience * (std::max)(scouts_ / on_scouts_[gains], std::sqrt(round));
    if (alike && !urgent(round)) met_ = true;
  }

  void scouted() { ++scouts_; }

  /// The least share of the rounds to scout in.
  [[nodiscard]] double share(double round) const {
    if (began_ == 0) return 0;
    if (urgent(round)) return 1;
    return !met_ && scouts_ * rare_ < patience * round ? 1 / std::sqrt(round) : 0;
  }

 private:
  static constexpr std::size_t gains = 0;
  static constexpr std::size_t penalties = 1;

  /// Of the range. A smaller reading is rare only because the noise is low.
  static constexpr double least_size = 0.0625;
  /// Fewer rare readings than this tell nothing of their rate.
  static constexpr double least_rare = 8;
  /// An audit gives up after scouts enough for this many rare readings have met none.
  static constexpr double patience = 8;
  /// The next may start when the run is this many times as long.
  static constexpr double rounds_apart = 30;
  /// Rates differ if one is this many times the other. Less scouts more for glitches.
  static constexpr double contrast = 4;
  /// What has not been proved by so many large readings will not be.
  static constexpr double most_cases = 48;

  void begin(double round) {
    met_ = false;
    began_ = round;
    scouts_ = most_scouts_ = 0;
    on_hub_ = on_scouts_ = {};
  }

  [[nodiscard]] bool urgent(double round) const {
    // What scouts would have met at the hub's rate.
    const auto due = [&](std::size_t sign) {
      return on_hub_[sign] * scouts_ / (1 + (std::max)(0.0, round - began_));
    };
    const auto exceeds = [](double many, double few) {
      return many > contrast * few && many < most_cases;
    };
    return began_ > 0 && ((scouts_ < most_scouts_ && exceeds(on_scouts_[gains], due(gains))) ||
                          exceeds(due(penalties) + 1, on_scouts_[penalties] + 1));
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(rare_, last_on_hub_, began_, met_, scouts_, most_scouts_, on_hub_, on_scouts_);
    archive.require(began_ >= 0 && scouts_ >= 0 && on_scouts_[gains] >= 0);
  }

  double rare_ = 0;
  double last_on_hub_ = 0;
  /// The round at which the audit began, or 0 before the first. All below is since then.
  double began_ = 0;
  bool met_ = false;
  double scouts_ = 0;
  double most_scouts_ = 0;
  /// Counts of large readings.
  std::array<double, 2> on_hub_{};
  std::array<double, 2> on_scouts_{};
};

}  // namespace bandit_pca::detail
