#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/spectral/registers.hpp>

/// Products of tall, thin matrices in double precision. Eigen's products repack both factors into
/// buffers, from the heap if they are large, which at these shapes costs as much as the arithmetic.
///
/// A complex column x stands as two real ones of twice the length, x and i·x. Real products with
/// those give the real and imaginary parts of the complex product, in the order they are stored.
namespace bandit_pca::detail::tall {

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

/// The twelve inner products of four columns with three. So many running sums hide the latency of a
/// multiply-add, and leave room for the operands among sixteen registers.
template <int Width>
[[gnu::always_inline]] inline void dot_tile(Register<Width> /*register*/, Index size,
                                            const std::array<const double*, 4>& left,
                                            const std::array<const double*, 3>& right,
                                            Eigen::Matrix<double, 4, 3>& tile) {
  using Value = typename Register<Width>::Value;
  constexpr int width = Register<Width>::width;
  Value sums[12] = {};
  Index k = 0;
  for (; k + width <= size; k += width) {
#pragma GCC unroll 12
    for (int n = 0; n < 12; ++n) {
      Value a, b;
      std::memcpy(&a, left[n / 3] + k, sizeof a);
      std::memcpy(&b, right[n % 3] + k, sizeof b);
      sums[n] += a * b;
    }
  }
#pragma GCC unroll 12
  for (int n = 0; n < 12; ++n) {
    const Value sum = sums[n];
    Eigen::Array<double, width, 1> parts;
    std::memcpy(parts.data(), &sum, sizeof sum);
    tile(n / 3, n % 3) = parts.sum();
  }
  for (; k < size; ++k) {
    for (int n = 0; n < 12; ++n) tile(n / 3, n % 3) += left[n / 3][k] * right[n % 3][k];
  }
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
        const std::array right{column(b, j), column(b, j + 1), column(b, j + 2)};
        Eigen::Matrix<double, 4, 3> tile;
        with_registers([&](auto widest) { dot_tile(widest, size, left, right, tile); });
        for (Index n = 0; n < 3 && j + n < width; ++n) {
          auto* sums = reinterpret_cast<double*>(&result(i, j + n));
          for (Index m = 0; m < height; ++m) sums[m] += tile(m, n);
        }
      }
    }
  }
}

}  // namespace bandit_pca::detail::tall
