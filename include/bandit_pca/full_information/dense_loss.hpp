#pragma once

#include <bandit_pca/core/measured_copy.hpp>
#include <bandit_pca/spectral/divide_and_conquer.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <bandit_pca/weights/repeated.hpp>

namespace bandit_pca::detail {

/// A loss matrix of any rank, and the workspace to subtract it from an eigensystem without
/// allocating. It computes in double precision, as the log-weights grow without limit and every
/// one of them is rounded on the scale of the largest.
template <AnyScalar Scalar>
class DenseLoss {
 public:
  using Wide = DoubleOf<Scalar>;

  explicit DenseLoss(Index dimension)
      : loss_(dimension, dimension), column_(dimension), image_(dimension) {
    solver_.reserve(dimension);
  }

  /// Copies and checks the loss C, and returns its Frobenius norm.
  template <ExpressionOf<Scalar> Source>
  double read(const Source& loss) {
    return copy_hermitian("loss", loss, loss_);
  }

  /// Σ pⱼ·uⱼ*Cuⱼ.
  double expected(const Eigen::Ref<const Matrix<Scalar>>& vectors,
                  const ConstValues& probabilities) {
    double sum = 0;
    for (Index j = 0; j < vectors.cols(); ++j) {
      column_ = vectors.col(j).template cast<Wide>();
      image_.noalias() = loss_ * column_;
      sum += probabilities[j] * std::real(column_.dot(image_));
    }
    return sum;
  }

  /// A ← A − step·C, for A = U·diag(values)·U*. Uses C up.
  void subtract_from(Values values, Eigen::Ref<Matrix<Scalar>> vectors, double step) {
    const Index d = values.size();
    auto sum = solver_.start(d);
    for (Index j = 0; j < d; ++j) {
      sum.col(j).tail(d - j) = (-step / 2) * (loss_.col(j) + loss_.row(j).adjoint()).tail(d - j);
    }
    Matrix<Wide>& basis = loss_;
    basis = vectors.template cast<Wide>();
    for (Index j = 0; j < d; ++j) {
      column_ = basis.row(j).adjoint().cwiseProduct(values);
      sum.col(j).tail(d - j).noalias() += basis.bottomRows(d - j) * column_;
    }
    solver_.solve();
    solver_.leading_vectors(basis);
    values = solver_.values();
    vectors = basis.template cast<Scalar>();
  }

 private:
  HermitianSolver<Wide, DivideAndConquer> solver_;
  Matrix<Wide> loss_;
  Vector<Wide> column_;
  Vector<Wide> image_;
};

}  // namespace bandit_pca::detail
