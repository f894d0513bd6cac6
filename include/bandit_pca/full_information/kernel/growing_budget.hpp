#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// Decides when the components need more kept samples.
///
/// A component is a weighted mean of all samples' features, and n kept samples give it with the
/// sampling error of a mean of n. If the drops have discarded the variance D, each component thus
/// misses about D/n. The budget grows when k·D/n is too large a share of what the k components
/// hold.
class GrowingBudget {
 public:
  /// A budget at or above `limit` stays as it is.
  explicit GrowingBudget(Index limit) : limit_(limit) {}

  [[nodiscard]] Index limit() const { return limit_; }

  void discard(double variance) { discarded_ += variance; }

  /// The budget from now on. `held()` is the components' variance. It takes an eigensolver, so it
  /// is asked only when its last value no longer suffices, which is O(log T) times in T rounds.
  template <std::invocable Held>
  [[nodiscard]] Index reviewed(Index budget, Index rank, Held held) {
    const double missed = discarded_ * static_cast<double>(rank) / static_cast<double>(budget);
    if (budget >= limit_ || missed <= allowed_share * held_) return budget;
    held_ = held();
    if (step * missed <= allowed_share * held_) return budget;
    return (std::min)(static_cast<Index>(step * static_cast<double>(budget)), limit_);
  }

  void fields(Archive& archive) {
    archive(limit_, discarded_);
    archive.working([&] { archive(held_); });
    archive.require(limit_ >= 1 && discarded_ >= 0 && discarded_ < 1e290);
    archive.require(held_ >= 0 && held_ < 1e290);
  }

 private:
  /// Half of the tenth that the components may miss.
  static constexpr double allowed_share = 0.05;
  static constexpr double step = 1.25;

  Index limit_;
  double discarded_ = 0;
  double held_ = 0;
};

}  // namespace bandit_pca::detail
