#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <cstring>
#include <type_traits>

/// Vector registers for the two kernels that most of `OnlinePca`'s time is spent in. Eigen fixes
/// its register width when it is compiled, which by default on x86-64 is half of what nearly every
/// processor has.
namespace bandit_pca::detail::tall {

/// The doubles in one of Eigen's registers.
inline constexpr int lanes = std::clamp(EIGEN_MAX_STATIC_ALIGN_BYTES, 16, 64) / sizeof(double);

#if defined(__GNUC__)
// Spelt out, because g++ loses a vector size that depends on a template argument.
using Two [[gnu::vector_size(16)]] = double;
using Four [[gnu::vector_size(32)]] = double;
using Eight [[gnu::vector_size(64)]] = double;
#else
using Two = double;
using Four = double;
using Eight = double;
#endif

/// `Value` holds `width` doubles, and has their arithmetic. Move it to and from memory by `memcpy`.
template <int Width>
struct Register {
  using Value = std::conditional_t<Width == 2, Two, std::conditional_t<Width == 4, Four, Eight>>;
  static constexpr int width = sizeof(Value) / sizeof(double);
};

#if defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX__) && !defined(EIGEN_DONT_VECTORIZE)

template <std::invocable<Register<4>> Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const Work& work) {
  work(Register<4>());
}

/// Calls `work` with the widest `Register` that the processor has. What it calls in turn must be
/// `always_inline` to be compiled for that width.
template <std::invocable<Register<lanes>> Work>
void with_registers(const Work& work) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(work);
  work(Register<2>());
}

#else

template <std::invocable<Register<lanes>> Work>
[[gnu::flatten]] void with_registers(const Work& work) {
  work(Register<lanes>());
}

#endif

}  // namespace bandit_pca::detail::tall
