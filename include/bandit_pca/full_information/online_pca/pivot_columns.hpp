#pragma once

#include <Eigen/Jacobi>
#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// k columns G that hold the largest part of a scatter matrix unsquared, as GG*.
///
/// A sum of outer products loses whatever is below 10⁻¹⁶ of its largest part: after one entry of
/// 10⁸, all else. The operations here are unitary on the columns, so their error in a row is 10⁻¹⁶
/// of that row's length.
template <AnyScalar Scalar>
class PivotColumns {
 public:
  PivotColumns(Index dimension, Index rank, Index block_capacity)
      : columns_(Matrix<Scalar>::Zero(dimension, rank)),
        mirror_(rank + block_capacity),
        image_(dimension),
        energies_(dimension),
        noise_(dimension) {}

  [[nodiscard]] const Matrix<Scalar>& columns() const { return columns_; }
  Matrix<Scalar>& columns() { return columns_; }

  /// The least ‖g‖², which is of the order of the kth eigenvalue of GG*.
  [[nodiscard]] double least_energy() const {
    double least = squared_length(columns_.col(0));
    for (Index j = 1; j < columns_.cols(); ++j) {
      least = (std::min)(least, squared_length(columns_.col(j)));
    }
    return least;
  }

  /// Moves what is large in X into G, and leaves GG* + XX* as it is: k steps of the LQ
  /// factorisation of [G, X], each on the longest row that is left.
  void take_largest(Eigen::Ref<Matrix<Scalar>> block) {
    const Index k = columns_.cols();
    const Index size = k + block.cols();
    if (size > mirror_.size()) mirror_.resize(size);
    for (Index j = 0; j <= k; ++j) {
      const auto column = [&](Index i) {
        return Vector<Scalar>::Map(j + i < k ? &columns_(0, j + i) : &block(0, j + i - k),
                                   columns_.rows());
      };
      energies_.setZero();
      for (Index i = 0; i < size - j; ++i) energies_ += column(i).cwiseAbs2();
      if (j == 0) noise_ = (rounding * energies_).cwiseMax(least_energy_kept);
      for (Index row = 0; row < energies_.size(); ++row) {
        if (energies_(row) == 0 || energies_(row) > noise_(row)) continue;
        energies_(row) = 0;
        for (Index i = 0; i < size - j; ++i) column(i)(row) = 0;
      }
      Index pivot = 0;
      if (j == k || energies_.maxCoeff(&pivot) == 0) return;
      reflect(column, size - j, pivot);
    }
  }

  /// Makes the columns orthogonal, and so the eigenvectors of GG*, by one-sided Jacobi rotations.
  /// The longest then comes first.
  void orthogonalise() {
    constexpr int most_sweeps = 30;
    bool turned = true;
    for (int sweep = 0; turned && sweep < most_sweeps; ++sweep) {
      turned = false;
      for (Index i = 0; i < columns_.cols(); ++i) {
        for (Index j = i + 1; j < columns_.cols(); ++j) turned = turn(i, j) || turned;
      }
    }
  }

 private:
  /// What is left of a row below this share of its energy is rounding error.
  static constexpr double rounding = 1e-29;
  static constexpr double least_energy_kept = 1e-290;

  /// Gathers the row `pivot` of so many columns into the first, by a Householder reflection.
  template <std::invocable<Index> Column>
  void reflect(Column column, Index count, Index pivot) {
    auto mirror = mirror_.head(count);
    for (Index i = 0; i < count; ++i) mirror(i) = Eigen::numext::conj(column(i)(pivot));
    reals(mirror).normalize();
    const double lead = std::abs(mirror(0));
    mirror(0) += lead > 1e-100 ? mirror(0) / lead : Scalar(1);
    image_.setZero();
    for (Index i = 0; i < count; ++i) add_scaled(image_, mirror(i) / (1 + lead), column(i));
    for (Index i = 0; i < count; ++i) {
      add_scaled(column(i), -Eigen::numext::conj(mirror(i)), image_);
      if (i > 0) column(i)(pivot) = 0;
    }
  }

  /// Sorts two columns and makes them orthogonal. Returns whether anything changed.
  bool turn(Index i, Index j) {
    const double first = magnitude(columns_.col(i));
    const double second = magnitude(columns_.col(j));
    if (first < second) {
      columns_.col(i).swap(columns_.col(j));
      turn(i, j);
      return true;
    }
    const Scalar overlap = columns_.col(i).dot(columns_.col(j));
    // Below this the rotation's own arithmetic would overflow, and it would change nothing.
    if (std::abs(overlap) <= first * (1e-14 * second + 1e-140 * first)) return false;
    Eigen::JacobiRotation<Scalar> rotation;
    rotation.makeJacobi(first * first, overlap, second * second);
    columns_.applyOnTheRight(i, j, rotation);
    return true;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(columns_);
    archive.require(magnitude(columns_) <= 1e135);
  }

  Matrix<Scalar> columns_;
  Vector<Scalar> mirror_;
  Vector<Scalar> image_;
  Vector<double> energies_;
  Vector<double> noise_;
};

}  // namespace bandit_pca::detail
