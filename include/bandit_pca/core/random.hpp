#pragma once

#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/types.hpp>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <utility>

namespace bandit_pca {

/// A seed. It converts from any integer, so `{.seed = n}` never narrows.
struct Seed {
  template <std::integral Integer = int>
  constexpr Seed(Integer seed = 0) : value(static_cast<std::uint64_t>(seed)) {}

  std::uint64_t value;
};

/// A power of i: a sign if `quarter_turns` is even.
struct Phase {
  int quarter_turns = 0;

  template <AnyScalar Scalar>
  [[nodiscard]] Scalar value() const {
    const auto unit = static_cast<RealOf<Scalar>>(sign());
    if constexpr (ComplexScalar<Scalar>) {
      return imaginary() ? Scalar(0, unit) : Scalar(unit, 0);
    } else {
      return unit;
    }
  }

  [[nodiscard]] int sign() const { return 1 - (quarter_turns & 2); }
  [[nodiscard]] bool imaginary() const { return (quarter_turns & 1) != 0; }

  void fields(detail::Archive& archive) {
    archive(quarter_turns);
    archive.require(quarter_turns >= 0 && quarter_turns < 4);
  }
};

/// Seeded draws that are the same on every standard library, unlike `<random>`'s distributions.
///
/// The engine is SplitMix64 (Steele, Lea and Flood 2014). Its state is a counter, so the draws of
/// one round do not wait for each other.
class Random {
 public:
  /// Streams are independent even for equal seeds. Learners use stream 0 and environments stream 1.
  explicit Random(Seed seed = 0, std::uint64_t stream = 0)
      : state_(mix(mix(seed.value + increment) + stream)) {}

  std::uint64_t bits() { return mix(state_ += increment); }

  /// Uniform on [0, 1).
  double uniform() { return to_uniform(bits()); }

  /// Uniform on 0, …, `size` − 1, to within size/2⁵³.
  Index index(Index size) { return static_cast<Index>(uniform() * static_cast<double>(size)); }

  /// Uniform on {±1}, or on {±1, ±i} for complex scalars.
  template <AnyScalar Scalar>
  Phase phase() {
    return to_phase<Scalar>(bits() >> 62U);
  }

  /// Both for the price of one: `uniform` has no use for the lowest bits.
  template <AnyScalar Scalar>
  std::pair<double, Phase> uniform_and_phase() {
    const std::uint64_t draw = bits();
    return {to_uniform(draw), to_phase<Scalar>(draw & 3U)};
  }

  /// Normal with mean 0 and E|z|² = 1.
  template <AnyScalar Scalar = double>
  Scalar normal() {
    const auto [first, second] = normal_pair();
    if constexpr (ComplexScalar<Scalar>) {
      return Scalar(std::complex<double>(first, second) / std::numbers::sqrt2);
    } else {
      return static_cast<Scalar>(first);
    }
  }

  /// Overwrites every entry with an independent `normal`.
  template <PlainObject Plain>
  void fill_normal(Plain& values) {
    using Scalar = typename Plain::Scalar;
    const Index size = values.size();
    if constexpr (RealScalar<Scalar>) {
      for (Index k = 1; k < size; k += 2) {
        const auto [first, second] = normal_pair();
        values(k - 1) = static_cast<Scalar>(first);
        values(k) = static_cast<Scalar>(second);
      }
      if (size % 2 != 0) values(size - 1) = normal<Scalar>();
    } else {
      for (Index k = 0; k < size; ++k) values(k) = normal<Scalar>();
    }
  }

  template <AnyScalar Scalar = double>
  Matrix<Scalar> normal_matrix(Index rows, Index columns) {
    Matrix<Scalar> values(detail::require_count("rows", rows, 0, max_dimension),
                          detail::require_count("columns", columns, 0, max_dimension));
    fill_normal(values);
    return values;
  }

  /// Uniform on the unit sphere.
  template <AnyScalar Scalar = double>
  Vector<Scalar> unit_vector(Index dimension) {
    Vector<Scalar> values(detail::require_dimension(dimension));
    fill_normal(values);
    values.normalize();
    return values;
  }

 private:
  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15;

  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31U);
  }

  static double to_uniform(std::uint64_t bits) {
    return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
  }

  template <AnyScalar Scalar>
  static Phase to_phase(std::uint64_t two_bits) {
    return {static_cast<int>(two_bits) & (ComplexScalar<Scalar> ? 3 : 2)};
  }

  /// Marsaglia's polar method.
  std::pair<double, double> normal_pair() {
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double scale = std::sqrt(-2 * std::log(square) / square);
      return {x * scale, y * scale};
    }
  }

  friend class detail::Archive;
  void fields(detail::Archive& archive) { archive(state_); }

  std::uint64_t state_;
};

}  // namespace bandit_pca
