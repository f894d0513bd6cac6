#pragma once

#include <Eigen/Eigenvalues>
#include <bandit_pca/full_information/centring.hpp>

namespace bandit_pca::detail {

/// What the leader baselines for subspaces remember: the whole scatter matrix Σxx*.
template <AnyScalar Scalar>
class SubspaceScatter {
 public:
  using Wide = DoubleOf<Scalar>;

  SubspaceScatter(Index dimension, Index rank, bool center)
      : rank_(require_count("rank", rank, 1, require_dense_dimension(dimension))),
        centring_(dimension, center),
        lower_(Matrix<Wide>::Zero(dimension, dimension)) {}

  /// Returns ‖x‖² of the centred sample.
  template <ExpressionOf<Scalar> Source>
  double add(const Source& sample) {
    const Vector<Wide>& x = centring_.add(sample);
    lower_.template selfadjointView<Eigen::Lower>().rankUpdate(x);
    return x.squaredNorm();
  }

  /// The k leading eigenvectors of a Hermitian matrix, given its lower triangle.
  [[nodiscard]] Matrix<Scalar> leading(const Matrix<Wide>& lower) const {
    const Eigen::SelfAdjointEigenSolver<Matrix<Wide>> solver(lower);
    return solver.eigenvectors().rightCols(rank_).rowwise().reverse().template cast<Scalar>();
  }

  [[nodiscard]] const Matrix<Wide>& lower() const { return lower_; }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] Index dimension() const { return lower_.rows(); }
  [[nodiscard]] std::int64_t rounds() const { return centring_.count(); }

 private:
  Index rank_;
  Centring<Scalar> centring_;
  Matrix<Wide> lower_;
};

}  // namespace bandit_pca::detail
