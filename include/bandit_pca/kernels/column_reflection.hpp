#pragma once

#include <bandit_pca/kernels/registers.hpp>

/// A Householder reflection of a few hundred columns, four at a time. A loop for each column would
/// spend its time on starting, and on storing the sums.
namespace bandit_pca::detail {

/// Part `part` of weight·x[row], where x is a column as reals.
template <AnyScalar Scalar>
[[gnu::always_inline]] inline double part_of_product(Scalar weight, const double* x, Index row,
                                                     int part) {
  if constexpr (ComplexScalar<Scalar>) {
    return weight.real() * x[2 * row + part] +
           (part == 0 ? -weight.imag() : weight.imag()) * x[2 * row + 1 - part];
  } else {
    return weight * x[row];
  }
}

/// image ← image + X·weights, for so many adjacent columns.
template <int Columns, AnyScalar Scalar>
[[gnu::always_inline]] inline void gather_columns(Index rows, const double* __restrict x,
                                                  const Scalar* __restrict weights,
                                                  double* __restrict image) {
  constexpr int parts = real_parts<Scalar>;
  for (Index row = 0; row < rows; ++row) {
#pragma GCC unroll 8
    for (int n = 0; n < Columns * parts; ++n) {
      image[parts * row + n % parts] +=
          part_of_product(weights[n / parts], x + rows * parts * (n / parts), row, n % parts);
    }
  }
}

/// X ← X − image·weights*, and adds the square of each real of the result to its row's energy.
template <int Columns, AnyScalar Scalar>
[[gnu::always_inline]] inline void deplete_columns(Index rows, double* __restrict x,
                                                   const Scalar* __restrict weights,
                                                   const double* __restrict image,
                                                   double* __restrict energies) {
  constexpr int parts = real_parts<Scalar>;
  // Columns cannot overlap, which a compiler cannot tell from their stride.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (Index row = 0; row < rows; ++row) {
#pragma GCC unroll 8
    for (int n = 0; n < Columns * parts; ++n) {
      double& entry = x[(n / parts * rows + row) * parts + n % parts];
      entry -= part_of_product(Eigen::numext::conj(weights[n / parts]), image, row, n % parts);
      energies[parts * row + n % parts] += entry * entry;
    }
  }
}

/// image ← image + X·weights, for contiguous columns.
template <AnyScalar Scalar>
void gather(const Eigen::Ref<const Matrix<Scalar>>& x, const Scalar* weights, Scalar* image) {
  vectorised([=, first = x.data(), rows = x.rows(), count = x.cols()] {
    const auto column = [=](Index j) { return reinterpret_cast<const double*>(first + j * rows); };
    auto* const sums = reinterpret_cast<double*>(image);
    Index j = 0;
    for (; j + 4 <= count; j += 4) gather_columns<4>(rows, column(j), weights + j, sums);
    for (; j < count; ++j) gather_columns<1>(rows, column(j), weights + j, sums);
  });
}

/// As `deplete_columns`, for any number. It goes backwards, as the last are still in the cache.
template <AnyScalar Scalar>
void deplete(Eigen::Ref<Matrix<Scalar>> x, const Scalar* weights, const Scalar* image,
             double* energies) {
  vectorised([=, first = x.data(), rows = x.rows(), count = x.cols()] {
    const auto column = [=](Index j) { return reinterpret_cast<double*>(first + j * rows); };
    const auto* const from = reinterpret_cast<const double*>(image);
    Index j = count;
    for (; j >= 4; j -= 4) deplete_columns<4>(rows, column(j - 4), weights + j - 4, from, energies);
    for (; j > 0; --j) deplete_columns<1>(rows, column(j - 1), weights + j - 1, from, energies);
  });
}

}  // namespace bandit_pca::detail
