#pragma once

#include <Eigen/Eigenvalues>
#include <bandit_pca/simulation/environment.hpp>
#include <bandit_pca/simulation/sequence.hpp>

namespace bandit_pca {

/// For learners that play unit vectors and see the whole Hermitian loss matrix C: w costs w*Cw.
template <AnyScalar Scalar = double>
class LossMatrices {
 public:
  using Action = Vector<Scalar>;

  LossMatrices(Index dimension, Sequence<Matrix<Scalar>> losses)
      : sequence_(detail::require_sequence(std::move(losses))),
        action_(detail::require_dense_dimension(dimension)),
        loss_(dimension, dimension),
        total_(Matrix<Wide>::Zero(dimension, dimension)) {}

  Response<const Matrix<Scalar>&> respond(const Action& direction) {
    detail::copy_vector("action", direction, action_);
    detail::copy_hermitian("loss", sequence_(round_), loss_);
    ++round_;
    total_ += loss_.template cast<Wide>();
    return {loss_, std::real(action_.dot(loss_.template cast<Wide>().lazyProduct(action_)))};
  }

  [[nodiscard]] double best_loss() const {
    return Eigen::SelfAdjointEigenSolver<Matrix<Wide>>(total_, Eigen::EigenvaluesOnly)
        .eigenvalues()(0);
  }

 private:
  using Wide = DoubleOf<Scalar>;

  Sequence<Matrix<Scalar>> sequence_;
  std::int64_t round_ = 0;
  Vector<Wide> action_;
  Matrix<Scalar> loss_;
  Matrix<Wide> total_;
};

}  // namespace bandit_pca
