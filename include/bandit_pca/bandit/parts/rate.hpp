#pragma once

#include <algorithm>
#include <bandit_pca/bandit/parts/noise_levels.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Counts the evidence, and from it and the noise sets how boldly to learn and how much to explore.
/// Every rule is a ratio of losses, so shifting or scaling them changes nothing.
template <AnyScalar Scalar>
class Rate {
 public:
  explicit Rate(Index dimension) : dimension_(static_cast<double>(dimension)) {}

  /// n: the rounds that the cumulative loss stands for, which forgetting reduces.
  [[nodiscard]] double evidence() const { return evidence_; }
  /// 1/η, in units of loss.
  [[nodiscard]] double temperature() const { return temperature_; }

  void count(double rounds) {
    evidence_ += rounds;
    age_ += rounds;
  }

  void scale_evidence(double factor) { evidence_ *= factor; }
  void restart() { age_ = evidence_; }

  /// η = sharpness/(σ√(νn)). Each weak direction's weight is then about the variance of the hub's
  /// error along it, which balances the regret of exploring against that of not knowing.
  void set(double variance, double gap) {
    const double maturity = evidence_ / (evidence_ + maturing * dimension_);
    const double sharpness = first_sharpness + (last_sharpness - first_sharpness) * maturity;
    temperature_ =
        (std::max)(std::sqrt(real_parts<Scalar> * evidence_) * std::sqrt(variance) / sharpness,
                   least_temperature * gap * (evidence_ + 1) / (age_ + 1));
  }

  /// What to scale the evidence by after `rounds`, when the hub's loss is `lead` below the
  /// challenger's and `gap` below the weak directions' mean.
  ///
  /// Early rounds explored more, so for a lone target they should count for more. But a close rival
  /// hints at others not yet found, along which the hub moves too slowly unless they count for
  /// less.
  [[nodiscard]] double seniority(double rounds, double lead, double gap) const {
    const double clearance = gap > 0 ? lead / gap : 1;
    return 1 + rounds / evidence_ *
                   std::clamp(2 * (clearance - neutral_clearance), least_seniority, most_seniority);
  }

  /// Limits an entry of the estimate to a step that the log-det geometry can take at once.
  [[nodiscard]] double clip(double entry, double reach) const {
    const double limit = largest_step * temperature_ * reach;
    return std::clamp(entry, -limit, limit);
  }

  /// `gap` is the weak directions' mean loss above the hub's; `scouting` the share that scouts now.
  [[nodiscard]] HubPlan plan(const NoiseLevels& noise, double gap, double scouting) const {
    // Without noise the hub cannot rest on a saddle for long, so then scouts are not needed.
    const double haze = haze_scale * dimension_ * std::sqrt(noise.hub());
    const double need = haze < gap ? haze / gap : 1;
    // Scouts are few, so their unbiased estimate would be all noise. This keeps its sum to a set
    // part of the gap.
    const double spread = std::sqrt(noise.weak()) * std::sqrt(dimension_ + scouting * evidence_);
    // Fewer are needed while it forgets, as its steps are then large enough to leave a saddle.
    const double kept = (std::min)(1.0, (evidence_ + 1) / (age_ + 1));
    return {
        .scouting_share = scouting_share * std::sqrt(kept),
        .extra_scouting = need * scouts_a_direction * dimension_ / (age_ + 1),
        .scout_gain = scout_step * temperature_ / (std::max)(spread, 1e-30 * temperature_ + 1e-300),
        .wide_tilt = noise.wide_tilt(gap)};
  }

  /// Rounds until the next refresh. The weights change ever more slowly as evidence grows.
  [[nodiscard]] Index period() const {
    const double settled =
        std::clamp(evidence_ / 32, dimension_ / 4, (std::max)(128.0, 4 * dimension_));
    const double rounds = (std::min)(settled, age_ / 4);
    return rounds >= 1 ? 1 + static_cast<Index>(rounds) : 1;
  }

 private:
  /// Sharper explores less. It starts low, while there are rivals to find, and rises over
  /// `maturing`·d rounds to a little under the 2√2 that is best for a lone rank-one target.
  static constexpr double first_sharpness = 1.5;
  static constexpr double last_sharpness = 2.2;
  static constexpr double maturing = 150;
  /// Keeps a little exploration, about d·ln t/200 rounds in all, even with no noise.
  static constexpr double least_temperature = 0.005;
  /// Round t counts as t to the minus this power. The best for a lone target is ½.
  static constexpr double least_seniority = -0.7;
  static constexpr double most_seniority = 0.5;
  /// All rounds count alike if the hub's lead is this part of the gap.
  static constexpr double neutral_clearance = 0.6;
  /// Larger steps learn faster from a rare large reading, and are thrown further by one.
  static constexpr double largest_step = 0.6;
  /// The part of all exploration that scouts. More finds a rival sooner, and is lost if there is
  /// none.
  static constexpr double scouting_share = 0.25;
  /// Further scouts a direction each time the age grows e-fold. Each costs about one gap of regret.
  static constexpr double scouts_a_direction = 0.6;
  /// Noise of 1/d of the gap, over this, calls for all of those scouts.
  static constexpr double haze_scale = 0.6;
  /// Larger lets the challenger travel further, and settle less.
  static constexpr double scout_step = 1.2;

  friend class Archive;
  void fields(Archive& archive) {
    archive(evidence_, age_, temperature_);
    archive.require(evidence_ >= 0 && evidence_ < 1e20 && age_ >= 0 && temperature_ >= 0);
  }

  double dimension_;
  double evidence_ = 0;
  /// The rounds since the last restart.
  double age_ = 0;
  double temperature_ = 0;
};

}  // namespace bandit_pca::detail
