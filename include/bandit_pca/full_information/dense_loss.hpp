#pragma once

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
      : solver_(dimension), loss_(dimension, dimension), column_(dimension), image_(dimension) {}

  /// Copies and checks the loss C, and returns its Frobenius norm.
  template <ExpressionOf<Scalar> Source>
  double read(const Source& loss) {
    copy_hermitian("loss", loss, loss_);
    return magnitude(loss_);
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
    Matrix<Wide>& basis = solver_.vectors();
    basis = vectors.template cast<Wide>();
    for (Index j = 0; j < d; ++j) {
      auto lower = loss_.col(j).tail(d - j);
      lower = (-step / 2) * (lower + loss_.row(j).tail(d - j).adjoint());
      column_ = basis.row(j).adjoint().cwiseProduct(values);
      lower.noalias() += basis.bottomRows(d - j) * column_;
    }
    solver_.compute(loss_);
    values = solver_.values();
    vectors = solver_.vectors().template cast<Scalar>();
  }

 private:
  HermitianSolver<Wide> solver_;
  Matrix<Wide> loss_;
  Vector<Wide> column_;
  Vector<Wide> image_;
};

}  // namespace bandit_pca::detail
