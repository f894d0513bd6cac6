#pragma once

#include <algorithm>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/readings/glitch_guard.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// A `GlitchGuard` that uses what a sweep offers: a surprising reading is real if the next of the
/// same columns bears it out.
class SecondOpinion {
 public:
  /// What the learner knows of a reading before it comes.
  struct Prior {
    double gain = 0;
    double deviation = 0;
    /// Of the residuals that are no glitches.
    double kurtosis = 3;
    /// See `NoiseCurve`.
    double height = 0;
    /// From the lowest gain to the highest, or 0 while the readings show no signal.
    double range = 0;
    /// Whether the same entry has had capped readings visit after visit.
    bool keeps_surprising = false;
  };

  /// A reading as it is to be learned from.
  struct Screened {
    double residual = 0;
    /// What was cut from the last reading, if this one has borne it out.
    double restored = 0;
  };

  EIGEN_ALWAYS_INLINE Screened screen(const PairProbe& probe, double gain, const Prior& prior) {
    Suspect& suspect = probe.alone() ? alone_ : paired_;
    // Skewed noise has a long tail of true readings, and cutting it would bias the gains.
    const double widening = (std::min)(most_widening, prior.kurtosis * (1.0 / 3));
    // A true reading depends on the probe's gain, or else on which columns it has.
    const auto odd = static_cast<double>((probe.pair.i + probe.pair.j) % 2);
    const double whole = gain - prior.gain;
    const double swing = suspect.vouches_for(probe, whole, prior.range);
    const double residual = guard_.screen(gain, {.loss = prior.gain,
                                                 .deviation = widening * prior.deviation,
                                                 .swing = swing,
                                                 .mark = (prior.height + odd) / 2});
    if (!guard_.capped() || (prior.keeps_surprising && std::abs(whole) < prior.range)) {
      const bool borne_out = swing > 0 && 2 * std::abs(whole) > std::abs(suspect.residual);
      const double restored = borne_out ? suspect.residual - suspect.kept : 0;
      suspect.residual = 0;
      return {whole, restored};
    }
    // Once the other readings show a signal, the tail need only be able to widen the deviation.
    const double cap =
        prior.range > 0 ? tight_cap * prior.deviation : std::abs(residual) / widening;
    suspect = {probe.pair, whole, std::copysign(cap, residual)};
    return {suspect.kept};
  }

  [[nodiscard]] const GlitchGuard& guard() const { return guard_; }
  void restart(double gain) { guard_.restart(gain); }

 private:
  /// More lets glitches in that then keep the door open for others.
  static constexpr double most_widening = 2.3;
  /// In deviations.
  static constexpr double tight_cap = 2.5;

  /// The last reading of its kind, with a residual of 0 unless it was capped.
  struct Suspect {
    Pair pair;
    double residual = 0;
    double kept = 0;

    /// The largest residual of `probe` that this one explains. An entry gives twins opposite
    /// residuals. A wrong gain gives them equal ones, but so does a burst of glitches.
    [[nodiscard]] double vouches_for(const PairProbe& probe, double next, double range) const {
      if (residual == 0 || pair.i != probe.pair.i || pair.j != probe.pair.j) return 0;
      const double size = 3 * std::abs(residual);
      return (residual > 0) != (next > 0) && !probe.alone() ? size : (std::min)(size, range);
    }

    void fields(Archive& archive) { archive(pair, residual, kept); }
  };

  friend class Archive;
  void fields(Archive& archive) { archive(guard_, alone_, paired_); }

  GlitchGuard guard_;
  Suspect alone_;
  Suspect paired_;
};

}  // namespace bandit_pca::detail
