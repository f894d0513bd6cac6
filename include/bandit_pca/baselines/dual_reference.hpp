#pragma once

#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/beam/phase_steps.hpp>
#include <bandit_pca/beam/walsh.hpp>
#include <bandit_pca/core/pending.hpp>

namespace bandit_pca {

struct DualReferenceOptions {
  Settings settings = {};
  /// Whether a half's passes add up, so that noise averages out. Otherwise only its last counts,
  /// which follows a drift.
  bool summed = true;
};

/// The dual reference method of wavefront shaping (Tao et al. 2017), in O(d) time and memory.
///
/// In a pass, one half of the elements plays every Hadamard pattern at each of `phase_steps`, while
/// the other half holds its best pattern as the reference. Then they swap. With no noise and any
/// phase, two passes find the best pattern: 3d readings, if d is a power of two. It never stops
/// exploring, so judge it by `best()`.
template <ComplexScalar S = std::complex<double>>
class DualReference {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = DualReferenceOptions;

  explicit DualReference(Index dimension, const Options& options = {})
      : hardware_(options.settings),
        summed_(options.summed),
        steps_(detail::phase_steps(hardware_)),
        gains_(Vector<Complex>::Zero(detail::require_elements(dimension))),
        action_(Action::Constant(dimension, setting(1))) {
    start_pass();
  }

  const Action& predict() {
    if (pending_.start()) {
      if (rounds_ > 0 && mode_ == 0 && step_ == 0) {
        for (Index k = 0; k < dimension(); ++k) action_[k] = setting(std::conj(gains_[k]));
      }
      const Complex phase = steps_[step_].phase;
      const std::array<Scalar, 2> signs{setting(phase), setting(-phase)};
      for (Index k = 0; k < size(); ++k) action_[first() + k] = signs[detail::is_minus(mode_, k)];
    }
    return action_;
  }

  void update(double loss) {
    pending_.answer(loss);
    ++rounds_;
    if (step_ == 0) zero_ = loss;
    fringes_[mode_] += (zero_ - loss) * steps_[step_].weight;
    if (++step_ < std::ssize(steps_)) return;
    step_ = 0;
    if (++mode_ == std::ssize(fringes_)) end_pass();
  }

  /// Drops the pending probe. It is played again, as the pass needs it.
  void discard() { pending_.discard(); }

  [[nodiscard]] Action best() const {
    return detail::best_pattern<Scalar>(hardware_, dimension(), [&](Index k) { return gains_[k]; });
  }

  [[nodiscard]] Index dimension() const { return gains_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  using Complex = detail::Complex;

  /// The half that is being measured.
  [[nodiscard]] Index first() const { return second_half_ ? (dimension() + 1) / 2 : 0; }
  [[nodiscard]] Index size() const { return (dimension() + (second_half_ ? 0 : 1)) / 2; }

  [[nodiscard]] Scalar setting(Complex phase) const {
    return hardware_.applied<Scalar>(hardware_.best_for(std::conj(phase)));
  }

  void start_pass() {
    fringes_.assign(std::bit_ceil(static_cast<std::size_t>(size())), 0);
    mode_ = 0;
  }

  /// A brighter reference gives larger fringes, so the sum weights the passes as it should.
  void end_pass() {
    detail::walsh_transform(fringes_.data(), std::ssize(fringes_));
    for (Index k = 0; k < size(); ++k) {
      Complex& gain = gains_[first() + k];
      gain = (summed_ ? gain : 0) + fringes_[k] / static_cast<double>(fringes_.size());
    }
    second_half_ = !second_half_;
    start_pass();
  }

  detail::Hardware hardware_;
  bool summed_;
  std::vector<detail::PhaseStep> steps_;
  Vector<Complex> gains_;
  std::vector<Complex> fringes_;
  Action action_;
  bool second_half_ = false;
  Index mode_ = 0;
  Index step_ = 0;
  /// The mode's first loss. The others count from it, so that an offset costs no precision.
  double zero_ = 0;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
