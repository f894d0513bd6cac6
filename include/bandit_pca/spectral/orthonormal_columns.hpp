#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/spectral/rank_one_update.hpp>

namespace bandit_pca::detail {

/// Whether loaded columns are orthonormal, as far as one random combination of them shows: O(dn).
template <AnyScalar Scalar>
bool looks_orthonormal(const Matrix<Scalar>& matrix, Index count) {
  const auto columns = matrix.leftCols(count);
  for (Index j = 0; j < count; ++j) {
    if (std::abs(magnitude(columns.col(j)) - 1) > 0.01) return false;
  }
  Vector<Scalar> probe = Random().normal_matrix<Scalar>(count, 1);
  Vector<Scalar> image(matrix.rows());
  image.noalias() = columns * probe;
  probe.noalias() -= columns.adjoint() * image;
  return probe.norm() <= 0.01 * std::sqrt(count);
}

/// The first columns of I. Eigen's `Identity` tests each entry.
template <AnyScalar Scalar>
Matrix<Scalar> first_axes(Index rows, Index columns) {
  Matrix<Scalar> axes(rows, columns);
  reals(axes).setZero();
  axes.diagonal().setOnes();
  return axes;
}

/// Orthonormal columns U, with room for more, that grow to hold the directions they are shown.
template <AnyScalar Scalar>
class OrthonormalColumns {
 public:
  using Real = RealOf<Scalar>;

  /// The first `count` axes. There is always room for one, as Eigen's blocks need an address.
  OrthonormalColumns(Index rows, Index count)
      : vectors_(first_axes<Scalar>(rows, (std::max<Index>)(count, 1))), count_(count) {
    reserve(capacity());
  }

  [[nodiscard]] Index rows() const { return vectors_.rows(); }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index capacity() const { return vectors_.cols(); }
  [[nodiscard]] auto vectors() const { return vectors_.leftCols(count_); }
  auto vectors() { return vectors_.leftCols(count_); }

  /// Finds the `coordinates()` of a unit vector. If it reaches outside the span, and there are
  /// fewer than `most` columns, appends one and returns true.
  bool locate(const Vector<Scalar>& unit, Index most) {
    if (count_ < most && count_ == capacity()) reserve((std::min)(rows(), count_ + count_ / 2 + 8));
    if (count_ < most) return extend(unit);
    coordinates_.head(count_).noalias() = vectors().adjoint() * unit;
    return false;
  }

  [[nodiscard]] auto coordinates() const { return coordinates_.head(count_); }

  /// Σ valuesⱼ·|coordinatesⱼ|².
  [[nodiscard]] double weigh(const Eigen::Ref<const Vector<double>>& values) const {
    return values.dot(coordinates().cwiseAbs2().template cast<double>());
  }

  /// U*x in double precision, for any x.
  [[nodiscard]] Vector<DoubleOf<Scalar>> coordinates_of(const Vector<DoubleOf<Scalar>>& x) const {
    const auto columns = vectors_.topLeftCorner(x.size(), count_);
    if constexpr (std::same_as<Real, double>) {
      return columns.adjoint() * x;
    } else {
      // Only the length of x needs the range of a double: U itself has no more digits than these.
      const double length = (std::max)(magnitude(x), 1e-300);
      Vector<Scalar> unit(x.size());
      reals(unit) = (reals(x) * (1 / length)).template cast<Real>();
      return length * (columns.adjoint() * unit).template cast<DoubleOf<Scalar>>();
    }
  }

  /// The last column takes the place of column j.
  void remove(Index j) { vectors_.col(j) = vectors_.col(--count_); }
  void keep_first(Index count) { count_ = count; }

  /// Pads the columns with zeros.
  void lengthen(Index length) {
    const Index more = length - rows();
    vectors_.conservativeResize(length, Eigen::NoChange);
    vectors_.bottomRows(more).setZero();
  }

  /// Undoes the rounding in column j.
  void repair(Index j, Vector<Scalar>& scratch) {
    repair_column<Scalar>(vectors(), j, scratch, overlaps_);
  }

 private:
  bool extend(const Vector<Scalar>& unit) {
    auto residual = vectors_.col(count_);
    residual = unit;
    coordinates_.setZero();
    const double length = orthonormalise(residual, projection_error<Scalar>, [&] {
      subtract_projection(vectors(), residual, overlaps_);
      coordinates_.head(count_) += overlaps_.head(count_);
    });
    if (length == 0) return false;
    coordinates_[count_++] = static_cast<Real>(length);
    return true;
  }

  void reserve(Index columns) {
    vectors_.conservativeResize(Eigen::NoChange, columns);
    coordinates_.resize(columns);
    overlaps_.resize(columns);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive.columns(vectors_, count_);
    if (!archive.loading()) return;
    archive.require(count_ <= rows() && looks_orthonormal(vectors_, count_));
    reserve(capacity());
  }

  Matrix<Scalar> vectors_;
  Index count_;
  Vector<Scalar> coordinates_;
  Vector<Scalar> overlaps_;
};

}  // namespace bandit_pca::detail
