#pragma once

#include <bandit_pca/beam/common_phase.hpp>
#include <bandit_pca/core/pending.hpp>

namespace bandit_pca {

struct ConditionalMeanOptions {
  Settings settings = {};
  Seed seed = 0;
};

/// The conditional sample mean of blind beamforming (Ren et al. 2022), in O(d) time and memory.
///
/// Elements take settings at random, and each keeps the one under which the mean power was highest.
/// That needs a steady reference, such as a direct path: without one, all the means are equal. So
/// here each half of the elements in turn holds its best settings. The means are smoothed by the
/// cosine that they must follow, which serves any table. Judge it by `best()`.
template <ComplexScalar S = std::complex<double>>
class ConditionalMean {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = ConditionalMeanOptions;

  explicit ConditionalMean(Index dimension, const Options& options = {})
      : hardware_(options.settings),
        gains_(Vector<Complex>::Zero(detail::require_elements(dimension))),
        drawn_(gains_),
        totals_(gains_),
        action_(Action::Constant(dimension, hardware_.applied<Scalar>(hardware_.best_for(1)))),
        random_(options.seed) {}

  const Action& predict() {
    if (pending_.start()) {
      for (Index k = 1 - half_; rounds_ > 0 && samples_ == 0 && k < dimension(); k += 2)
        action_[k] = hardware_.applied<Scalar>(hardware_.best_for(gains_[k]));
      for (Index k = half_; k < dimension(); k += 2) {
        const auto setting = hardware_.any(random_);
        drawn_[k] = std::conj(setting.value);
        action_[k] = hardware_.applied<Scalar>(setting);
      }
    }
    return action_;
  }

  /// Welford's update of the covariance of the power with each element's setting.
  void update(double loss) {
    pending_.answer(loss);
    ++rounds_;
    const auto count = static_cast<double>(++samples_);
    const double surprise = count > 1 ? mean_loss_ - loss : 0;
    mean_loss_ = count > 1 ? mean_loss_ - surprise / count : loss;
    for (Index k = half_; k < dimension(); k += 2) {
      totals_[k] += drawn_[k];
      gains_[k] += surprise * (drawn_[k] - totals_[k] / count);
    }
    if (samples_ >= (std::max)(dimension() / 2, least_turn)) swap_halves();
  }

  void discard() { pending_.discard(); }

  [[nodiscard]] Action best() const {
    return detail::best_pattern<Scalar>(hardware_, dimension(), [&](Index k) { return gains_[k]; });
  }

  [[nodiscard]] Index dimension() const { return gains_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  using Complex = detail::Complex;
  /// A turn spends one reading on its mean.
  static constexpr Index least_turn = 16;

  void swap_halves() {
    totals_.setZero();
    half_ = 1 - half_;
    samples_ = 0;
  }

  detail::Hardware hardware_;
  Vector<Complex> gains_;
  /// The conjugates of this round's settings, and their sums over this turn.
  Vector<Complex> drawn_;
  Vector<Complex> totals_;
  Action action_;
  Random random_;
  /// The even or the odd elements.
  Index half_ = 0;
  Index samples_ = 0;
  double mean_loss_ = 0;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
