#pragma once

#include <algorithm>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/spectral/householder.hpp>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace bandit_pca {

struct PhaseSteppingOptions {
  /// Draws the first reference.
  Seed seed = 0;
};

/// Phase-stepping interferometry, iterated, in O(d) time and memory.
///
/// A sweep completes a reference r to an orthonormal basis, and plays r and every (r + s·b)/√2, for
/// each other basis vector b and each sign s (four phases, if complex). That measures Lr. The next
/// reference is (m − L)r, normalised, where m is the mean loss of the b, or r's own if that is
/// higher. Each reference gets twice the sweeps of the last, so noise averages out.
///
/// It needs no tuning and is hard to beat on a static, quiet target of low rank. But it never stops
/// exploring, so its regret is linear: judge it by `best()`.
template <AnyScalar S = double>
class PhaseStepping {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = PhaseSteppingOptions;

  explicit PhaseStepping(Index dimension, const Options& options = {})
      : reference_(Random(options.seed).unit_vector<Scalar>(dimension)),
        action_(reference_),
        fringes_(Vector<Wide>::Zero(dimension)) {
    start_stage(phases * dimension);
  }

  const Action& predict() {
    if (pending_.start()) {
      if (mode_ == 0) {
        action_ = reference_;
      } else {
        superpose();
      }
    }
    return action_;
  }

  void update(double loss) {
    pending_.answer(loss);
    if (rounds_ == stage_end_ - stage_length_) zero_ = loss;
    (mode_ == 0 ? reference_total_ : others_total_) += loss - zero_;
    if (mode_ > 0) fringes_[mode_] += (loss - zero_) * phase().template value<Wide>();
    if (++rounds_ % phases == 0) mode_ = mode_ + 1 < dimension() ? mode_ + 1 : 0;
    if (rounds_ == stage_end_) {
      if (dimension() > 1) move_reference();
      start_stage(2 * stage_length_);
    }
  }

  /// Drops the pending probe. It is played again, as the sweep needs it.
  void discard() { pending_.discard(); }

  /// The reference.
  [[nodiscard]] Action best() const { return reference_; }

  [[nodiscard]] Index dimension() const { return reference_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  using Real = RealOf<Scalar>;
  using Wide = DoubleOf<Scalar>;
  static constexpr int phases = 2 * real_parts<Scalar>;

  [[nodiscard]] Phase phase() const { return {static_cast<int>(rounds_ % phases) * (4 / phases)}; }

  void start_stage(std::int64_t length) {
    basis_ = detail::Completion<Scalar>(reference_[0]);
    fringes_.setZero();
    reference_total_ = others_total_ = 0;
    stage_length_ = length;
    stage_end_ = rounds_ + length;
  }

  /// The action (r + s·bⱼ)/√2.
  void superpose() {
    constexpr Real half_power = std::numbers::sqrt2_v<Real> / 2;
    const Scalar step = half_power * phase().template value<Scalar>();
    const Scalar reflected = step * Eigen::numext::conj(reference_[mode_]) * basis_.factor;
    detail::add_scaled<Scalar>(dimension(), 0, action_.data(), half_power - reflected,
                               reference_.data());
    action_[0] -= reflected * basis_.phase;
    action_[mode_] += step;
  }

  /// r ← normalise((m − r*Lr)·r − Σ(bⱼ*Lr)·bⱼ), both terms times the readings of one mode.
  void move_reference() {
    const double others = others_total_ / static_cast<double>(dimension() - 1);
    const double advantage = (std::max)(0.0, 2 * (others - reference_total_));
    const auto& r = reference_.template cast<Wide>();
    fringes_ *= -real_parts<Scalar>;
    const Wide reflected = r.dot(fringes_) * static_cast<double>(basis_.factor);
    fringes_[0] = -reflected * Wide(basis_.phase);
    fringes_ += (advantage - reflected) * r;
    const double size = detail::magnitude(fringes_);
    if (size > 1e-300) reference_ = (fringes_ * (1 / size)).template cast<Scalar>();
  }

  Action reference_;
  Action action_;
  /// Σ s·ℓ for each mode, over this stage. Mode 0 is the reference alone, and has no fringe.
  Vector<Wide> fringes_;
  /// The modes bⱼ, which complete the reference r.
  detail::Completion<Scalar> basis_;
  /// The stage's first loss. The totals count from it, so that an offset costs no precision.
  double zero_ = 0;
  double reference_total_ = 0;
  double others_total_ = 0;
  Index mode_ = 0;
  /// A stage is all the sweeps against one reference.
  std::int64_t stage_length_ = 0;
  std::int64_t stage_end_ = 0;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
