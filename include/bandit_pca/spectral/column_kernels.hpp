#pragma once

#include <bandit_pca/core/types.hpp>
#include <concepts>

// At -O2, g++ leaves loops of unknown length scalar, which would cost a factor of five here.
#if defined(__GNUC__) && !defined(__clang__)
#define BANDIT_PCA_VECTORISE [[gnu::optimize("vect-cost-model=dynamic")]]
#else
#define BANDIT_PCA_VECTORISE
#endif

/// The two passes over memory that a bandit round makes. Complex columns are treated as real ones
/// of twice the length: a factor i (`Turn`) swaps neighbours, and needs no complex product. Eigen's
/// expressions cannot say that, and with g++ are several times slower on complex columns.
namespace bandit_pca::detail {

/// out ← a·x + b·y, with y times i if `Turn`.
template <bool Turn, RealScalar Real>
BANDIT_PCA_VECTORISE void combine(Index size, Real a, const Real* __restrict x, Real b,
                                  const Real* __restrict y, Real* __restrict out) {
  for (Index k = 0; k < size; k += Turn ? 2 : 1) {
    if constexpr (Turn) {
      out[k] = a * x[k] + -b * y[k + 1];
      out[k + 1] = a * x[k + 1] + b * y[k];
    } else {
      out[k] = a * x[k] + b * y[k];
    }
  }
}

/// (x, y) ← (cos·x − s·y, cos·y + s̄·x), with s = sin, times i if `Turn`.
template <bool Turn, RealScalar Real>
BANDIT_PCA_VECTORISE void rotate(Index size, Real cos, Real sin, Real* __restrict x,
                                 Real* __restrict y) {
  // Far below rounding, and free with fused multiply-adds. It keeps products of small sines from
  // sinking into denormals, on which many processors are a hundred times slower.
  constexpr auto dust = static_cast<Real>(std::same_as<Real, float> ? 1e-18 : 1e-100);
  for (Index k = 0; k < size; k += Turn ? 2 : 1) {
    const Real x0 = x[k];
    const Real y0 = y[k];
    if constexpr (Turn) {
      const Real x1 = x[k + 1];
      const Real y1 = y[k + 1];
      x[k] = cos * x0 + (dust + sin * y1);
      x[k + 1] = cos * x1 + (dust + -sin * y0);
      y[k] = cos * y0 + sin * x1;
      y[k + 1] = cos * y1 + -sin * x0;
    } else {
      x[k] = cos * x0 + (dust - sin * y0);
      y[k] = cos * y0 + sin * x0;
    }
  }
}

}  // namespace bandit_pca::detail
