#pragma once

#include <bandit_pca/bandit/pca/hub_probe.hpp>
#include <cstdint>

namespace bandit_pca::detail {

/// Plays a probe again after it gave a reading far better than any before. A signal repeats, and a
/// glitch does not. This finds a target that only one probe in d can see.
///
/// The find is real if the probe's second direction, or failing that the whole probe, keeps reading
/// below a bar, and its first direction does not.
class Retest {
 public:
  enum class Outcome { open, passed, failed };

  /// Each test doubles the wait for the next, so glitches cost only log t rounds in all.
  [[nodiscard]] bool ready(std::int64_t round) const {
    return needed_ == 0 && static_cast<double>(round) >= next_round_;
  }

  void start(const HubProbe& probe, double bar, double residual, std::int64_t round) {
    probe_ = probe;
    residual_ = residual;
    whole_ = false;
    bar_ = bar;
    in_hand_ = needed_ = readings;
    next_round_ = static_cast<double>(round) + (wait_ *= 2);
  }

  /// Replays may be discarded or lost, so once all are drawn, each answer allows one more.
  [[nodiscard]] bool due(std::int64_t round) const {
    return needed_ > 0 && (in_hand_ > 0 || round > last_draw_);
  }

  /// The probe in question, and the residual to learn from if the test fails.
  [[nodiscard]] const HubProbe& probe() const { return probe_; }
  [[nodiscard]] double residual() const { return residual_; }
  /// Whether what passed is the probe as a whole, and not its second direction.
  [[nodiscard]] bool whole() const { return whole_; }

  HubProbe draw(std::int64_t round) {
    last_draw_ = round;
    // One reading of the first direction tells a target from a jump of the zero.
    const bool control = (in_hand_ > 0 ? in_hand_-- : needed_) == 1;
    const Index column = control ? probe_.pair.i : probe_.pair.j;
    HubProbe replay = whole_ && !control ? probe_ : HubProbe{.pair = {column, column, {}}};
    replay.kind = HubProbe::Kind::retest;
    return replay;
  }

  Outcome add(const HubProbe& replay, double loss) {
    const bool control = replay.pair.j != probe_.pair.j;
    if (needed_ == 0 || (!control && replay.alone() == whole_)) return Outcome::open;
    if ((loss < bar_) != control) return --needed_ > 0 ? Outcome::open : Outcome::passed;
    const bool again = !control && !std::exchange(whole_, true);
    in_hand_ = needed_ = again ? readings : 0;
    return again ? Outcome::open : Outcome::failed;
  }

 private:
  /// Fewer would let frequent glitches vouch for each other.
  static constexpr int readings = 4;

  friend class Archive;
  void fields(Archive& archive) {
    archive(probe_, whole_, residual_, bar_, in_hand_, needed_, last_draw_, next_round_, wait_);
    archive.require(needed_ >= 0);
  }

  HubProbe probe_;
  bool whole_ = false;
  double residual_ = 0;
  double bar_ = 0;
  /// The replays that may be drawn at once, and the answers that must yet pass.
  int in_hand_ = 0;
  int needed_ = 0;
  std::int64_t last_draw_ = 0;
  double next_round_ = 0;
  double wait_ = 2;
};

}  // namespace bandit_pca::detail
