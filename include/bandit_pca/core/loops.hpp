#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/types.hpp>
#include <span>

/// Work on whole vectors, as plain loops. Each distinct Eigen expression adds about 40 ms to the
/// compilation of every program that uses it, so `BanditPca` and its parts use these instead.
namespace bandit_pca::detail {

template <class Plain>
requires PlainObject<std::remove_const_t<Plain>>
auto entries(Plain& values) {
  return std::span(values.data(), static_cast<std::size_t>(values.size()));
}

template <std::regular T>
Vector<T> filled(Index size, T value) {
  Vector<T> values(size);
  std::fill_n(values.data(), size, value);
  return values;
}

inline Index least_index(const Vector<double>& values) {
  return std::min_element(values.data(), values.data() + values.size()) - values.data();
}

inline Index most_index(const Vector<double>& values) {
  return std::max_element(values.data(), values.data() + values.size()) - values.data();
}

inline double least(const Vector<double>& values) { return values[least_index(values)]; }
inline double most(const Vector<double>& values) { return values[most_index(values)]; }

/// The index of the first entry that equals `value`, or else of the last.
inline Index index_of(const Vector<double>& values, double value) {
  return std::find(values.data(), values.data() + values.size() - 1, value) - values.data();
}

/// Complex numbers as twice as many reals.
template <AnyScalar Scalar>
RealOf<Scalar>* parts(Scalar* values) {
  return reinterpret_cast<RealOf<Scalar>*>(values);
}

template <AnyScalar Scalar>
const RealOf<Scalar>* parts(const Scalar* values) {
  return reinterpret_cast<const RealOf<Scalar>*>(values);
}

/// Σ xₖyₖ or, if `Turn`, Σ x₂ₖy₂ₖ₊₁ − x₂ₖ₊₁y₂ₖ. Several partial sums keep the additions from
/// waiting for each other.
template <bool Turn, RealScalar Real>
[[gnu::noinline]] Real sum_of_products(Index size, const Real* x, const Real* y) {
  constexpr Index width = 64 / sizeof(Real);
  constexpr Index other = Turn ? 1 : 0;
  std::array<Real, width> sums{};
  Index k = 0;
  for (; k + width <= size; k += width) {
#pragma GCC unroll 16
    for (Index lane = 0; lane < width; ++lane) sums[lane] += x[k + lane] * y[k + (lane ^ other)];
  }
  Real sum = 0;
  for (Index lane = 0; k > 0 && lane < width; ++lane)
    sum += lane & other ? -sums[lane] : sums[lane];
  for (; k < size; ++k) sum += (k & other ? -x[k] : x[k]) * y[k ^ other];
  return sum;
}

/// x*y, for `size` entries.
template <AnyScalar Scalar>
Scalar dot(Index size, const Scalar* x, const Scalar* y) {
  const Index reals = size * real_parts<Scalar>;
  const auto real = sum_of_products<false>(reals, parts(x), parts(y));
  if constexpr (ComplexScalar<Scalar>) {
    return {real, sum_of_products<true>(reals, parts(x), parts(y))};
  } else {
    return real;
  }
}

template <AnyScalar Scalar>
RealOf<Scalar> squared_norm(Index size, const Scalar* x) {
  return sum_of_products<false>(size * real_parts<Scalar>, parts(x), parts(x));
}

}  // namespace bandit_pca::detail
