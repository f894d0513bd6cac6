#pragma once

#include <bandit_pca/beam/hardware.hpp>

namespace bandit_pca::detail {

/// One step of phase-stepping interferometry. If a mode of gain h is played at each step's phase
/// against a reference field R, the powers times the weights sum to a multiple of R̄·h.
struct PhaseStep {
  Complex phase;
  Complex weight;
};

/// Three steps, or two or four on hardware that has just so many settings. The weights are the
/// least-squares fit for the settings nearest to ± each phase, so an offset cancels on any table.
inline std::vector<PhaseStep> phase_steps(const Hardware& hardware) {
  const int count = hardware.corners() == 2 || hardware.corners() == 4 ? hardware.corners() : 3;
  const Complex first =
      hardware.any_phase() ? 1 : phasor(hardware.corner(0).value - hardware.centre());
  std::vector<PhaseStep> steps(count);
  Complex mean;
  for (int k = 0; k < count; ++k) {
    // The slight turn breaks ties between settings alike in every step.
    steps[k].phase = first * std::polar(1.0, 2 * std::numbers::pi * k / count + 1e-9);
    const Complex gain = std::conj(steps[k].phase);
    steps[k].weight = std::conj(hardware.best_for(gain).value - hardware.best_for(-gain).value);
    mean += steps[k].weight / static_cast<double>(count);
  }
  double spread = 0;
  Complex skew;
  for (PhaseStep& step : steps) {
    step.weight -= mean;
    spread += squared(step.weight);
    skew += step.weight * step.weight;
  }
  // Two steps see one part of h only, and there is nothing to unmix.
  if (count == 2) return steps;
  for (PhaseStep& step : steps) step.weight -= skew / spread * std::conj(step.weight);
  return steps;
}

}  // namespace bandit_pca::detail
