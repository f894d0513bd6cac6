#pragma once

#include <bandit_pca/bandit/pca/drift_watch.hpp>
#include <bandit_pca/bandit/pca/restart_watch.hpp>
#include <optional>

namespace bandit_pca::detail {

/// Every rule that makes old rounds count for less, or for more, than new ones.
template <AnyScalar Scalar>
class Forgetting {
 public:
  /// With a `memory`, evidence fades at that pace. Without, drift is watched for.
  Forgetting(Index dimension, std::optional<double> memory)
      : memory_(memory), drift_(dimension), restarts_(dimension) {}

  void hub_turned(double sin_squared) { drift_.step(sin_squared); }
  void hub_read(double loss) { restarts_.add(loss); }
  void hub_replaced(const Scalar* hub) { drift_.begin(hub); }
  void level_shifted() { restarts_.clear(); }
  void target_lost() { restarts_.restarted(); }
  [[nodiscard]] const RestartWatch& restarts() const { return restarts_; }

  struct Situation {
    const Scalar* hub;
    RestartWatch::Situation loss;
    /// The hub's lead over the challenger, as a share of the gap.
    double clearance;
    /// By how many rounds answers are late.
    double delay;
    /// The rounds from one informative reading to the next.
    double spacing;
  };

  struct Factors {
    /// What to scale the evidence and the cumulative loss by.
    double evidence;
    bool restart;
  };

  /// `moved` is that of `RestartWatch::factor`.
  template <std::predicate Moved>
  Factors review(const Situation& now, Moved moved) {
    const double restart = restarts_.factor(now.loss, moved);
    const double drift =
        memory_ ? std::exp(-now.loss.rounds / *memory_)
                : drift_.factor(now.hub, now.loss.rounds, now.loss.evidence, now.spacing);
    // With too little evidence for the delay, the steps would overshoot for good.
    const double least = (std::min)(1.0, rounds_a_delay * now.delay / now.loss.evidence);
    const double factor = restart * drift * (memory_ ? 1 : age_weighting(now));
    return {(std::max)(least, factor), restart < 1};
  }

 private:
  static constexpr double rounds_a_delay = 4;
  /// Round t counts as t to the minus this power. The best for a lone target is ½.
  static constexpr double least_power = -0.6;
  static constexpr double most_power = 0.5;
  /// All rounds count alike at this clearance.
  static constexpr double neutral_clearance = 0.6;

  /// Early rounds explored more, so for a lone target they should count for more. But a close rival
  /// hints at others not yet found, along which the hub moves too slowly unless they count for
  /// less.
  static double age_weighting(const Situation& now) {
    const double power =
        std::clamp(2 * (now.clearance - neutral_clearance), least_power, most_power);
    return 1 + power * now.loss.rounds / now.loss.evidence;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(memory_);
    archive.require(memory_.value_or(1) >= 1);
    archive.working([&] { archive(drift_, restarts_); });
  }

  std::optional<double> memory_;
  DriftWatch<Scalar> drift_;
  RestartWatch restarts_;
};

}  // namespace bandit_pca::detail
