#pragma once

#include <bandit_pca/baselines/set_losses.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/core/rank_limit.hpp>
#include <bandit_pca/kernels/exponentials.hpp>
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
class SetHedge : public detail::SetLosses<Real> {
 public:
  using Options = SetHedgeOptions;

  /// The table has d·m entries, which may be at most those of the largest d×d matrix.
  explicit SetHedge(Index dimension, Index set_size, Options options = {})
      : SetHedge::SetLosses(dimension, detail::require_rank("set_size", dimension, set_size)),
        eta_(detail::require_baseline_rate(options.eta)),
        random_(options.seed),
        weights_(dimension),
        ratios_(set_size),
        skip_(Matrix<double>::Ones(set_size + 1, dimension)) {
    for (Index j = 0; j < set_size; ++j) {
      log_sets_ += std::log(static_cast<double>(dimension - j) / static_cast<double>(j + 1));
    }
    tabulate();
  }

  const Vector<Index>& predict() {
    return this->chosen_once([&](Vector<Index>& set) {
      for (Index i = 0, wanted = set.size(); wanted > 0 && i < this->dimension(); ++i) {
        if (random_.uniform() >= skip_(wanted, i)) set(set.size() - wanted--) = i;
      }
    });
  }

  template <ExpressionOf<Real> Source>
  void update(const Source& losses) {
    SetHedge::SetLosses::update(losses);
    tabulate();
  }

  /// Each index's chance of being played, over m: a distribution, as `CappedHedge`'s weights are.
  [[nodiscard]] Vector<Real> weights() const { return mean_weights().template cast<Real>(); }

  template <ExpressionOf<Real> Source>
  [[nodiscard]] double expected_loss(const Source& losses) const {
    Vector<double> values(this->dimension());
    detail::copy_vector("losses", losses, values);
    return static_cast<double>(this->set_size()) * mean_weights().dot(values);
  }

 private:
  /// Weights are held within e^±100 of the m-th largest, which moves no probability visibly.
  static constexpr double widest_exponent = 100;

  [[nodiscard]] double rate() const {
    if (eta_) return *eta_;
    const auto swaps =
        static_cast<double>((std::min)(this->set_size(), this->dimension() - this->set_size()));
    const double gaps = swaps * std::sqrt(this->squared_ranges());
    return gaps > 0 ? 2 * std::sqrt(log_sets_) / gaps : 0;
  }

  void tabulate() {
    const Index m = this->set_size();
    const auto scores = -this->totals().array();
    weights_ = scores;
    const double pivot =
        detail::select_in_place(&weights_(0), &weights_(m - 1), &weights_(0) + this->dimension());
    weights_ = (rate() * (scores - pivot)).cwiseMax(-widest_exponent).cwiseMin(widest_exponent);
    detail::exponentiate(this->dimension(), weights_.data());
    ratios_.setZero();
    for (Index i = this->dimension() - 1; i >= 0; --i) {
      skip_.col(i).tail(m) = ratios_.array() / (ratios_.array() + weights_(i));
      ratios_ = (ratios_.array() + weights_(i)) * skip_.col(i).head(m).array();
    }
  }

  [[nodiscard]] Vector<double> mean_weights() const {
    const Index m = this->set_size();
    Vector<double> chances(this->dimension());
    Vector<double> wanted = Vector<double>::Unit(m + 1, m);
    Vector<double> taken(m + 1);
    for (Index i = 0; i < this->dimension(); ++i) {
      taken = wanted.array() * (1 - skip_.col(i).array());
      chances(i) = taken.sum();
      wanted -= taken;
      wanted.head(m) += taken.tail(m);
    }
    return chances / static_cast<double>(m);
  }

  std::optional<double> eta_;
  Random random_;
  double log_sets_ = 0;
  Vector<double> weights_;
  Vector<double> ratios_;
  /// Entry (j, i) is the chance of passing over index i when j indices are still wanted.
  Matrix<double> skip_;
};

}  // namespace bandit_pca
