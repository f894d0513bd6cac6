#pragma once

#include <bandit_pca/bandit/beamformer/belief.hpp>
#include <optional>

namespace bandit_pca::detail {

/// The two settings between which a block switches one element, and what that brings and costs.
struct Toggle {
  Hardware::Setting first;
  Hardware::Setting second;
  /// At the precision h it raises the expected amplitude of `best()` by h·`slope`/(1 +
  /// h·`variance`).
  double slope = 0;
  double variance = 0;
  /// The amplitude that the reference loses.
  double cost = 0;

  [[nodiscard]] Complex half_step() const { return (first.value - second.value) / 2.0; }
  [[nodiscard]] Complex middle() const { return (first.value + second.value) / 2.0; }
  [[nodiscard]] double gain(double precision) const {
    return precision * slope / (1 + precision * variance);
  }
};

/// What could be gained by measuring one element. Only the part of its gain that moves its best
/// setting matters: for a phase, the part at right angles to the mean.
class Prospect {
 public:
  Prospect() = default;

  /// The beam is meant to arrive at the phase conj(`frame`).
  Prospect(const Hardware& hardware, const Belief& belief, Complex frame)
      : belief_(belief), frame_(frame) {
    const Complex mean = times(frame, belief.mean);
    stake_ = modulus(mean);
    aim_ = stake_ > 1e-150 ? std::conj(mean) * (1 / stake_) : 1;
    if (hardware.any_phase()) {
      held_ = {aim_};
      decisive_ = times(frame, Complex(-aim_.imag(), aim_.real()));
      variance_ = belief.variance_of(decisive_);
      curvature_ = smooth_curvature(variance_);
      // Its sign may be in doubt too, which no small turn would show.
      consider_rival({-aim_}, aim_, 1, false);
      return;
    }
    held_ = hardware.best_for(mean);
    const Hardware::Setting before = hardware.corner(held_.corner - 1);
    const Hardware::Edge& in = hardware.edge(before.corner);
    const Hardware::Edge& out = hardware.edge(held_.corner);
    consider_rival(before, in.direction, in.length, true);
    consider_rival(hardware.corner(held_.corner + 1), -out.direction, out.length, true);
  }

  [[nodiscard]] const Belief& belief() const { return belief_; }
  /// Its best setting, and the modulus of its mean.
  [[nodiscard]] Hardware::Setting held() const { return held_; }
  [[nodiscard]] double stake() const { return stake_; }

  /// The gain from a measurement of the decisive part, and its derivative by the precision.
  [[nodiscard]] double gain(double precision) const {
    return curvature_ * variance_ * variance_ * precision / (1 + precision * variance_);
  }
  [[nodiscard]] double marginal_gain(double precision) const {
    const double left = variance_ / (1 + precision * variance_);
    return curvature_ * left * left;
  }

  /// The toggle with the most gain, less `price` times its cost. It may be none.
  [[nodiscard]] std::optional<Toggle> toggle(const Hardware& hardware, double precision,
                                             double price) const {
    std::optional<Toggle> best;
    double most = 0;
    const auto consider = [&](Hardware::Setting first, Hardware::Setting second) {
      const Toggle candidate = between(first, second);
      const double net = candidate.gain(precision) - price * candidate.cost;
      if (net <= most) return;
      most = net;
      best = candidate;
    };
    if (rival_) consider(held_, *rival_);
    if (rival_ && (hardware.any_phase() || hardware.corners() == 2)) return best;
    // Phases at ±δ gain by sin²δ and cost by 1 − cos δ. The best δ has a closed form for a weak
    // measurement and for a strong one, and this joins the two.
    const double worth = 2 * precision * marginal_gain(0) / (price * stake_ + 1e-100);
    if (worth <= 1 + 1e-6) return best;
    const double depth =
        1 / (1 / (1 - 1 / (worth * worth)) + precision * variance_ / (std::sqrt(worth) - 1));
    const Complex turn(std::sqrt((std::max)(0.0, 1 - depth)), std::sqrt(depth));
    const auto nearest = [&](Complex wanted) {
      return hardware.any_phase() ? Hardware::Setting{wanted}
                                  : hardware.best_for(std::conj(wanted));
    };
    consider(nearest(times(aim_, turn)), nearest(times(aim_, std::conj(turn))));
    return best;
  }

 private:
  /// Makes it decisive whether `rival` is better than the held setting, if that gains the most.
  /// The two lie `length` apart, in this direction. In a fine table, other rivals lie behind it.
  void consider_rival(Hardware::Setting rival, Complex direction, double length, bool table) {
    const Complex across = times(frame_, direction);
    const double variance = belief_.variance_of(across) + 1e-100;
    const double gap = times(across, belief_.mean).real();
    // Like the Gaussian density of a tie, but with heavier tails, as a belief may be wrong.
    const double near = 4 * variance / (4 * variance + gap * gap);
    const double peak = 0.3 * length / std::sqrt(variance);
    const double curvature =
        near * near * (table ? (std::max)(peak, smooth_curvature(variance)) : peak);
    if (curvature * variance * variance < curvature_ * variance_ * variance_) return;
    rival_ = rival;
    decisive_ = across;
    variance_ = variance;
    curvature_ = curvature;
  }

  /// Half the curvature of |g| across its mean, smoothed over what the mean may yet become.
  [[nodiscard]] double smooth_curvature(double variance) const {
    return 0.5 / std::sqrt(stake_ * stake_ + variance / 2 + 1e-100);
  }

  [[nodiscard]] Toggle between(Hardware::Setting first, Hardware::Setting second) const {
    Toggle toggle{first, second};
    const Complex probe = times(frame_, toggle.half_step());
    const double shared = belief_.covariance_of(decisive_, probe);
    toggle.slope = curvature_ * shared * shared;
    toggle.variance = belief_.variance_of(probe);
    toggle.cost = stake_ * inner(held_.value - toggle.middle(), aim_);
    return toggle;
  }

  Belief belief_;
  Complex frame_;
  double stake_ = 0;
  /// The phase that it would best apply.
  Complex aim_;
  Hardware::Setting held_;
  std::optional<Hardware::Setting> rival_;
  /// Re(`decisive_`·g) is the part that matters. A change of its mean with variance ν raises the
  /// expected amplitude by `curvature_`·ν.
  Complex decisive_;
  double variance_ = 0;
  double curvature_ = 0;
};

}  // namespace bandit_pca::detail
