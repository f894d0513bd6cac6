#pragma once

#include <array>
#include <bandit_pca/spectral/leading_eigenpairs.hpp>
#include <mutex>

namespace bandit_pca::detail {

/// The last solution of each of two kinds, which threads may ask for at once. A copy starts empty.
template <AnyScalar Scalar>
class SolutionCache {
 public:
  SolutionCache() = default;
  SolutionCache(const SolutionCache& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): forgetting is always safe.
  SolutionCache& operator=(const SolutionCache& /*other*/) noexcept {
    forget();
    return *this;
  }
  ~SolutionCache() = default;

  void forget() { counts_ = {}; }

  /// What `solve` gives, which is `count` eigenpairs.
  template <std::invocable Solve>
  Eigenpairs<Scalar> get(Index count, bool kind, const Solve& solve) const {
    const std::lock_guard lock(mutex_);
    if (counts_[kind] != count) pairs_[kind] = solve();
    counts_[kind] = count;
    return pairs_[kind];
  }

 private:
  mutable std::mutex mutex_;
  mutable std::array<Index, 2> counts_{};
  mutable std::array<Eigenpairs<Scalar>, 2> pairs_;
};

}  // namespace bandit_pca::detail
