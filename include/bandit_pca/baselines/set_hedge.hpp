#pragma once

#include <bandit_pca/baselines/set_losses.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/full_information/rank_limit.hpp>
#include <cmath>

namespace bandit_pca {

struct SetHedgeOptions {
  /// Left out, η = √(4·ln N / Σr²) over the rounds so far, where N is the number of sets and
  /// r = min(m, d − m)·(max ℓ − min ℓ) bounds the gap between two sets' losses.
  std::optional<double> eta = std::nullopt;
  Seed seed = 0;
};

/// Hedge with one expert for each set of m: plays a set with probability ∝ exp(−η·its total loss).
///
/// With wᵢ = exp(−ηLᵢ), the sets of j among the indices from i on weigh eⱼ(wᵢ, …), an elementary
/// symmetric polynomial, so a set is drawn index by index from a table built in O(dm). The table is
/// built from the ratios eⱼ/eⱼ₋₁, which unlike the polynomials cannot overflow.
template <RealScalar Real = double>
class SetHedge {
 public:
  using Scalar = Real;
  using Action = Vector<Index>;
  using Feedback = Vector<Real>;
  using Options = SetHedgeOptions;

  /// The table has d·m entries, which may be at most those of the largest d×d matrix.
  explicit SetHedge(Index dimension, Index set_size, Options options = {})
      : eta_(detail::require_baseline_rate(options.eta)),
        losses_(dimension, detail::require_rank("set_size", dimension, set_size)),
        random_(options.seed),
        weights_(dimension),
        ratios_(set_size),
        skip_(Matrix<double>::Ones(set_size + 1, dimension)),
        action_(set_size) {
    for (Index j = 0; j < set_size; ++j) {
      log_sets_ += std::log(static_cast<double>(dimension - j) / static_cast<double>(j + 1));
    }
    tabulate();
  }

  const Action& predict() {
    if (std::exchange(pending_, true)) return action_;
    for (Index i = 0, wanted = action_.size(); wanted > 0 && i < dimension(); ++i) {
      if (random_.uniform() >= skip_(wanted, i)) action_(action_.size() - wanted--) = i;
    }
    return action_;
  }

  template <ExpressionOf<Real> Source>
  void update(const Source& losses) {
    losses_.add(losses);
    tabulate();
    pending_ = false;
  }

  /// Each index's chance of being played, over m: a distribution, as `CappedHedge`'s weights are.
  [[nodiscard]] Vector<Real> weights() const { return mean_weights().template cast<Real>(); }

  template <ExpressionOf<Real> Source>
  [[nodiscard]] double expected_loss(const Source& losses) const {
    Vector<double> values(dimension());
    detail::copy_vector("losses", losses, values);
    return static_cast<double>(action_.size()) * mean_weights().dot(values);
  }

  [[nodiscard]] Action best() const { return losses_.leader(); }
  [[nodiscard]] Index dimension() const { return losses_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return losses_.rounds(); }

 private:
  /// Weights are held within e^±100 of the m-th largest, which moves no probability visibly.
  static constexpr double widest_exponent = 100;

  [[nodiscard]] double rate() const {
    if (eta_) return *eta_;
    const auto swaps =
        static_cast<double>((std::min)(action_.size(), dimension() - action_.size()));
    const double gaps = swaps * std::sqrt(losses_.squared_ranges());
    return gaps > 0 ? 2 * std::sqrt(log_sets_) / gaps : 0;
  }

  void tabulate() {
    const Index m = action_.size();
    weights_ = losses_.totals();
    std::nth_element(weights_.begin(), weights_.begin() + m - 1, weights_.end());
    const double pivot = weights_(m - 1);
    weights_ = rate() * (pivot - losses_.totals().array());
    weights_ = weights_.cwiseMax(-widest_exponent).cwiseMin(widest_exponent).array().exp();
    ratios_.setZero();
    for (Index i = dimension() - 1; i >= 0; --i) {
      skip_.col(i).tail(m) = ratios_.array() / (ratios_.array() + weights_(i));
      ratios_ = (ratios_.array() + weights_(i)) * skip_.col(i).head(m).array();
    }
  }

  [[nodiscard]] Vector<double> mean_weights() const {
    const Index m = action_.size();
    Vector<double> chances(dimension());
    Vector<double> wanted = Vector<double>::Unit(m + 1, m);
    Vector<double> taken(m + 1);
    for (Index i = 0; i < dimension(); ++i) {
      taken = wanted.array() * (1 - skip_.col(i).array());
      chances(i) = taken.sum();
      wanted -= taken;
      wanted.head(m) += taken.tail(m);
    }
    return chances / static_cast<double>(m);
  }

  std::optional<double> eta_;
  detail::SetLosses<Real> losses_;
  Random random_;
  double log_sets_ = 0;
  Vector<double> weights_;
  Vector<double> ratios_;
  /// Entry (j, i) is the chance of passing over index i when j indices are still wanted.
  Matrix<double> skip_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
