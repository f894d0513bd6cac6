#pragma once

#include <algorithm>
#include <bandit_pca/bandit/pca/diagonal.hpp>
#include <bandit_pca/bandit/pca/hub_sampler.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Looks for a rival of the hub among the directions orthogonal to it.
///
/// One weak direction, the *challenger*, descends by Oja's rule on the scouts' readings. Its step
/// does not shrink with time, so it finds a rival that appears late as readily as one that was
/// always there. Scouts are few until their readings start to fall.
template <AnyScalar Scalar>
class RivalSearch {
 public:
  explicit RivalSearch(Index dimension) : dimension_(dimension), challenger_(dimension - 1) {}

  [[nodiscard]] Index challenger() const { return challenger_; }

  /// Takes in a scout, whose reading lay `level` above the zero. Returns the rotation to make.
  PairRotation learn(double residual, double level) {
    ++scouts_;
    ++unrevised_;
    recent_ += (level - recent_) / (std::min)(scouts_, window_);
    usual_ += (level - usual_) / (std::min)(scouts_, usual_windows * window_);
    return PairRotation::by_tangent(std::clamp(step_ * residual, -1.0, 1.0));
  }

  /// Drops what it knew of the scouts' readings.
  void restart() { scouts_ = recent_ = usual_ = 0; }

  /// The challenger's new cumulative loss above the hub's. What it had is partly that of directions
  /// that it has since left, so it moves down towards what its present `lead` would give.
  double revise(double cumulative, double lead, double gap, double evidence) {
    const double excess = cumulative - evidence * (std::max)(lead, margin * gap);
    const double share = (std::min)(1.0, std::exchange(unrevised_, 0) / window_);
    return cumulative - share * (std::max)(0.0, excess);
  }

  /// What the search needs to know of the learner.
  struct Situation {
    Index hub;
    /// How far the weak directions' loss lies above the hub's.
    double gap;
    /// Of a scout's reading, and of the hub's.
    double deviation;
    double hub_deviation;
    /// The rounds since the last restart, and as many of them as are kept.
    double age;
    double evidence;
  };

  /// Chooses the challenger and its step, and says how much to scout.
  HubPlan plan(const Diagonal& diagonal, const Situation& now) {
    const auto d = static_cast<double>(dimension_);
    const double gap = (std::max)({now.gap, 1e-9 * now.deviation, 1e-300});
    const double noise = now.deviation / gap;
    choose_challenger(diagonal, now.hub, gap, now.deviation);
    // Without noise this is Newton's step towards a rival as good as the hub.
    step_ = 1 / (gap * (1 + real_parts<Scalar> * d * noise * noise / step_noise));
    window_ = least_window + noise * noise / (resolved * resolved);

    const double fall = (usual_ - recent_) / gap - significance * noise / std::sqrt(2 * window_);
    // Without noise the hub cannot rest on a saddle for long, so then few scouts are needed.
    const double routine =
        scouts_a_direction * d * (std::min)(1.0, d * now.hub_deviation / gap / 2) +
        least_scouts * std::sqrt(now.age);
    // Fewer are needed while it forgets, as its steps are then large enough to leave a saddle.
    const double kept = (std::min)(1.0, (now.evidence + 1) / (now.age + 1));
    return {.scouting_share = scouting_share * std::sqrt(kept),
            .extra_scouting = routine / (now.age + 1) + surge * std::clamp(fall, 0.0, 1.0),
            .challenger = challenger_};
  }

  /// The readings that resolve a weak direction's loss.
  [[nodiscard]] double readings_needed() const { return window_ - least_window; }

 private:
  /// Twice the squared error at which the challenger settles beside such a rival. More is faster.
  static constexpr double step_noise = 1.5;
  /// A lead of less than this share of the gap is no lead.
  static constexpr double margin = 0.1;
  /// The scouts' recent mean is over enough of them to resolve this share of the gap, and their
  /// usual mean over several times as many.
  static constexpr double resolved = 0.12;
  static constexpr double least_window = 4;
  static constexpr double usual_windows = 8;
  /// A fall beyond so many deviations, as a share of the gap, adds `surge` times that to scouting.
  static constexpr double significance = 1.5;
  static constexpr double surge = 0.2;
  /// The part of all exploration that scouts. More finds a rival sooner, and is lost if there is
  /// none.
  static constexpr double scouting_share = 0.25;
  /// Further scouts each time the age grows e-fold: for each direction, and for each √age. Each
  /// costs about one gap of regret.
  static constexpr double scouts_a_direction = 0.6;
  static constexpr double least_scouts = 0.01;

  /// The challenger stays, unless it has become the hub or another is clearly better.
  void choose_challenger(const Diagonal& diagonal, Index hub, double gap, double deviation) {
    const Vector<double>& losses = diagonal.losses();
    double best = challenger_ == hub ? 1e300 : losses[challenger_] - margin * gap;
    for (Index i = 0; i < dimension_; ++i) {
      if (losses[i] >= best || i == hub) continue;
      // The best of many needs a wider bound than one alone.
      const double upper = diagonal.upper_bound(i, 1.5 * deviation, gap);
      if (upper >= best) continue;
      best = upper;
      challenger_ = i;
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(challenger_, scouts_, unrevised_, recent_, usual_, window_, step_);
    archive.require(challenger_ >= 0 && challenger_ < dimension_ && scouts_ >= 0 && window_ >= 1);
  }

  Index dimension_;
  Index challenger_;
  double scouts_ = 0;
  double unrevised_ = 0;
  double recent_ = 0;
  double usual_ = 0;
  double window_ = least_window;
  double step_ = 0;
};

}  // namespace bandit_pca::detail
