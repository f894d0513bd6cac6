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

/// rows ← rows·(I − factor·vv*) for every reflection from the last to the first, on vectors that
/// lie as rows, four registers of them. Complex ones have their imaginary parts in a second such
/// plane. Each v lies below the diagonal of `mirrors`. One pass ends a reflection and begins the
/// next.
template <AnyScalar Scalar, int Bytes>
[[gnu::always_inline]] inline void reflect_rows(RegisterSize<Bytes> /*bytes*/, double* rows,
                                                Index size, const Matrix<Scalar>& mirrors,
                                                const Scalar* factors) {
  using Value = typename Register<double, Bytes>::Value;
  constexpr int count = 4 * real_parts<Scalar>;
  constexpr Index width = Bytes / sizeof(double);
  // The imaginary part of a weight takes each plane to the other, and the second with a minus.
  const auto crossed = [](Scalar weight, int n) { return (n < 4 ? 1 : -1) * std::imag(weight); };
  Value image[count] = {};
  for (Index i = size - 1; i >= 0; --i) {
    const Scalar* const ending = &mirrors(0, i);
    const Scalar* const beginning = &mirrors(0, (std::max<Index>)(i - 1, 0));
    const Scalar factor = i > 0 ? factors[i - 1] : Scalar(0);
    Value next[count] = {};
    for (Index j = i; j < size; ++j) {
      const Scalar back = j > i ? ending[j] : Scalar(0);
      const Scalar forth = factor * beginning[j];
#pragma GCC unroll 8
      for (int n = 0; n < count; ++n) {
        double* const at = rows + (4 * (n / 4 * size + j) + n % 4) * width;
        Value entries;
        std::memcpy(&entries, at, Bytes);
        entries -= image[n] * std::real(back);
        if constexpr (ComplexScalar<Scalar>) entries -= image[n ^ 4] * crossed(back, n);
        std::memcpy(at, &entries, Bytes);
        next[n] += entries * std::real(forth);
        if constexpr (ComplexScalar<Scalar>) next[n ^ 4] += entries * crossed(forth, n);
      }
    }
#pragma GCC unroll 8
    for (int n = 0; n < count; ++n) image[n] = next[n];
  }
}

}  // namespace bandit_pca::detail
