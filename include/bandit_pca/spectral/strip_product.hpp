#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <concepts>

namespace bandit_pca::detail {

/// Gives the address of column j.
template <class F, class Scalar>
concept ColumnAt = std::convertible_to < std::invoke_result_t<F, Index>,
const Scalar* > ;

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
      pack<Height, Weight>(row, height, inputs, u);
      multiply_strip<Height>(row, height, inputs * real_parts<Weight>, outputs, q, v);
    };
    Index row = 0;
    for (; row + tall <= reals; row += tall) strip.template operator()<tall>(row);
    for (; row < reals; row += lanes) strip.template operator()<lanes>(row);
  }

 private:
  using Real = RealOf<Scalar>;
  template <int Height>
  using Strip = Eigen::Array<Real, Height, 1>;

  /// Three registers by four columns: twelve running sums hide the latency of a multiply-add, and
  /// fit in sixteen registers with their operands.
  static constexpr int lanes = (std::max)(EIGEN_MAX_STATIC_ALIGN_BYTES, 16) / sizeof(Real);
  static constexpr int tall = 3 * lanes;

  template <int Height>
  static void copy(const Real* from, Index height, Real* to) {
    if (Height == tall || height == Height) {
      Strip<Height>::Map(to) = Strip<Height>::Map(from);
    } else {
      std::copy_n(from, height, to);
    }
  }

  template <int Height, AnyScalar Weight, ColumnAt<Scalar> U>
  [[gnu::flatten]] void pack(Index row, Index height, Index inputs, U u) {
    Real* strip = strips_.data();
    if (height < Height) std::fill_n(strip, inputs * real_parts<Weight> * Height, Real{0});
    for (Index i = 0; i < inputs; ++i, strip += real_parts<Weight> * Height) {
      copy<Height>(reinterpret_cast<const Real*>(u(i)) + row, height, strip);
      for (int k = 0; ComplexScalar<Weight> && k < Height; k += 2) {
        strip[Height + k] = -strip[k + 1];
        strip[Height + k + 1] = strip[k];
      }
    }
  }

  template <int Height, std::invocable<Index> Q, ColumnAt<Scalar> V>
  [[gnu::flatten]] void multiply_strip(Index row, Index height, Index inputs, Index outputs, Q q,
                                       V v) {
    const Real* const strips = strips_.data();
    // Past the last column, the last is computed again and thrown away.
    const auto weights = [&](Index j) {
      return reinterpret_cast<const Real*>(q((std::min)(j, outputs - 1)));
    };
    const auto store = [&](Index j, Strip<Height> sum) {
      if (j < outputs) copy<Height>(sum.data(), height, reinterpret_cast<Real*>(v(j)) + row);
    };
    const auto columns = [&]<bool Four>(Index j) {
      const Real *q0 = weights(j), *q1 = weights(j + 1), *q2 = weights(j + 2), *q3 = weights(j + 3);
      Strip<Height> sum0 = Strip<Height>::Zero(), sum1 = sum0, sum2 = sum0, sum3 = sum0;
      for (Index i = 0; i < inputs; ++i) {
        const Strip<Height> strip = Strip<Height>::Map(strips + i * Height);
        sum0 += strip * q0[i];
        sum1 += strip * q1[i];
        if (Four) sum2 += strip * q2[i];
        if (Four) sum3 += strip * q3[i];
      }
      store(j, sum0);
      store(j + 1, sum1);
      if (Four) store(j + 2, sum2);
      if (Four) store(j + 3, sum3);
    };
    Index done = 0;
    for (; done + 2 < outputs; done += 4) columns.template operator()<true>(done);
    if (done < outputs) columns.template operator()<false>(done);
  }

  Vector<Real> strips_;
};

}  // namespace bandit_pca::detail
