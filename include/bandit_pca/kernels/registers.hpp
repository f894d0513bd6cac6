#pragma once

#include <bandit_pca/kernels/lanes.hpp>
#include <cstring>
#include <memory>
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

/// Where the first whole line of the cache begins in `storage`, which must have a line to spare. A
/// register that straddles two lines takes two loads.
template <RealScalar Real, std::regular Entry>
Real* cache_aligned(Vector<Entry>& storage) {
  void* start = storage.data();
  auto room = static_cast<std::size_t>(storage.size()) * sizeof(Entry);
  return static_cast<Real*>(std::align(64, 0, start, room));
}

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
BANDIT_PCA_VECTORISE [[gnu::target("avx512f,fma"), gnu::flatten]] void with_avx512(
    const Work& work) {
  work(RegisterSize<64>());
}

template <std::invocable<RegisterSize<32>> Work>
BANDIT_PCA_VECTORISE [[gnu::target("avx2,fma"), gnu::flatten]] void with_fused_avx2(
    const Work& work) {
  work(RegisterSize<32>());
}

/// For long products. These fuse multiply-adds, so the last bits differ between processors.
template <std::invocable<RegisterSize<16>> Work>
void with_widest_registers(const Work& work) {
  if (__builtin_cpu_supports("avx512f")) return with_avx512(work);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_fused_avx2(work);
  work(RegisterSize<16>());
}

#else

inline constexpr int widest_register = lanes<double> * sizeof(double);

template <std::invocable<RegisterSize<widest_register>> Work>
[[gnu::flatten]] void with_registers(const Work& work) {
  work(RegisterSize<widest_register>());
}

template <std::invocable<RegisterSize<widest_register>> Work>
BANDIT_PCA_VECTORISE [[gnu::flatten, gnu::noinline]] void with_widest_registers(const Work& work) {
  work(RegisterSize<widest_register>());
}

#endif

/// Runs plain loops, which the compiler vectorises for the widest registers.
template <std::invocable Loops>
void vectorised(const Loops& loops) {
  with_widest_registers([&loops](auto /*bytes*/) {
    // No store in the loops can change what a local copy has captured.
    const Loops local = loops;
    local();
  });
}

[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(address);
  asm volatile("");  // Or g++ deletes a loop that does nothing else.
#endif
}

}  // namespace bandit_pca::detail
