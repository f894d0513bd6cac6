#pragma once

#include <bandit_pca/bandit/parts/hub_probe.hpp>
#include <cstdint>

namespace bandit_pca::detail {

/// Plays a weak direction again after it gave a reading far better than any before. A signal
/// repeats, and a glitch does not. This finds a target that only one probe in d can see.
class Retest {
 public:
  enum class Verdict { open, glitch, signal, shift };

  /// Each failure doubles the wait for the next test, so glitches cost only log t rounds in all.
  [[nodiscard]] bool ready(std::int64_t round) const {
    return static_cast<double>(round) >= next_round_;
  }

  /// The test passes if the probe's second direction reads below `bar`, and its first does not.
  void start(const HubProbe& probe, double bar, double residual, std::int64_t round) {
    probe_ = probe;
    bar_ = bar;
    residual_ = residual;
    unplayed_ = unconfirmed_ = readings;
    next_round_ = static_cast<double>(round) + (wait_ *= 2);
  }

  [[nodiscard]] bool due() const { return unplayed_ > 0; }
  /// The probe in question, and the residual to learn from if the test fails.
  [[nodiscard]] const HubProbe& probe() const { return probe_; }
  [[nodiscard]] double residual() const { return residual_; }

  HubProbe draw() {
    // One reading of the first direction tells a target from a jump of the zero.
    const Index column = --unplayed_ == readings / 2 ? probe_.pair.i : probe_.pair.j;
    return {.pair = {column, column, {}}, .kind = HubProbe::Kind::retest};
  }

  Verdict add(const HubProbe& probe, double loss) {
    if (unconfirmed_ == 0) return Verdict::open;
    if ((loss < bar_) == (probe.pair.j == probe_.pair.j))
      return --unconfirmed_ > 0 ? Verdict::open : Verdict::signal;
    unplayed_ = unconfirmed_ = 0;
    return loss < bar_ ? Verdict::shift : Verdict::glitch;
  }

 private:
  /// Fewer would let frequent glitches vouch for each other.
  static constexpr int readings = 4;

  friend class Archive;
  void fields(Archive& archive) {
    archive(probe_, bar_, residual_, unplayed_, unconfirmed_, next_round_, wait_);
  }

  HubProbe probe_;
  double bar_ = 0;
  double residual_ = 0;
  int unplayed_ = 0;
  int unconfirmed_ = 0;
  double next_round_ = 0;
  double wait_ = 2;
};

}  // namespace bandit_pca::detail
