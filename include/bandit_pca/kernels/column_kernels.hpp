#pragma once

#include <bandit_pca/kernels/registers.hpp>
#include <cmath>
#include <concepts>
#include <cstring>
#include <utility>

/// The two passes over memory that a bandit round makes. Complex columns are treated as real ones
/// of twice the length: a factor i (`Turn`) swaps neighbours, and needs no complex product. Eigen's
/// expressions cannot say that.
namespace bandit_pca::detail {

/// Every rotation adds this, which is far below rounding. It keeps products of small sines from
/// sinking into denormals, on which many processors are a hundred times slower.
template <RealScalar Real>
inline constexpr auto denormal_guard = static_cast<Real>(std::same_as<Real, float> ? 1e-18
                                                                                   : 1e-100);

/// Zeroes the entries that are no more than that guard, before a product in which two of them would
/// underflow.
template <RealScalar Real>
void flush_tiny(Index size, Real* x) {
  for (Index k = 0; k < size; ++k) x[k] = std::abs(x[k]) < 1000 * denormal_guard<Real> ? 0 : x[k];
}

/// `Count` reals that are worked on at once.
template <RealScalar Real, int Count>
struct Lanes {
  using Value =
      std::conditional_t<Count == 1, Real, typename Register<Real, Count * sizeof(Real)>::Value>;

  [[gnu::always_inline]] explicit Lanes(const Real* from) {
    std::memcpy(&value, from, sizeof value);
  }

  /// Sets `to` to factor·this + `addend`, with this times i if `Turn`.
  template <bool Turn>
  [[gnu::always_inline]] void scale_into(Real* to, Real factor, const Value& addend) const {
    Value result;
    if constexpr (Turn) {
      turn(result, factor, addend, std::make_index_sequence<Count>());
    } else {
      result = factor * value + addend;
    }
    std::memcpy(to, &result, sizeof result);
  }

  template <std::size_t... Lane>
  [[gnu::always_inline]] void turn(Value& result, Real factor, const Value& addend,
                                   std::index_sequence<Lane...> /*lanes*/) const {
    result = Value{(Lane % 2 == 0 ? -factor : factor)...} * Value{value[Lane ^ 1]...} + addend;
  }

  Value value;
};

/// Covers [k, size) with the widest steps that fit, down to `Least` reals.
template <int Count, int Least, std::copyable Pass>
[[gnu::always_inline]] inline void in_steps(Index k, Index size, const Pass pass) {
  for (; k + Count <= size; k += Count) pass.template step<Count>(k);
  if constexpr (Count > Least) {
    if (k < size) in_steps<Count / 2, Least>(k, size, pass);
  }
}

template <bool Turn, RealScalar Real, std::copyable Pass>
void run_pass(Index size, const Pass& pass) {
  with_registers([&](auto bytes) { in_steps<bytes / sizeof(Real), Turn ? 2 : 1>(0, size, pass); });
}

template <bool Turn, RealScalar Real>
struct Combine {
  template <int Count>
  [[gnu::always_inline]] void step(Index k) const {
    const Lanes<Real, Count> first(x + k), second(y + k);
    second.template scale_into<Turn>(out + k, b, a * first.value);
  }

  Real a, b;
  const Real *x, *y;
  Real* out;
};

template <bool Turn, RealScalar Real>
struct Rotate {
  template <int Count>
  [[gnu::always_inline]] void step(Index k) const {
    const Lanes<Real, Count> first(x + k), second(y + k);
    second.template scale_into<Turn>(x + k, -sin, cos * first.value + denormal_guard<Real>);
    first.template scale_into<Turn>(y + k, Turn ? -sin : sin, cos * second.value);
  }

  Real cos, sin;
  Real *x, *y;
};

/// out ← a·x + b·y, with y times i if `Turn`.
template <bool Turn, RealScalar Real>
[[gnu::noinline]] void combine(Index size, Real a, const Real* x, Real b, const Real* y,
                               Real* out) {
  run_pass<Turn, Real>(size, Combine<Turn, Real>{a, b, x, y, out});
}

/// (x, y) ← (cos·x − s·y, cos·y + s̄·x), with s = sin, times i if `Turn`.
template <bool Turn, RealScalar Real>
[[gnu::noinline]] void rotate(Index size, Real cos, Real sin, Real* x, Real* y) {
  run_pass<Turn, Real>(size, Rotate<Turn, Real>{cos, sin, x, y});
}

}  // namespace bandit_pca::detail
