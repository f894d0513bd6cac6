#pragma once

#include <Eigen/Jacobi>
#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/kernels/column_reflection.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/spectral/large_hermitian_solver.hpp>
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
        energies_(real_parts<Scalar> * dimension),
        noise_(dimension) {}

  [[nodiscard]] const Matrix<Scalar>& columns() const { return columns_; }

  /// The least ‖g‖², which is of the order of the kth eigenvalue of GG*.
  [[nodiscard]] double least_energy() const { return least_energy_; }

  void start_from(const Matrix<Scalar>& leading) {
    columns_.leftCols(leading.cols()) = leading;
    measure();
  }

  void scale(double factor) {
    reals(columns_) *= factor;
    measure();
  }

  /// Σ‖x‖² of a block's columns, and a bound on the share of that in any one row.
  struct Energy {
    double total;
    double row;
  };

  Energy energy_of(const Eigen::Ref<const Matrix<Scalar>>& block) {
    energies_.setZero();
    add_energies(block.data(), block.cols());
    return {energies_.sum(), real_parts<Scalar> * energies_.maxCoeff()};
  }

  /// Moves what is large in X into G, and leaves GG* + XX* as it is: k steps of the LQ
  /// factorisation of [G, X], each on the longest row that is left. It stops sooner if X has no
  /// more energy left than is `harmless`.
  void take_largest(Eigen::Ref<Matrix<Scalar>> block, double harmless) {
    const Index k = columns_.cols();
    if (k + block.cols() > mirror_.size()) mirror_.resize(k + block.cols());
    Index filled = k;
    while (filled > 0 && columns_.col(filled - 1).isZero(0)) --filled;
    energies_.setZero();
    add_energies(columns_.data(), filled);
    add_energies(block.data(), block.cols());
    for (Index j = 0; j <= k; ++j) {
      // The zero columns after the one that is being formed would stay so, and are left out.
      auto own = columns_.middleCols(j, j < k ? (std::max<Index>)(filled - j, 1) : 0);
      Index pivot = 0;
      double largest = 0;
      for (Index row = 0; row < noise_.size(); ++row) {
        const double energy = energies_.segment<real_parts<Scalar>>(real_parts<Scalar> * row).sum();
        if (j == 0) noise_(row) = (std::max)(rounding * energy, least_energy_kept);
        if (energy > 0 && energy <= noise_(row)) {
          own.row(row).setZero();
          block.row(row).setZero();
        } else if (energy > largest) {
          largest = energy;
          pivot = row;
        }
      }
      if (j == k || largest == 0 || reflect(own, block, pivot) <= harmless) break;
    }
    measure();
  }

  /// Takes out the eigenpairs of GG* whose values are above `least`.
  Eigenpairs<Scalar> take_dominant(double least) {
    least = (std::max)(least, 1e-280);
    if (squared_length(columns_) > least) orthogonalise();
    Index count = 0;
    while (count < columns_.cols() && squared_length(columns_.col(count)) > least) ++count;
    Eigenpairs<Scalar> pairs{columns_.leftCols(count), Vector<double>(count)};
    for (Index j = 0; j < count; ++j) {
      pairs.values(j) = squared_length(columns_.col(j));
      pairs.vectors.col(j) *= 1 / std::sqrt(pairs.values(j));
    }
    gram_schmidt(pairs.vectors, 0, count);
    columns_.leftCols(count).setZero();
    measure();
    return pairs;
  }

 private:
  /// What is left of a row below this share of its energy is rounding error.
  static constexpr double rounding = 1e-29;
  static constexpr double least_energy_kept = 1e-290;

  void measure() {
    least_energy_ = squared_length(columns_.col(0));
    for (Index j = 1; j < columns_.cols(); ++j) {
      least_energy_ = (std::min)(least_energy_, squared_length(columns_.col(j)));
    }
  }

  /// Adds the square of each real of adjacent columns to the energy of its row.
  void add_energies(const Scalar* first, Index count) {
    vectorised([=, size = energies_.size(), sums = energies_.data()] {
      double* __restrict to = sums;
      const auto* x = reinterpret_cast<const double*>(first);
      Index j = 0;
      for (; j + 4 <= count; j += 4, x += 4 * size) {
        for (Index i = 0; i < size; ++i) {
          to[i] += x[i] * x[i] + x[i + size] * x[i + size] + x[i + 2 * size] * x[i + 2 * size] +
                   x[i + 3 * size] * x[i + 3 * size];
        }
      }
      for (; j < count; ++j, x += size) {
        for (Index i = 0; i < size; ++i) to[i] += x[i] * x[i];
      }
    });
  }

  /// Gathers the row `pivot` of these columns of G and of X into the first, by a Householder
  /// reflection. Leaves the energies of the other columns, and returns that of X.
  double reflect(Eigen::Ref<Matrix<Scalar>> own, Eigen::Ref<Matrix<Scalar>> block, Index pivot) {
    auto mirror = mirror_.head(own.cols() + block.cols());
    mirror << own.row(pivot).adjoint(), block.row(pivot).adjoint();
    reals(mirror).normalize();
    const double lead = std::abs(mirror(0));
    mirror(0) += lead > 1e-100 ? mirror(0) / lead : Scalar(1);
    image_.setZero();
    gather<Scalar>(own, mirror.data(), image_.data());
    gather<Scalar>(block, mirror.data() + own.cols(), image_.data());
    reals(image_) /= 1 + lead;
    add_scaled(own.col(0), -Eigen::numext::conj(mirror(0)), image_);

    image_(pivot) = 0;
    own.row(pivot).tail(own.cols() - 1).setZero();
    block.row(pivot).setZero();
    energies_.setZero();
    deplete<Scalar>(block, mirror.data() + own.cols(), image_.data(), energies_.data());
    const double left = energies_.sum();
    deplete<Scalar>(own.rightCols(own.cols() - 1), mirror.data() + 1, image_.data(),
                    energies_.data());
    return left;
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
    if (archive.loading()) measure();
  }

  Matrix<Scalar> columns_;
  double least_energy_ = 0;

  Vector<Scalar> mirror_;
  Vector<Scalar> image_;
  /// Of the rows, with their real and imaginary parts apart.
  Vector<double> energies_;
  Vector<double> noise_;
};

}  // namespace bandit_pca::detail
