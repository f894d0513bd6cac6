#pragma once

#include <bandit_pca/full_information/streaming_pca/sparse_block.hpp>
#include <bandit_pca/spectral/leading_eigenpairs.hpp>

namespace bandit_pca::detail {

/// S + FF* + the scatter of a sparse block, where S may be missing.
template <AnyScalar Scalar>
struct ScatterParts {
  /// The lower triangle of S.
  const Matrix<Scalar>& lower;
  Eigen::Ref<const Matrix<Scalar>> factor;
  const SparseBlock<Scalar>& sparse;

  /// The `count` leading eigenpairs in the complement of the orthonormal columns of `known`.
  [[nodiscard]] Eigenpairs<Scalar> solve(const Matrix<Scalar>& known, Index count) const {
    if (lower.size() > 0) return solve_sum(known, count);
    if (sparse.size() == 0) return solve_factor(known, count);
    return leading_eigenpairs<Scalar>(
        [this](const Matrix<Scalar>& columns) { return times(columns); },
        squared_length(factor) + sparse.uncentred_energy(), known, count, sketch_tolerance);
  }

  /// The product with these columns, where there is no S.
  [[nodiscard]] Matrix<Scalar> times(const Matrix<Scalar>& columns) const {
    Matrix<Scalar> image = product<Scalar>(factor, inner_products<Scalar>(factor, columns));
    sparse.add_product(columns, image);
    return image;
  }

 private:
  /// A sketch has fewer digits than this, and the variances get twice as many.
  static constexpr double sketch_tolerance = 1e-6;
  /// Up to so many rows for each vector, solving for all values is faster than block Lanczos.
  static constexpr Index direct_rows = 32;

  [[nodiscard]] Eigenpairs<Scalar> solve_sum(const Matrix<Scalar>& known, Index count) const {
    const Index d = lower.rows();
    const auto write_sum = [this](Eigen::Ref<Matrix<Scalar>> sum) {
      for (Index j = 0; j < sum.cols(); ++j)
        sum.col(j).tail(sum.rows() - j) = lower.col(j).tail(sum.rows() - j);
      PanelProduct<Scalar>().add_outer(factor, sum);
      sparse.add_to(sum);
    };
    if (known.cols() == 0 && d <= direct_rows * (count + 2)) {
      LargeHermitianSolver<Scalar> solver;
      write_sum(solver.start(d));
      return solver.leading_pairs(count);
    }
    Matrix<Scalar> sum = Matrix<Scalar>::Zero(d, d);
    write_sum(sum);
    constexpr Index band = 8;
    for (Index left = 0; left < d; left += band) {
      for (Index i = left; i < d; ++i) {
        for (Index j = left; j < (std::min)(left + band, i); ++j) {
          sum(j, i) = Eigen::numext::conj(sum(i, j));
        }
      }
    }
    const auto times_sum = [&](const Matrix<Scalar>& columns) {
      return inner_products<Scalar>(sum, columns);
    };
    return leading_eigenpairs<Scalar>(times_sum, magnitude(sum), known, count);
  }

  [[nodiscard]] Eigenpairs<Scalar> solve_factor(const Matrix<Scalar>& known, Index count) const {
    Eigenpairs<Scalar> pairs =
        known.cols() == 0
            ? singular_pairs<Scalar>(factor, count)
            : singular_pairs<Scalar>(
                  factor - product<Scalar>(known, inner_products<Scalar>(known, factor)), count);
    gram_schmidt(pairs.vectors, 0, count);
    return pairs;
  }
};

}  // namespace bandit_pca::detail
