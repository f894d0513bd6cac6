#pragma once

#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/beam/phase_steps.hpp>
#include <bandit_pca/core/pending.hpp>

namespace bandit_pca {

struct DashOptions {
  Settings settings = {};
  /// The share f of the light that goes to the mode under test. The paper's is 0.3.
  double share = 0.3;
  /// Draws the first reference, and the modes' common mask.
  Seed seed = 0;
};

/// Dynamic adaptive scattering compensation holography (May et al. 2021), in O(d) time and memory.
///
/// It keeps a correction C. For each plane wave M in turn it plays the phases of
/// √(1−f)·C/rms(C) + √f·M·e^{iθ}, at three steps θ, and at once adds the measured multiple of M to
/// C. As in its authors' code, the mode's amplitude comes from the mean power and the fringe, so
/// the dark should read 0. On a table of settings it plays the nearest. It never stops exploring,
/// so judge it by `best()`.
template <ComplexScalar S = std::complex<double>>
class Dash {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = DashOptions;

  explicit Dash(Index dimension, const Options& options = {})
      : hardware_(options.settings),
        steps_(detail::phase_steps(detail::Hardware())),
        mixing_(std::sqrt(detail::require_between("share", options.share, 1e-6, 0.5) /
                          (1 - options.share))),
        correction_(Vector<Complex>::Zero(detail::require_elements(dimension))),
        reference_(dimension),
        mode_(dimension),
        tilt_(dimension),
        action_(dimension) {
    Random random(options.seed);
    for (Index k = 0; k < dimension; ++k) {
      reference_[k] = detail::Hardware().any(random).value;
      mode_[k] = detail::Hardware().any(random).value;
      tilt_[k] = std::polar(1.0, 2 * std::numbers::pi * k / dimension);
    }
  }

  const Action& predict() {
    if (pending_.start()) {
      const Complex step = mixing_ * steps_[rounds_ % 3].phase;
      for (Index k = 0; k < dimension(); ++k) {
        const Complex wanted = reference_[k] + detail::times(step, mode_[k]);
        action_[k] = hardware_.applied<Scalar>(hardware_.best_for(std::conj(wanted)));
      }
    }
    return action_;
  }

  void update(double loss) {
    pending_.answer(loss);
    mean_ -= loss / 3;
    fringe_ -= loss / 3 * steps_[rounds_ % 3].phase;
    if (++rounds_ % 3 == 0) next_mode();
  }

  /// Drops the pending probe. It is played again, as the mode needs it.
  void discard() { pending_.discard(); }

  [[nodiscard]] Action best() const {
    const auto gain = [&](Index k) { return std::conj(correction_[k]); };
    return detail::best_pattern<Scalar>(hardware_, dimension(), gain);
  }

  [[nodiscard]] Index dimension() const { return correction_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  using Complex = detail::Complex;

  /// Two fields of amplitudes a > b have the mean power a² + b², and a fringe of ab.
  void next_mode() {
    const double fringe = std::abs(fringe_);
    const double mean = (std::max)(mean_, 2 * fringe);
    const double larger =
        std::sqrt((mean + std::sqrt((mean - 2 * fringe) * (mean + 2 * fringe))) / 2);
    const Complex weight = larger > 0 ? fringe_ / larger : 0;
    // The first reference counts for as much light as it was seen to bring.
    if (rounds_ == 3) correction_ = mixing_ * larger * reference_;
    for (Index k = 0; k < dimension(); ++k) {
      correction_[k] += detail::times(weight, mode_[k]);
      mode_[k] = detail::times(mode_[k], tilt_[k]);
    }
    const double rms = std::sqrt(correction_.squaredNorm() / static_cast<double>(dimension()));
    if (rms > 1e-150) reference_ = correction_ * (1 / rms);
    fringe_ = mean_ = 0;
  }

  detail::Hardware hardware_;
  std::vector<detail::PhaseStep> steps_;
  double mixing_;
  Vector<Complex> correction_;
  Vector<Complex> reference_;
  Vector<Complex> mode_;
  /// Turns one plane wave into the next.
  Vector<Complex> tilt_;
  Action action_;
  /// Of the powers of the mode under test.
  Complex fringe_;
  double mean_ = 0;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
