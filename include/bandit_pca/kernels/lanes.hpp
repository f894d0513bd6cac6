#pragma once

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

/// The reals in one of the vector registers that Eigen is compiled for. Units of one program may
/// differ in this, so it must size nothing that outlives a call, and pass between functions only as
/// a template argument.
template <RealScalar Real>
inline constexpr int lanes =
#if defined(EIGEN_VECTORIZE_AVX512)
    64 / sizeof(Real);
#elif defined(EIGEN_VECTORIZE_AVX)
    32 / sizeof(Real);
#else
    16 / sizeof(Real);
#endif

/// What workspaces have room for, whatever the flags.
template <RealScalar Real>
inline constexpr int most_lanes = 64 / sizeof(Real);

/// to ← i·from, for `size` reals.
template <RealScalar Real>
void times_i(const Real* __restrict from, Index size, Real* __restrict to) {
  for (Index k = 0; k < size; k += 2) {
    to[k] = -from[k + 1];
    to[k + 1] = from[k];
  }
}

}  // namespace bandit_pca::detail
