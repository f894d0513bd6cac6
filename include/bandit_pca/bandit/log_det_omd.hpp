#pragma once

#include <bandit_pca/bandit/log_det_tuning.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/sampling/sparse_sampler.hpp>
#include <cstdint>

namespace bandit_pca {

/// Online mirror descent on density matrices with the log-det regulariser, exactly as in Kotłowski
/// and Neu, "Bandit Principal Component Analysis", COLT 2019.
///
/// Each round it plays a random unit w with E[ww*] = (1−γ)W + γI/d, is told w*Lw, estimates L by L̂,
/// and sets W ← (W⁻¹ + ηL̂ + βI)⁻¹, with the β that gives trace 1. It keeps the eigensystem of W⁻¹.
///
/// It is not invariant to a shift of the losses: 1 − |w*x|² has ‖L‖²_F = d − 1, where −|w*x|² has
/// 1, and the regret grows with that norm. `BanditPca` needs no such care, and no tuning.
template <AnyScalar S = double, Sampler<S> SamplerType = SparseSampler>
class LogDetOmd : public detail::Saveable<LogDetOmd<S, SamplerType>> {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = LogDetOmdOptions;

  explicit LogDetOmd(Index dimension, const Options& options)
      : eta_(checked_eta(options)),
        inverse_(dimension, static_cast<double>(dimension)),
        weights_(inverse_.values(),
                 options.gamma.value_or(SamplerType::default_gamma(eta_, dimension))),
        probe_(dimension),
        action_(Action::Zero(dimension)),
        random_(options.seed) {}

  /// The unit vector to try this round.
  const Action& predict() {
    if (pending_.start()) {
      probe_.draw(weights_, random_);
      probe_.direction(inverse_, action_);
    }
    return action_;
  }

  /// Ends the round: W ← (W⁻¹ + ηL̂ + βI)⁻¹.
  void update(double loss) {
    pending_.answer(loss);
    probe_.learn(eta_ * loss, inverse_, weights_);
    ++rounds_;
  }

  /// Drops the pending probe, whose measurement failed.
  void discard() { pending_.discard(); }

  /// The heaviest eigenvector of W.
  [[nodiscard]] Action best() const {
    return inverse_.vector(detail::least_index(inverse_.values()));
  }

  /// The eigenvectors of W, in no order.
  [[nodiscard]] Matrix<Scalar> basis() const { return inverse_.vectors(); }

  /// The matching eigenvalues μ.
  [[nodiscard]] Vector<double> weights() const { return weights_.weights(); }

  /// λ = (1−γ)μ + γ/d.
  [[nodiscard]] Vector<double> probabilities() const { return weights_.probabilities(); }

  /// W, in O(d³).
  [[nodiscard]] Matrix<Scalar> density() const { return inverse_.compose(weights()); }

  [[nodiscard]] Index dimension() const { return inverse_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  /// With losses up to `max_loss`, this keeps every estimate far from overflow.
  static constexpr double max_eta = 1e100;

  /// Checks the options before the d×d matrix is allocated.
  static double checked_eta(const Options& options) {
    if (!options.eta)
      detail::fail("eta must be given, but is not; see sparse_tuning, dense_tuning");
    detail::require_between("gamma", options.gamma.value_or(0), 0, 1);
    return detail::require_between("eta", detail::require_positive("eta", *options.eta), 0,
                                   max_eta);
  }

  friend class detail::Archive;
  friend class detail::Saveable<LogDetOmd>;
  static constexpr std::string_view saved_name = SamplerType::saved_name;
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.dimension;
  }
  static LogDetOmd blank(detail::Shape shape) { return LogDetOmd(shape.dimension, {.eta = 1}); }

  void fields(detail::Archive& archive) {
    archive(eta_, inverse_, weights_, action_, random_, pending_, rounds_);
    probe_.fields(archive, dimension());
    archive.require(eta_ > 0 && eta_ <= max_eta && detail::is_count(rounds_));
    if (archive.rebuilding()) weights_.renormalise(inverse_.values());
  }

  double eta_;
  /// W⁻¹ − βI.
  Eigensystem<Scalar> inverse_;
  LogDetDistribution weights_;
  typename SamplerType::template Probe<Scalar> probe_;
  Action action_;
  Random random_;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
