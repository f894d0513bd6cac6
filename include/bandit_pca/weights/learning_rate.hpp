#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/arguments.hpp>
#include <optional>

namespace bandit_pca::detail {

/// A fixed η, or AdaHedge's η = D/Δ, where D bounds the divergence of any action from the start and
/// Δ sums the rounds' gaps. A loss's size is its Euclidean or Frobenius norm.
class LearningRate {
 public:
  LearningRate(std::optional<double> eta, double radius) : eta_(eta), radius_(radius) {
    if (eta) require_positive("eta", *eta);
  }

  [[nodiscard]] bool self_set() const { return !eta_; }
  /// Δ.
  [[nodiscard]] double total_gap() const { return total_gap_; }

  /// The η for a loss of this size, or 0 if there is nothing to learn from it. Refuses a loss that
  /// could overflow the state.
  [[nodiscard]] double step(double size) const {
    require_between("the norm of the loss", size, 0, largest_size);
    if (eta_) require_between("eta times the norm of the loss", *eta_ * size, 0, largest_move);
    if (size == 0 || radius_ == 0) return 0;
    if (eta_) return *eta_;
    // A move this large already follows the leader, so a larger one would change nothing.
    return radius_ / (std::max)(started_gap(size), radius_ * (size / largest_move));
  }

  /// Counts the gap of a round whose `step` was not 0. Returns the new η over that step.
  double add(double size, double gap) {
    const double used = step(size);
    total_gap_ = started_gap(size) + gap;
    return (std::min)(1.0, radius_ / total_gap_ / used);
  }

 private:
  /// No run is long enough for these to overflow Δ or the log-weights.
  static constexpr double largest_size = 1e250;
  static constexpr double largest_move = 1e100;
  static constexpr double least_gap = 1e-290;
  /// Δ₀ over the size of the first loss. It adds 2Δ₀ to the bound, and costs the first step digits.
  static constexpr double first_gap = 1e-6;

  [[nodiscard]] double started_gap(double size) const {
    return total_gap_ > 0 ? total_gap_ : (std::max)(first_gap * size, least_gap);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(eta_, total_gap_);
    archive.require(!eta_ || *eta_ > 0);
    archive.require(total_gap_ == 0 || (total_gap_ >= least_gap && total_gap_ <= 1 / least_gap));
  }

  std::optional<double> eta_;
  double radius_;
  double total_gap_ = 0;
};

}  // namespace bandit_pca::detail
