#pragma once

#include <bandit_pca/kernels/lanes.hpp>
#include <cstring>
#include <type_traits>

/// Vector registers for the two matrix products that most of a round is spent in.
///
/// A default x86-64 build gives Eigen half the width that nearly every processor has, which costs
/// `OnlinePca` half as much time again. So there the products run as AVX2 if they can. That fuses
/// no multiply-add, so it changes no bit.
namespace bandit_pca::detail {

/// `Value` has the arithmetic of `Real`, entry by entry. Move it to and from memory by `memcpy`.
template <RealScalar Real, int Bytes>
struct Register {
#if defined(__GNUC__) || defined(__clang__)
  using Value [[gnu::vector_size(Bytes)]] = Real;
#else
  struct Value : Eigen::Array<Real, Bytes / sizeof(Real), 1> {
    using Array = Eigen::Array<Real, Bytes / sizeof(Real), 1>;
    using Array::Array;
    Value() : Array(Array::Zero()) {}
  };
#endif
};

template <int Bytes>
using RegisterSize = std::integral_constant<int, Bytes>;

#if defined(__GNUC__) && defined(__x86_64__) && !defined(__AVX__) && !defined(EIGEN_DONT_VECTORIZE)

inline constexpr int widest_register = 32;

template <std::invocable<RegisterSize<32>> Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Work& work) {
  work(RegisterSize<32>());
}

/// What `work` calls must be `always_inline`, to be compiled for the size that it is given.
template <std::invocable<RegisterSize<16>> Work>
void with_registers(const Work& work) {
  __builtin_cpu_supports("avx2") ? with_avx2(work) : work(RegisterSize<16>());
}

template <std::invocable<RegisterSize<64>> Work>
[[gnu::target("avx512f"), gnu::flatten]] void with_avx512(const Work& work) {
  work(RegisterSize<64>());
}

/// For long products. AVX-512 fuses multiply-adds, so there the last bits differ.
template <std::invocable<RegisterSize<16>> Work>
void with_widest_registers(const Work& work) {
  __builtin_cpu_supports("avx512f") ? with_avx512(work) : with_registers(work);
}

#else

inline constexpr int widest_register = lanes<double> * sizeof(double);

template <std::invocable<RegisterSize<widest_register>> Work>
[[gnu::flatten]] void with_registers(const Work& work) {
  work(RegisterSize<widest_register>());
}

template <std::invocable<RegisterSize<widest_register>> Work>
void with_widest_registers(const Work& work) {
  with_registers(work);
}

#endif

}  // namespace bandit_pca::detail
