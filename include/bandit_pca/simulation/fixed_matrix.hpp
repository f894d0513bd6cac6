#pragma once

#include <Eigen/Eigenvalues>
#include <bandit_pca/core/measured_copy.hpp>
#include <bandit_pca/simulation/noise.hpp>
#include <cstdint>

namespace bandit_pca {

/// A hidden Hermitian matrix L that never changes. A unit vector w costs w*Lw, read with noise.
template <AnyScalar Scalar = double>
class FixedMatrix {
 public:
  using Action = Vector<Scalar>;

  template <ExpressionOf<Scalar> Source>
  explicit FixedMatrix(const Source& matrix, const NoiseOptions& options = {})
      : noise_(options),
        matrix_(detail::require_dense_dimension(matrix.rows()), matrix.rows()),
        action_(matrix.rows()),
        image_(matrix.rows()) {
    detail::copy_hermitian("matrix", matrix, matrix_);
    least_ = Eigen::SelfAdjointEigenSolver<Matrix<Wide>>(matrix_, Eigen::EigenvaluesOnly)
                 .eigenvalues()(0);
  }

  Response<double> respond(const Action& direction) {
    detail::copy_vector("action", direction, action_);
    image_.noalias() = matrix_ * action_;
    ++rounds_;
    return noise_.read(std::real(action_.dot(image_)));
  }

  [[nodiscard]] double best_loss() const { return least_ * static_cast<double>(rounds_); }

 private:
  using Wide = DoubleOf<Scalar>;

  Noise noise_;
  Matrix<Wide> matrix_;
  Vector<Wide> action_;
  Vector<Wide> image_;
  double least_ = 0;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
