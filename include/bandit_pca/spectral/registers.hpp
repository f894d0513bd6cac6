#pragma once

#include <bandit_pca/spectral/lanes.hpp>
#include <cstring>
#include <type_traits>

/// Vector registers for the two matrix products that most of a round is spent in.
///
/// A default x86-64 build gives Eigen half the width that nearly every processor has, which costs
/// `OnlinePca` half as much time again. So there the products are written for 32 bytes, and run as
/// AVX2 where they can. That leaves out fused multiply-adds, and so changes no bit of the result.
namespace bandit_pca::detail {

#if defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX__) && !defined(EIGEN_DONT_VECTORIZE)

inline constexpr int register_bytes = 32;

template <std::invocable Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Work& work) {
  work();
}

/// What `work` calls must be `always_inline`, to be compiled for the wider registers.
template <std::invocable Work>
void with_registers(const Work& work) {
  __builtin_cpu_supports("avx2") ? with_avx2(work) : work();
}

#else

inline constexpr int register_bytes = lanes<double> * sizeof(double);

template <std::invocable Work>
[[gnu::flatten]] void with_registers(const Work& work) {
  work();
}

#endif

// Spelt out, because g++ loses a vector size that depends on a template argument. A compiler that
// ignores the attribute gets registers of one number.
using Floats [[gnu::vector_size(register_bytes)]] = float;
using Doubles [[gnu::vector_size(register_bytes)]] = double;

/// Has the arithmetic of `Real`, entry by entry. Move it to and from memory by `memcpy`.
template <RealScalar Real>
using Register = std::conditional_t<std::same_as<Real, float>, Floats, Doubles>;

template <RealScalar Real>
inline constexpr int register_width = sizeof(Register<Real>) / sizeof(Real);

}  // namespace bandit_pca::detail
