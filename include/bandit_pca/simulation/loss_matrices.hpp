#pragma once

#include <Eigen/Eigenvalues>
#include <bandit_pca/simulation/environment.hpp>
#include <bandit_pca/simulation/matrix_feedback.hpp>
#include <bandit_pca/simulation/sequence.hpp>

namespace bandit_pca {

/// For learners that play unit vectors and see the whole Hermitian loss matrix C: w costs w*Cw.
/// `Feedback` is a matrix or a `RankOne`.
template <AnyScalar Scalar = double, class Feedback = Matrix<Scalar>>
class LossMatrices {
 public:
  using Action = Vector<Scalar>;

  LossMatrices(Index dimension, Sequence<Feedback> losses)
      : sequence_(detail::require_sequence(std::move(losses))),
        action_(detail::require_dense_dimension(dimension)),
        loss_(dimension, dimension),
        total_(Matrix<Wide>::Zero(dimension, dimension)) {}

  Response<const Feedback&> respond(const Action& direction) {
    detail::copy_vector("action", direction, action_);
    feedback_ = sequence_(round_);
    detail::expand("loss", feedback_, loss_);
    ++round_;
    total_ += loss_;
    return {feedback_, std::real(action_.dot(loss_ * action_))};
  }

  [[nodiscard]] double best_loss() const {
    return Eigen::SelfAdjointEigenSolver<Matrix<Wide>>(total_, Eigen::EigenvaluesOnly)
        .eigenvalues()(0);
  }

 private:
  using Wide = DoubleOf<Scalar>;

  Sequence<Feedback> sequence_;
  std::int64_t round_ = 0;
  Feedback feedback_;
  Vector<Wide> action_;
  Matrix<Wide> loss_;
  Matrix<Wide> total_;
};

}  // namespace bandit_pca
