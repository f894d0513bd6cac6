#pragma once

#include <algorithm>
#include <bandit_pca/core/magnitude.hpp>

// At -O2, g++ leaves loops of unknown length scalar, which would cost a factor of five here.
#if defined(__GNUC__) && !defined(__clang__)
#define BANDIT_PCA_VECTORISE [[gnu::optimize("vect-cost-model=dynamic")]]
#else
#define BANDIT_PCA_VECTORISE
#endif

/// What the matrix kernels share. They take a complex column x as two real ones of twice the
/// length, x and i·x, so that one real kernel serves both fields.
namespace bandit_pca::detail {

/// The reals in one of the vector registers that Eigen is compiled for.
template <RealScalar Real>
inline constexpr int lanes = std::clamp(EIGEN_MAX_STATIC_ALIGN_BYTES, 16, 64) / sizeof(Real);

/// to ← i·from, for `size` reals.
template <RealScalar Real>
void times_i(const Real* __restrict from, Index size, Real* __restrict to) {
  for (Index k = 0; k < size; k += 2) {
    to[k] = -from[k + 1];
    to[k + 1] = from[k];
  }
}

}  // namespace bandit_pca::detail
