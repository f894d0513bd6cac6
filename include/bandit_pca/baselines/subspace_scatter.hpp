#pragma once

#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>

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
    add_outer(1, x, lower_);
    return squared_length(x);
  }

  /// The k leading eigenvectors of a Hermitian matrix, given its lower triangle.
  template <Expression Source>
  [[nodiscard]] Matrix<Scalar> leading(const Source& lower) {
    return solver_.principal_axes(lower, rank_).template cast<Scalar>();
  }

  /// Those of the scatter matrix itself.
  [[nodiscard]] Matrix<Scalar> leader() const {
    return HermitianSolver<Wide>().principal_axes(lower_, rank_).template cast<Scalar>();
  }

  [[nodiscard]] const Matrix<Wide>& lower() const { return lower_; }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] bool centers() const { return centring_.enabled(); }
  [[nodiscard]] Index dimension() const { return lower_.rows(); }
  [[nodiscard]] std::int64_t rounds() const { return centring_.count(); }

 private:
  Index rank_;
  Centring<Scalar> centring_;
  Matrix<Wide> lower_;
  HermitianSolver<Wide> solver_;
};

}  // namespace bandit_pca::detail
