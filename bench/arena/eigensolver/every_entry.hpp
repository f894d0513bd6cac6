#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/random.hpp>
#include <cstdint>
#include <numbers>

namespace arena::eigensolver {

/// Reads every entry of the matrix equally often, then diagonalises it.
///
/// A pass has one reading for each unknown: each axis alone, and each part of each pair, with a
/// sign that changes from pass to pass.
template <bandit_pca::AnyScalar S>
class EveryEntry {
 public:
  using Scalar = S;
  using Action = bandit_pca::Vector<Scalar>;
  using Feedback = double;
  using Index = Eigen::Index;

  EveryEntry(Index dimension, Index rank)
      : rank_(rank),
        sums_(Eigen::MatrixXd::Zero(dimension, dimension)),
        signs_(sums_),
        counts_(sums_),
        action_(dimension) {}

  const Action& predict() {
    action_.setZero();
    action_[std::min(row_, column_)] = 1;
    if (row_ != column_) {
      action_[std::max(row_, column_)] = sign_ * phase(row_, column_);
      action_ /= std::numbers::sqrt2;
    }
    return action_;
  }

  void update(double loss) {
    const double sign = row_ == column_ ? 1 : sign_;
    sums_(row_, column_) += sign * loss;
    signs_(row_, column_) += sign;
    ++counts_(row_, column_);
    ++rounds_;
    if (++row_ < (bandit_pca::ComplexScalar<Scalar> ? dimension() : column_ + 1)) return;
    row_ = 0;
    column_ = (column_ + 1) % dimension();
    if (column_ == 0) sign_ = -sign_;
  }

  [[nodiscard]] bandit_pca::Matrix<Scalar> eigenvectors() const {
    const Eigen::VectorXd diagonal = sums_.diagonal().cwiseQuotient(counts_.diagonal().cwiseMax(1));
    bandit_pca::Matrix<Scalar> lower = diagonal.cast<Scalar>().asDiagonal();
    for (Index j = 0; j < dimension(); ++j) {
      for (Index i = 0; i < dimension(); ++i) {
        if (i == j || counts_(i, j) == 0) continue;
        const double part = sums_(i, j) - signs_(i, j) * (diagonal[i] + diagonal[j]) / 2;
        lower(std::max(i, j), std::min(i, j)) += part / counts_(i, j) * phase(i, j);
      }
    }
    return Eigen::SelfAdjointEigenSolver<bandit_pca::Matrix<Scalar>>(lower).eigenvectors().leftCols(
        rank_);
  }

  [[nodiscard]] Action best() const { return eigenvectors().col(0); }
  [[nodiscard]] Index dimension() const { return action_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  /// The real parts are counted above the diagonal, and the imaginary ones below.
  static Scalar phase(Index row, Index column) {
    return bandit_pca::Phase{row > column ? 1 : 0}.value<Scalar>();
  }

  Index rank_;
  Eigen::MatrixXd sums_;
  Eigen::MatrixXd signs_;
  Eigen::MatrixXd counts_;
  Action action_;
  Index row_ = 0;
  Index column_ = 0;
  double sign_ = 1;
  std::int64_t rounds_ = 0;
};

}  // namespace arena::eigensolver
