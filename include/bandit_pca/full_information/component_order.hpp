#pragma once

#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <bandit_pca/spectral/orthonormal_columns.hpp>
#include <bit>
#include <cstdint>

namespace bandit_pca::detail {

/// Finds the principal axes within a learner's subspace, in O(dk) a sample. The learner's own
/// weights cannot: the leading directions all sit at the cap, where they mix freely.
///
/// It keeps the k×k scatter of the samples in a frame, which now and then moves to the subspace.
template <AnyScalar Scalar>
class ComponentOrder {
 public:
  ComponentOrder(Index dimension, Index rank)
      : frame_(first_axes<Scalar>(dimension, rank)),
        next_frame_(dimension, rank),
        scatter_(Matrix<Wide>::Zero(rank, rank)),
        turn_(rank, rank),
        half_turned_(rank, rank),
        coordinates_(rank) {}

  /// Four times while the count doubles. More often would follow a shift sooner, and lose more of
  /// the scatter to the jitter of the subspace.
  static bool is_due(std::int64_t rounds) {
    const auto count = static_cast<std::uint64_t>(rounds);
    return count > 0 && count >> std::countr_zero(count) < 8;
  }

  /// Moves to the frame that `fill` writes.
  template <std::invocable<Matrix<Scalar>&> Fill>
  void move(Fill fill) {
    fill(next_frame_);
    for (Index j = 0; j < frame_.cols(); ++j) {
      coordinates_.noalias() = next_frame_.adjoint() * frame_.col(j);
      turn_.col(j) = coordinates_.template cast<Wide>();
    }
    for (int side = 0; side < 2; ++side) {
      for (Index j = 0; j < frame_.cols(); ++j) {
        half_turned_.col(j).noalias() = turn_ * scatter_.col(j);
      }
      scatter_ = half_turned_.adjoint();
    }
    frame_.swap(next_frame_);
  }

  /// Counts a sample with this unit direction and squared norm.
  void add(const Vector<Scalar>& direction, double size) {
    coordinates_.noalias() = frame_.adjoint() * direction;
    auto coordinates = turn_.col(0);
    coordinates = coordinates_.template cast<Wide>();
    for (Index j = 0; j < frame_.cols(); ++j) {
      const Wide weight = size * Eigen::numext::conj(coordinates[j]);
      add_scaled(scatter_.col(j), weight, coordinates);
    }
  }

  /// The frame, turned to the axes of the scatter by decreasing variance.
  [[nodiscard]] Matrix<Scalar> axes() && {
    if (frame_.cols() == 1) return std::move(frame_);
    turn_ = HermitianSolver<Wide>().principal_axes(scatter_, frame_.cols());
    for (Index j = 0; j < frame_.cols(); ++j) {
      coordinates_ = turn_.col(j).template cast<Scalar>();
      next_frame_.col(j).noalias() = frame_ * coordinates_;
    }
    return std::move(next_frame_);
  }

 private:
  using Wide = DoubleOf<Scalar>;

  friend class Archive;
  void fields(Archive& archive) {
    archive(frame_, scatter_);
    if (!archive.loading()) return;
    archive.require(looks_orthonormal(frame_, frame_.cols()) && magnitude(scatter_) <= 1e250);
  }

  Matrix<Scalar> frame_;
  Matrix<Scalar> next_frame_;
  Matrix<Wide> scatter_;
  Matrix<Wide> turn_;
  Matrix<Wide> half_turned_;
  Vector<Scalar> coordinates_;
};

}  // namespace bandit_pca::detail
