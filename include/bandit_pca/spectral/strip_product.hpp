#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/spectral/registers.hpp>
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
      with_registers([&] {
        pack<Height, Weight>(row, height, inputs, u);
        Index j = 0;
        for (; j + 2 < outputs; j += 4) tile<Height, 4>(row, height, terms, j, outputs, q, v);
        if (j < outputs) tile<Height, 2>(row, height, terms, j, outputs, q, v);
      });
    };
    Index row = 0;
    for (; row + tall <= reals; row += tall) strip.template operator()<tall>(row);
    for (; row < reals; row += width) strip.template operator()<width>(row);
  }

 private:
  using Real = RealOf<Scalar>;
  static constexpr int width = register_width<Real>;
  /// Three registers by four columns: twelve running sums hide the latency of a multiply-add, and
  /// fit in sixteen registers with their operands.
  static constexpr int tall = 3 * width;

  /// Copies one register of a strip. Only the last strip, of one register, can be short.
  template <int Height>
  [[gnu::always_inline]] static void copy(void* to, const void* from, Index height) {
    if (Height == tall || height == width) {
      Register<Real> entries;
      std::memcpy(&entries, from, sizeof entries);
      std::memcpy(to, &entries, sizeof entries);
    } else {
      std::memcpy(to, from, height * sizeof(Real));
    }
  }

  template <int Height, AnyScalar Weight, ColumnAt<Scalar> U>
  [[gnu::always_inline]] void pack(Index row, Index height, Index inputs, U u) {
    Real* strip = strips_.data();
    if (height < Height) std::fill_n(strip, inputs * real_parts<Weight> * Height, Real{0});
    for (Index i = 0; i < inputs; ++i, strip += real_parts<Weight> * Height) {
      const Real* from = reinterpret_cast<const Real*>(u(i)) + row;
#pragma GCC unroll 3
      for (int k = 0; k < Height; k += width) copy<Height>(strip + k, from + k, height);
      if constexpr (ComplexScalar<Weight>) times_i(strip, Height, strip + Height);
    }
  }

  /// Writes the strip of the columns from j on. Past the last, that one is computed again.
  template <int Height, int Columns, std::invocable<Index> Q, ColumnAt<Scalar> V>
  [[gnu::always_inline]] void tile(Index row, Index height, Index terms, Index j, Index outputs,
                                   Q q, V v) {
    constexpr int registers = Height / width;
    const Real* const strips = strips_.data();
    std::array<const Real*, Columns> weights;
#pragma GCC unroll 4
    for (int n = 0; n < Columns; ++n) {
      weights[n] = reinterpret_cast<const Real*>(q((std::min)(j + n, outputs - 1)));
    }
    Register<Real> sums[registers * Columns] = {};
    for (Index i = 0; i < terms; ++i) {
#pragma GCC unroll 12
      for (int n = 0; n < registers * Columns; ++n) {
        Register<Real> entries;
        std::memcpy(&entries, strips + i * Height + n % registers * width, sizeof entries);
        sums[n] += entries * weights[n / registers][i];
      }
    }
#pragma GCC unroll 12
    for (int n = 0; n < registers * Columns; ++n) {
      if (j + n / registers >= outputs) continue;
      const Register<Real> sum = sums[n];
      Real* const column = reinterpret_cast<Real*>(v(j + n / registers));
      copy<Height>(column + row + n % registers * width, &sum, height);
    }
  }

  Vector<Real> strips_;
};

}  // namespace bandit_pca::detail
