#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/kernels/registers.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// Gives the address of column j.
template <class F, class Scalar>
concept ColumnAt = requires(F column, Index j, const Scalar* address) {
  address = column(j);
};

/// V ← UQ, where the columns of U and V may lie anywhere, and may be the same ones.
///
/// Eigen's product would need the columns gathered, a second d×n matrix, and packing buffers from
/// the heap. Here one strip of rows at a time is copied out and multiplied straight back. A complex
/// U counts as a real one of twice the rows; for a complex Q each column is followed by i times it.
template <AnyScalar Scalar>
class StripProduct {
 public:
  /// Makes room for a U of this many columns.
  void reserve(Index columns) {
    if (const Index size = columns * real_parts<Scalar> * tall; size > strips_.size()) {
      strips_.resize(size);
    }
  }

  /// U is `rows`×`inputs` and Q is `inputs`×`outputs`, with entries of type `Weight`.
  template <AnyScalar Weight, ColumnAt<Scalar> U, ColumnAt<Weight> Q, ColumnAt<Scalar> V>
  void multiply(Index rows, Index inputs, Index outputs, U u, Q q, V v) {
    const Index reals = rows * real_parts<Scalar>;
    const auto strip = [&]<int Height>(Index row) {
      const Index height = (std::min<Index>)(Height, reals - row);
      const Index terms = inputs * real_parts<Weight>;
      with_registers([&](auto bytes) {
        using Value = typename Register<Real, decltype(bytes)::value>::Value;
        pack<Height, Weight>(bytes, row, height, inputs, u);
        for (int lane = 0; lane < width && lane < height; lane += sizeof(Value) / sizeof(Real)) {
          Index j = 0;
          for (; j + 2 < outputs; j += 4)
            tile<Height, 4>(bytes, row, lane, height, terms, j, outputs, q, v);
          if (j < outputs) tile<Height, 2>(bytes, row, lane, height, terms, j, outputs, q, v);
        }
      });
    };
    Index row = 0;
    for (; row + tall <= reals; row += tall) strip.template operator()<tall>(row);
    for (; row < reals; row += width) strip.template operator()<width>(row);
  }

 private:
  using Real = RealOf<Scalar>;
  static constexpr int width = widest_register / sizeof(Real);
  /// Three registers by four columns: twelve running sums hide the latency of a multiply-add, and
  /// fit in sixteen registers with their operands.
  static constexpr int tall = 3 * width;

  /// Copies one register, or `size` reals if that is less. Only the last strip can be short.
  template <int Height, int Bytes>
  [[gnu::always_inline]] static void copy(void* to, const void* from, Index size) {
    typename Register<Real, Bytes>::Value entries;
    if (Height == tall || size >= Index{sizeof entries / sizeof(Real)}) {
      std::memcpy(&entries, from, sizeof entries);
      std::memcpy(to, &entries, sizeof entries);
    } else {
      std::memcpy(to, from, size * sizeof(Real));
    }
  }

  template <int Height, AnyScalar Weight, int Bytes, ColumnAt<Scalar> U>
  [[gnu::always_inline]] void pack(RegisterSize<Bytes> /*bytes*/, Index row, Index height,
                                   Index inputs, U u) {
    constexpr int step = sizeof(typename Register<Real, Bytes>::Value) / sizeof(Real);
    Real* strip = strips_.data();
    if (height < Height) std::fill_n(strip, inputs * real_parts<Weight> * Height, Real{0});
    for (Index i = 0; i < inputs; ++i, strip += real_parts<Weight> * Height) {
      const Real* from = reinterpret_cast<const Real*>(u(i)) + row;
#pragma GCC unroll 6
      for (int k = 0; k < Height; k += step) {
        if (Height == tall || k < height) copy<Height, Bytes>(strip + k, from + k, height - k);
      }
      if constexpr (ComplexScalar<Weight>) times_i(strip, Height, strip + Height);
    }
  }

  /// Writes these lanes of the columns from j on. Past the last, that one is computed again.
  template <int Height, int Columns, int Bytes, std::invocable<Index> Q, ColumnAt<Scalar> V>
  [[gnu::always_inline]] void tile(RegisterSize<Bytes> /*bytes*/, Index row, int lane, Index height,
                                   Index terms, Index j, Index outputs, Q q, V v) {
    using Value = typename Register<Real, Bytes>::Value;
    constexpr int registers = Height / width;
    const Real* const strips = strips_.data() + lane;
    std::array<const Real*, Columns> weights;
#pragma GCC unroll 4
    for (int n = 0; n < Columns; ++n) {
      weights[n] = reinterpret_cast<const Real*>(q((std::min)(j + n, outputs - 1)));
    }
    Value sums[registers * Columns] = {};
    for (Index i = 0; i < terms; ++i) {
#pragma GCC unroll 12
      for (int n = 0; n < registers * Columns; ++n) {
        Value entries;
        std::memcpy(&entries, strips + i * Height + n % registers * width, sizeof entries);
        sums[n] += entries * weights[n / registers][i];
      }
    }
#pragma GCC unroll 12
    for (int n = 0; n < registers * Columns; ++n) {
      if (j + n / registers >= outputs) continue;
      const Value sum = sums[n];
      Real* const column = reinterpret_cast<Real*>(v(j + n / registers));
      copy<Height, Bytes>(column + row + lane + n % registers * width, &sum, height - lane);
    }
  }

  Vector<Real> strips_;
};

}  // namespace bandit_pca::detail
