#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/types.hpp>

/// Products of tall, thin matrices in double precision. Eigen's products repack both factors into
/// buffers, from the heap if they are large, which at these shapes costs as much as the arithmetic.
///
/// A complex column x stands as two real ones of twice the length, x and i·x. Real products with
/// those give the real and imaginary parts of the complex product, in the order they are stored.
namespace bandit_pca::detail::tall {

/// The doubles in a register. Both kernels keep twelve registers of running sums, which hides the
/// latency of a multiply-add and leaves room for the operands among sixteen.
inline constexpr int lanes = (std::max)(EIGEN_MAX_STATIC_ALIGN_BYTES, 16) / sizeof(double);
using Lanes = Eigen::Array<double, lanes, 1>;

template <AnyScalar Scalar>
using Columns = Eigen::Ref<const Matrix<Scalar>>;

template <AnyScalar Scalar>
const double* reals(const Columns<Scalar>& matrix, Index column) {
  return reinterpret_cast<const double*>(matrix.data() + column * matrix.outerStride());
}

/// to ← i·from.
inline void turn(const double* __restrict from, Index size, double* __restrict to) {
  for (Index k = 0; k < size; k += 2) {
    to[k] = -from[k + 1];
    to[k + 1] = from[k];
  }
}

/// The twelve inner products of four columns with three.
[[gnu::flatten]] inline Eigen::Matrix<double, 4, 3> dot_tile(Index size,
                                                             std::array<const double*, 4> left,
                                                             std::array<const double*, 3> right) {
  struct Row {
    Lanes first = Lanes::Zero(), second = Lanes::Zero(), third = Lanes::Zero();
  } a, b, c, d;
  Index k = 0;
  for (; k + lanes <= size; k += lanes) {
    const Row others{Lanes::Map(right[0] + k), Lanes::Map(right[1] + k), Lanes::Map(right[2] + k)};
    const auto add = [&](Row& sums, const double* column) {
      const Lanes entries = Lanes::Map(column + k);
      sums.first += entries * others.first;
      sums.second += entries * others.second;
      sums.third += entries * others.third;
    };
    add(a, left[0]);
    add(b, left[1]);
    add(c, left[2]);
    add(d, left[3]);
  }
  Eigen::Matrix<double, 4, 3> tile;
  const auto store = [&](int i, const Row& sums) {
    tile(i, 0) = sums.first.sum();
    tile(i, 1) = sums.second.sum();
    tile(i, 2) = sums.third.sum();
  };
  store(0, a);
  store(1, b);
  store(2, c);
  store(3, d);
  for (; k < size; ++k) {
    for (int j = 0; j < 3; ++j) {
      for (int i = 0; i < 4; ++i) tile(i, j) += left[i][k] * right[j][k];
    }
  }
  return tile;
}

/// result ← a*·b. With `lower`, entries above the diagonal may be left out.
template <AnyScalar Scalar>
void inner_products(const Columns<Scalar>& a, const Columns<Scalar>& b,
                    Eigen::Ref<Matrix<Scalar>> result, bool lower = false) {
  constexpr int parts = real_parts<Scalar>;
  constexpr Index chunk = 512;  // Four columns of this length stay in the nearest cache.
  alignas(64) std::array<double, 2 * chunk> turned;
  result.setZero();
  for (Index row = 0; row < parts * a.rows(); row += chunk) {
    const Index size = (std::min)(chunk, parts * a.rows() - row);
    // A tile that overhangs repeats the last column.
    const auto column = [&](const Columns<Scalar>& matrix, Index j) {
      return reals<Scalar>(matrix, (std::min)(j, matrix.cols() - 1)) + row;
    };
    for (Index i = 0; i < a.cols(); i += 4 / parts) {
      std::array left{column(a, i), column(a, i + 1), column(a, i + 2), column(a, i + 3)};
      if constexpr (ComplexScalar<Scalar>) {
        turn(left[0], size, turned.data());
        turn(left[1], size, turned.data() + chunk);
        left = {left[0], turned.data(), left[1], turned.data() + chunk};
      }
      const Index height = (std::min<Index>)(4, parts * (a.cols() - i));
      const Index width = lower ? i + height / parts : b.cols();
      for (Index j = 0; j < width; j += 3) {
        const auto tile = dot_tile(size, left, {column(b, j), column(b, j + 1), column(b, j + 2)});
        for (Index n = 0; n < 3 && j + n < width; ++n) {
          auto* sums = reinterpret_cast<double*>(&result(i, j + n));
          for (Index m = 0; m < height; ++m) sums[m] += tile(m, n);
        }
      }
    }
  }
}

}  // namespace bandit_pca::detail::tall
