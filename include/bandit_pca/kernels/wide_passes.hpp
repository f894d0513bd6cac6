#pragma once

#include <bandit_pca/kernels/registers.hpp>

/// Single passes over many samples, in the widest registers. In few dimensions they take as long as
/// the products.
namespace bandit_pca::detail {

/// Σ|x|² of contiguous entries, in their own precision.
template <AnyScalar Scalar, int Bytes>
[[gnu::always_inline]] inline double sum_squares(RegisterSize<Bytes> /*bytes*/,
                                                 const Scalar* entries, Index count) {
  using Real = RealOf<Scalar>;
  using Value = typename Register<Real, Bytes>::Value;
  constexpr Index width = Bytes / sizeof(Real);
  const auto* const from = reinterpret_cast<const Real*>(entries);
  const Index size = real_parts<Scalar> * count;
  Value sums[4] = {};
  Index i = 0;
  for (; i + 4 * width <= size; i += 4 * width) {
#pragma GCC unroll 4
    for (int n = 0; n < 4; ++n) {
      Value value;
      std::memcpy(&value, from + i + n * width, Bytes);
      sums[n] += value * value;
    }
  }
  Value sum = sums[0] + sums[1] + sums[2] + sums[3];
  for (; i + width <= size; i += width) {
    Value value;
    std::memcpy(&value, from + i, Bytes);
    sum += value * value;
  }
  Real total = 0;
  for (; i < size; ++i) total += from[i] * from[i];
  for (Index lane = 0; lane < width; ++lane) total += sum[lane];
  return total;
}

template <AnyScalar Scalar>
double wide_squared_length(const Scalar* entries, Index count) {
  double total = 0;
  with_widest_registers([&](auto bytes) { total = sum_squares(bytes, entries, count); });
  return total;
}

/// Copies contiguous entries to double precision.
template <AnyScalar Scalar>
void widen(const Scalar* entries, Index count, DoubleOf<Scalar>* target) {
  vectorised([=] {
    const auto* __restrict from = reinterpret_cast<const RealOf<Scalar>*>(entries);
    auto* __restrict to = reinterpret_cast<double*>(target);
    for (Index i = 0; i < real_parts<Scalar> * count; ++i) to[i] = from[i];
  });
}

}  // namespace bandit_pca::detail
