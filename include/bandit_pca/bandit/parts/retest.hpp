#pragma once

#include <bandit_pca/bandit/parts/hub_probe.hpp>
#include <cstdint>

namespace bandit_pca::detail {

/// Plays a probe again after it gave a reading far better than any before. A signal
/// repeats, and a glitch does not. This finds a target that only one probe in d can see.
class Retest {
 public:
  enum class Verdict { open, glitch, signal, shift };

  /// Each failure doubles the wait for the next test, so glitches cost only log t rounds in all.
  [[nodiscard]] bool ready(std::int64_t round) const {
    return static_cast<double>(round) >= next_round_;
  }

  /// The test passes if the probe's second direction, or failing that the probe, reads below `bar`,
  /// and its first direction does not.
  void start(const HubProbe& probe, double bar, double residual, std::int64_t round) {
    probe_ = probe;
    whole_ = false;
    bar_ = bar;
    residual_ = residual;
    unplayed_ = unconfirmed_ = readings;
    next_round_ = static_cast<double>(round) + (wait_ *= 2);
  }

  [[nodiscard]] bool due() const { return unplayed_ > 0; }
  /// The probe in question, and the residual to learn from if the test fails.
  [[nodiscard]] const HubProbe& probe() const { return probe_; }
  [[nodiscard]] double residual() const { return residual_; }

  /// Whether what passed is the probe as a whole, and not its second direction.
  [[nodiscard]] bool whole() const { return whole_; }

  HubProbe draw() {
    // One reading of the first direction tells a target from a jump of the zero.
    const bool control = --unplayed_ == readings / 2;
    const Index column = control ? probe_.pair.i : probe_.pair.j;
    HubProbe probe = whole_ && !control ? probe_ : HubProbe{.pair = {column, column, {}}};
    probe.kind = HubProbe::Kind::retest;
    return probe;
  }

  Verdict add(const HubProbe& probe, double loss) {
    const bool control = probe.pair.j != probe_.pair.j;
    if (unconfirmed_ == 0 || (!control && probe.alone() == whole_)) return Verdict::open;
    if ((loss < bar_) != control) return --unconfirmed_ > 0 ? Verdict::open : Verdict::signal;
    const bool again = !control && !std::exchange(whole_, true);
    unplayed_ = unconfirmed_ = again ? readings : 0;
    return again ? Verdict::open : control ? Verdict::shift : Verdict::glitch;
  }

 private:
  /// Fewer would let frequent glitches vouch for each other.
  static constexpr int readings = 4;

  friend class Archive;
  void fields(Archive& archive) {
    archive(probe_, whole_, bar_, residual_, unplayed_, unconfirmed_, next_round_, wait_);
  }

  HubProbe probe_;
  bool whole_ = false;
  double bar_ = 0;
  double residual_ = 0;
  int unplayed_ = 0;
  int unconfirmed_ = 0;
  double next_round_ = 0;
  double wait_ = 2;
};

}  // namespace bandit_pca::detail
