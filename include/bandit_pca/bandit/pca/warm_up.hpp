#pragma once

#include <bandit_pca/bandit/pca/hub_probe.hpp>
#include <bandit_pca/readings/median.hpp>

namespace bandit_pca::detail {

/// The first few readings, which give the losses a level and a scale.
///
/// If the hub is a guess, it plays the hub and other directions in turn, to see if the guess is
/// good.
class WarmUp {
 public:
  /// `strength` is that of the guess, or 0 if there is none.
  explicit WarmUp(double strength = 0) : strength_(strength) {}

  struct Verdict {
    /// The typical loss of the hub, and of the others.
    double hub;
    double others;
    /// Of a reading.
    double deviation;
    /// The rounds of evidence to start with.
    double evidence;

    [[nodiscard]] bool leads() const { return others - hub > clear_lead * deviation; }
  };

  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] bool trying_guess() const { return strength_ > 0 && !done_; }

  HubProbe draw(Index hub, Index dimension, Random& random) {
    guess_next_ = counts_[1] == trials || (counts_[0] < trials && !guess_next_);
    if (guess_next_) return {.pair = {hub, hub, {}}};
    const Index other = (hub + 1 + random.index(dimension - 1)) % dimension;
    return {.pair = {other, other, {}}, .kind = HubProbe::Kind::scout};
  }

  void add(const HubProbe& probe, double loss, Index hub) {
    // A late answer to a probe from before would blur the comparison.
    if (probe.is_check() || (strength_ > 0 && !probe.alone())) return;
    const std::size_t side = strength_ > 0 && probe.pair.i != hub ? 1 : 0;
    if (counts_[side] < trials) readings_[side][counts_[side]++] = loss;
    done_ = counts_[0] + counts_[1] == (strength_ > 0 ? 2 : 1) * trials;
  }

  [[nodiscard]] double range() const {
    double range = 0;
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t k = 0; k < counts_[side]; ++k)
        range = (std::max)(range, std::abs(readings_[side][k] - readings_[0][0]));
    }
    return range;
  }

  [[nodiscard]] Verdict verdict(Index dimension) const {
    const double hub = median(readings_[0]);
    if (strength_ == 0) return {hub, hub, spread(readings_[0], hub), 0};
    const double others = median(readings_[1]);
    const double deviation = (std::max)(spread(readings_[0], hub), spread(readings_[1], others));
    if (const Verdict good{hub, others, deviation, strength_}; good.leads()) return good;
    if (hub - others >= spread(readings_[0], hub)) return {hub, others, deviation, 0};
    // Too noisy to tell. The guess is believed to lead by the noise, and just firmly enough to
    // last.
    const double lasting = std::pow(2 * static_cast<double>(dimension), 2);
    return {hub, (std::max)(others, hub + deviation), deviation, (std::min)(strength_, lasting)};
  }

 private:
  static constexpr std::size_t trials = 5;
  /// In deviations of a reading. Less would believe more guesses by luck.
  static constexpr double clear_lead = 2.5;

  friend class Archive;
  void fields(Archive& archive) {
    archive(strength_, readings_, counts_, guess_next_, done_);
    archive.require(strength_ >= 0 && strength_ < 1e20 && counts_[0] <= trials &&
                    counts_[1] <= trials);
    archive.require(done_ || strength_ > 0 || counts_[1] == 0);
  }

  double strength_;
  std::array<std::array<double, trials>, 2> readings_{};
  std::array<std::size_t, 2> counts_{};
  bool guess_next_ = false;
  bool done_ = false;
};

}  // namespace bandit_pca::detail
