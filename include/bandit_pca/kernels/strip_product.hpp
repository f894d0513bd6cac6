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
  /// Makes room for a U of this many columns, and for aligning it.
  void reserve(Index columns) {
    if (const Index size =
            columns * real_parts<Scalar> * tall * most_lanes<Real> + most_lanes<Real>;
        size > strip_.size()) {
      strip_.resize(size);
    }
  }

  /// U is `rows`×`inputs` and Q is `inputs`×`outputs`, with entries of type `Weight`.
  template <AnyScalar Weight, ColumnAt<Scalar> U, ColumnAt<Weight> Q, ColumnAt<Scalar> V>
  void multiply(Index rows, Index inputs, Index outputs, U u, Q q, V v) {
    with_registers([&](auto bytes) { by_strips<Weight>(bytes, rows, inputs, outputs, u, q, v); });
  }

  /// The same in the widest registers that the processor has, for a U of many rows.
  template <ColumnAt<Scalar> U, ColumnAt<Scalar> Q, ColumnAt<Scalar> V>
  void multiply_tall(Index rows, Index inputs, Index outputs, U u, Q q, V v) {
    with_widest_registers(
        [&](auto bytes) { by_strips<Scalar>(bytes, rows, inputs, outputs, u, q, v); });
  }

 private:
  using Real = RealOf<Scalar>;
  /// Three registers by four columns: twelve running sums hide the latency of a multiply-add, and
  /// fit in sixteen registers with their operands.
  static constexpr int tall = 3;

  /// So many registers of each column, from the real `row` on. Only a single one can be short.
  template <int Registers, int Bytes>
  struct Strip {
    using Value = typename Register<Real, Bytes>::Value;
    static constexpr int width = Bytes / sizeof(Real);
    static constexpr int height = Registers * width;

    [[gnu::always_inline]] void copy(void* to, const void* from) const {
      if (Registers == tall || rows_left >= width) {
        Value entries;
        std::memcpy(&entries, from, Bytes);
        std::memcpy(to, &entries, Bytes);
      } else {
        std::memcpy(to, from, rows_left * sizeof(Real));
      }
    }

    template <AnyScalar Weight, ColumnAt<Scalar> U>
    [[gnu::always_inline]] void pack(Index inputs, U u) const {
      Real* to = packed;
      if (rows_left < height) std::fill_n(to, inputs * real_parts<Weight> * height, Real{0});
      for (Index i = 0; i < inputs; ++i, to += real_parts<Weight> * height) {
        const Real* from = reinterpret_cast<const Real*>(u(i)) + row;
#pragma GCC unroll 3
        for (int k = 0; k < height; k += width) copy(to + k, from + k);
        if constexpr (ComplexScalar<Weight>) times_i(to, height, to + height);
      }
    }

    /// Writes the columns from j on. Past the last, that one is computed again.
    template <int Columns, std::invocable<Index> Q, ColumnAt<Scalar> V>
    [[gnu::always_inline]] void tile(Index terms, Index j, Index outputs, Q q, V v) const {
      std::array<const Real*, Columns> weights;
#pragma GCC unroll 4
      for (int n = 0; n < Columns; ++n) {
        weights[n] = reinterpret_cast<const Real*>(q((std::min)(j + n, outputs - 1)));
      }
      Value sums[Registers * Columns] = {};
      for (Index i = 0; i < terms; ++i) {
#pragma GCC unroll 12
        for (int n = 0; n < Registers * Columns; ++n) {
          Value entries;
          std::memcpy(&entries, packed + i * height + n % Registers * width, Bytes);
          sums[n] += entries * weights[n / Registers][i];
        }
      }
#pragma GCC unroll 12
      for (int n = 0; n < Registers * Columns; ++n) {
        if (j + n / Registers >= outputs) continue;
        Real* const to =
            reinterpret_cast<Real*>(v(j + n / Registers)) + row + n % Registers * width;
        const Value sum = sums[n];
        copy(to, &sum);
      }
    }

    template <AnyScalar Weight, ColumnAt<Scalar> U, ColumnAt<Weight> Q, ColumnAt<Scalar> V>
    [[gnu::always_inline]] void multiply(Index inputs, Index outputs, U u, Q q, V v) const {
      pack<Weight>(inputs, u);
      const Index terms = inputs * real_parts<Weight>;
      Index j = 0;
      for (; j + 2 < outputs; j += 4) tile<4>(terms, j, outputs, q, v);
      if (j < outputs) tile<2>(terms, j, outputs, q, v);
    }

    Real* packed;
    Index row;
    Index rows_left;
  };

  template <AnyScalar Weight, int Bytes, ColumnAt<Scalar> U, ColumnAt<Weight> Q, ColumnAt<Scalar> V>
  [[gnu::always_inline]] void by_strips(RegisterSize<Bytes> /*bytes*/, Index rows, Index inputs,
                                        Index outputs, U u, Q q, V v) {
    using Tall = Strip<tall, Bytes>;
    using Short = Strip<1, Bytes>;
    const Index reals = rows * real_parts<Scalar>;
    auto* const packed = cache_aligned<Real>(strip_);
    Index row = 0;
    for (; row + Tall::height <= reals; row += Tall::height) {
      Tall{packed, row, reals - row}.template multiply<Weight>(inputs, outputs, u, q, v);
    }
    for (; row < reals; row += Short::height) {
      Short{packed, row, reals - row}.template multiply<Weight>(inputs, outputs, u, q, v);
    }
  }

  Vector<Real> strip_;
};

}  // namespace bandit_pca::detail
