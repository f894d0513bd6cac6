#pragma once

#include <bandit_pca/kernels/lanes.hpp>

namespace bandit_pca::detail {

/// y ← a·y + b·x, on distinct contiguous vectors. g++ compiles Eigen's product of a complex number
/// and a vector to slower code.
template <AnyScalar Scalar>
BANDIT_PCA_VECTORISE void add_scaled(Index size, RealOf<Scalar> a, Scalar* __restrict y, Scalar b,
                                     const Scalar* __restrict x) {
  using Real = RealOf<Scalar>;
  auto* to = reinterpret_cast<Real*>(y);
  const auto* from = reinterpret_cast<const Real*>(x);
  if constexpr (ComplexScalar<Scalar>) {
    const Real real = b.real();
    const Real imaginary = b.imag();
    // clang may leave a loop that steps by 2 scalar.
    for (Index j = 0; j < size; ++j) {
      const Index k = 2 * j;
      to[k] = a * to[k] + real * from[k] + -imaginary * from[k + 1];
      to[k + 1] = a * to[k + 1] + real * from[k + 1] + imaginary * from[k];
    }
  } else {
    for (Index k = 0; k < size; ++k) to[k] = a * to[k] + b * from[k];
  }
}

/// y ← y + b·x.
template <Expression Target, Expression Source>
void add_scaled(Target&& y, typename Source::Scalar b, const Source& x) {
  add_scaled<typename Source::Scalar>(x.size(), 1, y.data(), b, x.data());
}

/// Adds weight·xx* to the lower triangle of `sum`.
template <Expression Source, Expression Target>
void add_outer(double weight, const Source& x, Target& sum) {
  for (Index j = 0; j < x.size(); ++j) {
    const Index below = x.size() - j;
    add_scaled(sum.col(j).tail(below), weight * Eigen::numext::conj(x(j)), x.tail(below));
  }
}

}  // namespace bandit_pca::detail
