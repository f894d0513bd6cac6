#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <bandit_pca/spectral/rank_one_update.hpp>

namespace bandit_pca::detail {

/// A dense eigendecomposition that, unlike Eigen's, allocates nothing after its construction.
///
/// Householder reflections give an orthonormal basis q in which the matrix is tridiagonal, that is,
/// diagonal plus Σ eᵢ(qᵢ + qᵢ₊₁)(qᵢ + qᵢ₊₁)*. These terms are then added by rank-one updates that
/// join ever larger blocks (Cuppen's divide and conquer).
template <AnyScalar Scalar>
class HermitianSolver {
 public:
  explicit HermitianSolver(Index dimension)
      : update_(dimension),
        reduction_(dimension),
        values_(dimension),
        vectors_(dimension, dimension),
        joints_(dimension, dimension) {}

  /// Reads the lower triangle, whose entries must be finite, and overwrites the matrix.
  void compute(Matrix<Scalar>& matrix) {
    const Index d = values_.size();
    for (Index j = 1; j < d; ++j) matrix.col(j).head(j).setZero();
    const double scale = (std::max)(magnitude(matrix), 1e-300);
    matrix *= 1 / scale;
    if (d > 1) reduction_.compute(matrix);
    const Matrix<Scalar>& packed = d > 1 ? reduction_.packedMatrix() : matrix;
    form_basis(packed);

    values_ = packed.diagonal().real();
    for (Index i = 0; i + 1 < d; ++i) {
      values_.segment(i, 2).array() -= std::real(packed(i + 1, i));
      joints_.col(i) = vectors_.col(i) + vectors_.col(i + 1);
    }
    for (Index half = 1; half < d; half *= 2) {
      for (Index first = 0; first + half < d; first += 2 * half) {
        const Index size = (std::min)(2 * half, d - first);
        const Index i = first + half - 1;
        update_.add(values_.segment(first, size), vectors_.middleCols(first, size),
                    std::real(packed(i + 1, i)), joints_.col(i));
      }
    }
    values_ *= scale;
  }

  /// In no order.
  [[nodiscard]] const Vector<double>& values() const { return values_; }
  /// Free for the caller to use until the next `compute`.
  Matrix<Scalar>& vectors() { return vectors_; }

 private:
  /// Multiplies out the reflections, whose vectors lie below the subdiagonal.
  void form_basis(const Matrix<Scalar>& packed) {
    const Index d = values_.size();
    vectors_.setIdentity();
    for (Index i = d - 2; i >= 0; --i) {
      const Index size = d - 1 - i;
      auto normal = joints_.col(0).head(size);
      normal = packed.col(i).tail(size);
      normal[0] = 1;
      const Scalar factor = Eigen::numext::conj(reduction_.coefficient(i));
      for (Index j = i + 1; j < d; ++j) {
        auto column = vectors_.col(j).tail(size);
        column -= (factor * normal.dot(column)) * normal;
      }
    }
  }

  /// Eigen's accessor of the reflections' coefficients returns a copy, which allocates.
  struct Reduction : Eigen::Tridiagonalization<Matrix<Scalar>> {
    using Eigen::Tridiagonalization<Matrix<Scalar>>::Tridiagonalization;
    [[nodiscard]] Scalar coefficient(Index i) const { return this->m_hCoeffs[i]; }
  };

  RankOneUpdate<Scalar> update_;
  Reduction reduction_;
  Vector<double> values_;
  Matrix<Scalar> vectors_;
  Matrix<Scalar> joints_;
};

}  // namespace bandit_pca::detail
