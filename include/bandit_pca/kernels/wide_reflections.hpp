#pragma once

#include <algorithm>
#include <bandit_pca/kernels/registers.hpp>

/// Householder reflections of a large Hermitian matrix, where the traffic to memory decides: half
/// the matrix is read, once a reflection, in the widest registers that the processor has.
namespace bandit_pca::detail {

/// The matrix is held as its lower triangle and the whole of its diagonal blocks of this size. It
/// is padded with zeros to whole blocks, as the vectors are.
template <AnyScalar Scalar>
inline constexpr Index diagonal_block = 8 / real_parts<Scalar>;

/// The vectors of a pass, as the columns of one matrix. For a complex one, `turned` columns further
/// on lies i times each, and for the image the part that is still to be multiplied by i.
struct PassColumns {
  enum : int { mirror, update, next_mirror, image, turned };
};

/// With v, w and u the first three of `PassColumns`: A ← A − vw* − wv*, and then image += A·u. This
/// is the share of four real columns from j on, or of two complex ones.
template <AnyScalar Scalar, int Bytes>
[[gnu::always_inline]] inline void reflect_columns(RegisterSize<Bytes> /*bytes*/, Matrix<Scalar>& a,
                                                   Index size, Index j, Matrix<Scalar>& vectors) {
  using Value = typename Register<double, Bytes>::Value;
  constexpr int parts = real_parts<Scalar>;
  constexpr Index width = Bytes / sizeof(double);
  const auto column = [](Matrix<Scalar>& matrix, Index n) {
    return reinterpret_cast<double*>(matrix.data() + n * matrix.rows());
  };
  double* const first = column(a, j);
  double* const plain = column(vectors, 0);
  const Index stride = parts * a.rows();
  const Index step = parts * vectors.rows();
  double weights[3][4];
  for (int m = 0; m < 3; ++m) std::memcpy(weights[m], plain + m * step + parts * j, 32);
  if constexpr (parts == 2) {
    for (int n = 0; n < 4; ++n) weights[n / 2][n % 2 * 2 + 1] *= -1;
  }
  const Index top = parts * j / 8 * 8;
  Value dots[4] = {};
  for (Index row = top; row < parts * size; row += width) {
    Value in[parts][4];
#pragma GCC unroll 8
    for (int m = 0; m < 4 * parts; ++m) {
      std::memcpy(&in[m / 4][m % 4], plain + m * step + row, Bytes);
    }
#pragma GCC unroll 4
    for (int n = 0; n < 4; n += parts) {
      double* const at = first + n / parts * stride + row;
      Value entries;
      std::memcpy(&entries, at, Bytes);
#pragma GCC unroll 2
      for (int p = 0; p < parts; ++p) {
        entries -= in[p][PassColumns::mirror] * weights[PassColumns::update][n + p];
        entries -= in[p][PassColumns::update] * weights[PassColumns::mirror][n + p];
      }
      std::memcpy(at, &entries, Bytes);
#pragma GCC unroll 2
      for (int p = 0; p < parts; ++p) {
        in[p][PassColumns::image] += entries * weights[PassColumns::next_mirror][n + p];
        if (row >= top + 8) dots[n + p] += entries * in[p][PassColumns::next_mirror];
      }
    }
#pragma GCC unroll 2
    for (int p = 0; p < parts; ++p) {
      const Value sum = in[p][PassColumns::image];
      std::memcpy(plain + (4 * p + PassColumns::image) * step + row, &sum, Bytes);
    }
  }
#pragma GCC unroll 4
  for (int n = 0; n < 4; ++n) {
    const Value dot = dots[n];
    double sum = 0;
    for (Index lane = 0; lane < width; ++lane) sum += dot[lane];
    plain[PassColumns::image * step + parts * j + n] += n % parts == 0 ? sum : -sum;
  }
}

/// rows ← rows·(I − factor·vv*), for vectors that lie as rows, four registers of them. Complex ones
/// have their imaginary parts `plane` further on.
template <AnyScalar Scalar, int Bytes>
[[gnu::always_inline]] inline void reflect_rows(RegisterSize<Bytes> /*bytes*/, double* rows,
                                                Index plane, Index size, const Scalar* v,
                                                Scalar factor) {
  using Value = typename Register<double, Bytes>::Value;
  constexpr int parts = real_parts<Scalar>;
  constexpr Index width = Bytes / sizeof(double);
  const auto at = [=](Index j, int n) { return rows + n / 4 * plane + (4 * j + n % 4) * width; };
  // The imaginary part of a weight takes each plane to the other, and the second with a minus.
  const auto crossed = [](Scalar weight, int n) { return (n < 4 ? 1 : -1) * std::imag(weight); };
  Value image[4 * parts] = {};
  for (Index j = 0; j < size; ++j) {
    const Scalar weight = factor * v[j];
#pragma GCC unroll 8
    for (int n = 0; n < 4 * parts; ++n) {
      Value entries;
      std::memcpy(&entries, at(j, n), Bytes);
      image[n] += entries * std::real(weight);
      if constexpr (parts == 2) image[n ^ 4] += entries * crossed(weight, n);
    }
  }
  for (Index j = 0; j < size; ++j) {
    const Scalar weight = v[j];
#pragma GCC unroll 8
    for (int n = 0; n < 4 * parts; ++n) {
      Value entries;
      std::memcpy(&entries, at(j, n), Bytes);
      entries -= image[n] * std::real(weight);
      if constexpr (parts == 2) entries -= image[n ^ 4] * crossed(weight, n);
      std::memcpy(at(j, n), &entries, Bytes);
    }
  }
}

}  // namespace bandit_pca::detail
