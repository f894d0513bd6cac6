#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/weights/largest.hpp>
#include <cstdint>
#include <optional>
#include <utility>

namespace bandit_pca::detail {

/// A baseline's fixed rate, if it has one. The limits keep η and 1/η times a loss finite.
inline std::optional<double> require_baseline_rate(std::optional<double> eta) {
  if (eta) require_between("eta", *eta, 1e-100, 1e100);
  return eta;
}

/// What the baselines for sets remember: the total loss of each index.
template <RealScalar Real>
class SetLosses {
 public:
  SetLosses(Index dimension, Index set_size)
      : set_size_(require_count("set_size", set_size, 1, require_dimension(dimension))),
        losses_(dimension),
        totals_(Vector<double>::Zero(dimension)) {}

  template <ExpressionOf<Real> Source>
  void add(const Source& losses) {
    constexpr double largest = 1e100;  // Keeps the sum of squares finite.
    copy_vector("losses", losses, losses_);
    const double least = require_between("losses", losses_.minCoeff(), -largest, largest);
    const double most = require_between("losses", losses_.maxCoeff(), -largest, largest);
    totals_ += losses_;
    squared_ranges_ += (most - least) * (most - least);
    ++rounds_;
  }

  /// The set with the least total loss.
  [[nodiscard]] Vector<Index> leader() const {
    Vector<Index> set(set_size_);
    select_largest(-totals_, set_size_, set);
    return set;
  }

  [[nodiscard]] const Vector<double>& totals() const { return totals_; }
  /// Σ(max ℓ − min ℓ)² over the rounds.
  [[nodiscard]] double squared_ranges() const { return squared_ranges_; }
  [[nodiscard]] Index dimension() const { return totals_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  Index set_size_;
  Vector<double> losses_;
  Vector<double> totals_;
  double squared_ranges_ = 0;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca::detail
