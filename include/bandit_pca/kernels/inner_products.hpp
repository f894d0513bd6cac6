#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/kernels/registers.hpp>

namespace bandit_pca::detail {

/// The twelve inner products of four columns with three. So many running sums hide the latency of a
/// multiply-add, and leave room for the operands among sixteen registers.
template <int Bytes>
[[gnu::always_inline]] inline void dot_tile(RegisterSize<Bytes> /*bytes*/, Index size,
                                            const std::array<const double*, 4>& left,
                                            const std::array<const double*, 3>& right,
                                            Eigen::Matrix<double, 4, 3>& tile) {
  using Value = typename Register<double, Bytes>::Value;
  constexpr int width = (std::max)(Bytes, widest_register) / sizeof(double);
  const Index whole = size / width * width;
  Eigen::Array<double, width, 1> parts[12];
  for (int lane = 0; lane < width; lane += sizeof(Value) / sizeof(double)) {
    Value sums[12] = {};
    for (Index k = lane; k < whole; k += width) {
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
      std::memcpy(parts[n].data() + lane, &sum, sizeof sum);
    }
  }
#pragma GCC unroll 12
  for (int n = 0; n < 12; ++n) tile(n / 3, n % 3) = parts[n].sum();
  for (Index k = whole; k < size; ++k) {
    for (int n = 0; n < 12; ++n) tile(n / 3, n % 3) += left[n / 3][k] * right[n % 3][k];
  }
}

/// result ← a*·b, for tall, thin matrices in double precision. With `lower`, entries above the
/// diagonal may be left out.
///
/// Eigen's product repacks both factors into buffers, from the heap if they are large, which at
/// these shapes costs as much as the arithmetic.
template <AnyScalar Scalar>
void inner_products(const Eigen::Ref<const Matrix<Scalar>>& a,
                    const Eigen::Ref<const Matrix<Scalar>>& b, Eigen::Ref<Matrix<Scalar>> result,
                    bool lower = false) {
  constexpr int parts = real_parts<Scalar>;
  constexpr Index chunk = 512;        // Four columns of this length stay in the nearest cache.
  constexpr Index long_column = 128;  // Shorter ones do not repay the sums of wider registers.
  alignas(64) std::array<double, 2 * chunk> turned;
  result.setZero();
  for (Index row = 0; row < parts * a.rows(); row += chunk) {
    const Index size = (std::min)(chunk, parts * a.rows() - row);
    // A tile that overhangs repeats the last column.
    const auto column = [&](const Eigen::Ref<const Matrix<Scalar>>& matrix, Index j) {
      const Index start = (std::min)(j, matrix.cols() - 1) * matrix.outerStride();
      return reinterpret_cast<const double*>(matrix.data() + start) + row;
    };
    for (Index i = 0; i < a.cols(); i += 4 / parts) {
      std::array left{column(a, i), column(a, i + 1), column(a, i + 2), column(a, i + 3)};
      if constexpr (ComplexScalar<Scalar>) {
        times_i(left[0], size, turned.data());
        times_i(left[1], size, turned.data() + chunk);
        left = {left[0], turned.data(), left[1], turned.data() + chunk};
      }
      const Index height = (std::min<Index>)(4, parts * (a.cols() - i));
      const Index width = lower ? i + height / parts : b.cols();
      for (Index j = 0; j < width; j += 3) {
        const std::array right{column(b, j), column(b, j + 1), column(b, j + 2)};
        Eigen::Matrix<double, 4, 3> tile;
        const auto work = [&](auto bytes) { dot_tile(bytes, size, left, right, tile); };
        size < long_column ? with_registers(work) : with_widest_registers(work);
        for (Index n = 0; n < 3 && j + n < width; ++n) {
          auto* sums = reinterpret_cast<double*>(&result(i, j + n));
          for (Index m = 0; m < height; ++m) sums[m] += tile(m, n);
        }
      }
    }
  }
}

/// a*·b, for callers that may allocate.
template <AnyScalar Scalar>
Matrix<Scalar> inner_products(const Eigen::Ref<const Matrix<Scalar>>& a,
                              const Eigen::Ref<const Matrix<Scalar>>& b) {
  Matrix<Scalar> result(a.cols(), b.cols());
  inner_products<Scalar>(a, b, result);
  return result;
}

}  // namespace bandit_pca::detail
