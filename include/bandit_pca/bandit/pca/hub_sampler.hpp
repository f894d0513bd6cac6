#pragma once

#include <algorithm>
#include <bandit_pca/bandit/pca/hub_probe.hpp>
#include <bandit_pca/bandit/pca/hub_weights.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// What the learner asks of the sampler until the next refresh.
struct HubPlan {
  /// The part of the weak directions' weight that goes to scouting, below 1.
  double scouting_share = 0;
  /// A share of the rounds to spend on scouting beyond that.
  double extra_scouting = 0;
  /// The least share of the rounds to spend on scouting.
  double least_scouting = 0;
  /// The weak direction that scouts start from.
  Index challenger = 0;
  /// If this is more than the tilt that the weights call for, the hub is probed this wide, less
  /// often, and played alone in between.
  double wide_tilt = 0;
};

/// Plays two kinds of probe. Most *tilt the hub* towards a weak direction, just far enough to give
/// the weak directions their weight, since a small angle buys the most information for its regret.
/// A few *scout*: they pair the challenger with another weak direction, and so find a good
/// direction that is orthogonal to the hub, which tilting cannot see.
///
/// Weak directions are swept in order, in proportion to λ, not drawn: none is missed by chance.
template <AnyScalar Scalar>
class HubSampler {
 public:
  explicit HubSampler(Index dimension) : sweep_(filled(dimension - 1, 0)) {}

  void plan(const HubWeights& weights, const HubPlan& plan, Random& random) {
    if (weights.size() == 1) return;
    lay_out_sweep(weights, random);
    const double exploration = weights.exploration();
    scouting_ = (std::min)(
        most_scouting,
        (std::max)(plan.least_scouting, plan.scouting_share * exploration + plan.extra_scouting));
    const double narrow =
        (std::min)(largest_tilt, (1 - plan.scouting_share) * exploration / (1 - scouting_));
    wide_ = plan.wide_tilt > narrow;
    tilt_ = wide_ ? plan.wide_tilt : narrow;
    cos_ = std::sqrt(1 - tilt_);
    sin_ = std::sqrt(tilt_);
    tilting_ = (1 - scouting_) * narrow / tilt_;
    // G = ν/(2q·√(e(1−e))) is unbiased for a pair drawn with probability q = share·λⱼ/exploration.
    tilt_gain_ = real_parts<Scalar> * exploration / (2 * tilting_ * cos_ * sin_);
    challenger_ = plan.challenger;
  }

  /// It sets the usual probe field by field, since a copy would wait for those stores.
  EIGEN_ALWAYS_INLINE void draw(const HubWeights& weights, Random& random, HubProbe& probe) {
    const Index hub = weights.hub();
    const auto [kind, phase] = random.uniform_and_phase<Scalar>();
    if (kind < tilting_) {
      const Index j = next(tilt_position_);
      const double root = weights.inverse_root(j);
      probe.pair.i = hub;
      probe.pair.j = j;
      probe.pair.phase = phase;
      probe.tilt = tilt_;
      probe.cos = cos_;
      probe.sin = sin_;
      probe.gain = tilt_gain_ * root * root;
      probe.kind = wide_ ? HubProbe::Kind::wide : HubProbe::Kind::hub;
    } else if (kind < 1 - scouting_) {
      probe = {.pair = {hub, hub, {}}};
    } else {
      probe = scout(phase);
    }
  }

  /// The diagonal of E[ww*] in the eigenbasis. The rest of it is 0.
  [[nodiscard]] Vector<double> probabilities(const HubWeights& weights) const {
    if (weights.size() == 1) return weights.weights();
    const double paired = scouting_ / 2;
    Vector<double> result = weights.weights();
    for (double& share : entries(result))
      share *= (tilting_ * tilt_ + paired) / weights.exploration();
    result[challenger_] += paired;
    result[weights.hub()] = 1 - scouting_ - tilting_ * tilt_;
    return result;
  }

  [[nodiscard]] double scouting() const { return scouting_; }
  [[nodiscard]] double tilt() const { return tilt_; }
  [[nodiscard]] double tilting() const { return tilting_; }

 private:
  /// Scouting is kept to this share of the rounds, so that it waits for the hub to settle.
  static constexpr double most_scouting = 0.12;
  /// The tilt at which a probe is most sensitive to the off-diagonal entry.
  static constexpr double largest_tilt = 0.5;

  /// Systematic sampling: entry k is the direction whose stretch of [0, d − 1) holds k + offset.
  void lay_out_sweep(const HubWeights& weights, Random& random) {
    const auto size = static_cast<double>(sweep_.size());
    const double scale = size / weights.exploration();
    double start = random.uniform();
    // Each direction marks where it starts, and the marks are then spread: no branch is a toss-up.
    std::fill_n(sweep_.data(), sweep_.size(), 0);
    for (Index i = 0; i < weights.size(); ++i) {
      if (i == weights.hub()) continue;
      if (start >= 0 && start < size) sweep_[static_cast<Index>(start)] = static_cast<int>(i);
      start += scale * weights.weights()[i];
    }
    int latest = 0;
    for (int& entry : entries(sweep_)) entry = latest = (std::max)(latest, entry);
  }

  Index next(Index& position) const {
    position = position < sweep_.size() ? position + 1 : 1;
    return sweep_[position - 1];
  }

  [[gnu::noinline]] HubProbe scout(Phase phase) {
    const Index j = next(scout_position_);
    if (j == challenger_) return {.pair = {j, j, {}}, .kind = HubProbe::Kind::scout};
    return {.pair = {challenger_, j, phase},
            .tilt = 0.5,
            .cos = std::sqrt(0.5),
            .sin = std::sqrt(0.5),
            .kind = HubProbe::Kind::scout};
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(sweep_, scouting_, tilting_, tilt_, cos_, sin_, wide_, tilt_gain_, challenger_,
            tilt_position_, scout_position_);
    for (const double share : {scouting_, tilting_, tilt_, cos_, sin_}) {
      archive.require(share >= 0 && share <= 1);
    }
    for (const int index : entries(sweep_)) archive.require(index >= 0 && index <= sweep_.size());
    for (const Index index : {challenger_, tilt_position_, scout_position_}) {
      archive.require(index >= 0 && index <= sweep_.size());
    }
    archive.require(sweep_.size() > 0 || (tilting_ == 0 && scouting_ == 0));
    archive.require(tilt_ < 1 && tilt_gain_ >= 0 && tilt_gain_ < 1e50);
  }

  /// The shares of the rounds that scout and that tilt. In the others the hub is played alone.
  double scouting_ = 0;
  double tilting_ = 0;
  double tilt_ = 0;
  double cos_ = 1;
  double sin_ = 0;
  bool wide_ = false;
  double tilt_gain_ = 0;
  Index challenger_ = 0;
  /// d − 1 weak directions, each about as often as its weight says, and how far each kind has got.
  Vector<int> sweep_;
  Index tilt_position_ = 0;
  Index scout_position_ = 0;
};

}  // namespace bandit_pca::detail
