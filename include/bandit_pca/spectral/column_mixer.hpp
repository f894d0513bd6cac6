#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <span>

namespace bandit_pca::detail {

/// U ← UQ in place, for a real Q and any subset of U's columns.
///
/// Eigen's product would need the columns gathered, a second d×n matrix, and packing buffers from
/// the heap. Here one strip of rows at a time is copied out and multiplied straight back.
template <RealScalar Real>
class ColumnMixer {
 public:
  void reserve(Index columns) {
    weights_.setZero(columns * (columns + width));
    strips_.resize(columns * tall);
  }

  /// Column j of a Q of this size, for the caller to fill in.
  Real* weights(Index j, Index size) { return weights_.data() + j * size; }

  /// A complex U is mixed as a real one of twice the rows.
  template <AnyScalar Scalar>
  void mix(Eigen::Ref<Matrix<Scalar>>& matrix, std::span<const Index> columns) {
    auto* entries = reinterpret_cast<Real*>(matrix.data());
    const Index rows = matrix.rows() * real_parts<Scalar>;
    const Index stride = matrix.outerStride() * real_parts<Scalar>;
    Index row = 0;
    for (; row + tall <= rows; row += tall) mix_strip<tall>(entries + row, tall, stride, columns);
    for (; row < rows; row += lanes) {
      mix_strip<lanes>(entries + row, (std::min<Index>)(lanes, rows - row), stride, columns);
    }
  }

 private:
  /// Three registers by four columns: twelve running sums hide the latency of a multiply-add, and
  /// fit in sixteen registers with their operands.
  static constexpr int lanes = (std::max)(EIGEN_MAX_STATIC_ALIGN_BYTES, 16) / sizeof(Real);
  static constexpr int tall = 3 * lanes;
  static constexpr int width = 4;

  template <int Height>
  [[gnu::flatten]] void mix_strip(Real* top, Index height, Index stride,
                                  std::span<const Index> columns) {
    using Strip = Eigen::Array<Real, Height, 1>;
    const auto size = static_cast<Index>(columns.size());
    Real* const strips = strips_.data();
    const auto copy = [height](const Real* from, Real* to) {
      if (Height == tall || height == Height) {
        Strip::Map(to) = Strip::Map(from);
      } else {
        std::copy_n(from, height, to);
      }
    };
    if (height < Height) std::fill_n(strips, size * Height, Real{0});
    for (Index i = 0; i < size; ++i) copy(top + columns[i] * stride, strips + i * Height);

    for (Index j = 0; j < size; j += width) {
      const Real* const q = weights(j, size);
      Strip first = Strip::Zero(), second = first, third = first, fourth = first;
      for (Index i = 0; i < size; ++i) {
        const Strip strip = Strip::Map(strips + i * Height);
        first += strip * q[i];
        second += strip * q[i + size];
        third += strip * q[i + 2 * size];
        fourth += strip * q[i + 3 * size];
      }
      const auto store = [&](Index column, Strip sum) {
        if (column < size) copy(sum.data(), top + columns[column] * stride);
      };
      store(j, first);
      store(j + 1, second);
      store(j + 2, third);
      store(j + 3, fourth);
    }
  }

  Vector<Real> weights_;  // with room for the columns that the last four overhang
  Vector<Real> strips_;
};

}  // namespace bandit_pca::detail
