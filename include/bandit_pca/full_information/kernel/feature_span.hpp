#pragma once

#include <Eigen/Jacobi>
#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// An orthonormal basis Q of the span of n kept samples' features, from inner products alone.
///
/// With Φ the features scaled to unit length, it keeps the Cholesky factor of Φ*Φ = LL*, so that
/// Φ = QL*. A sample joins by a new row and leaves by plane rotations, both in O(n²), and neither
/// lets rounding compound. Vectors of coordinates have `room()` entries, zero from n on.
template <AnyScalar Wide>
class FeatureSpan {
 public:
  explicit FeatureSpan(Index dimension) : samples_(dimension, 0) {}

  [[nodiscard]] Index dimension() const { return samples_.rows(); }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index room() const { return factor_.rows(); }
  [[nodiscard]] auto samples() const { return samples_.leftCols(count_); }
  /// ‖φ‖ of each sample.
  [[nodiscard]] auto lengths() const { return lengths_.head(count_); }

  void make_room(Index room) {
    samples_.conservativeResize(Eigen::NoChange, room);
    lengths_.conservativeResize(room);
    factor_.conservativeResizeLike(Matrix<Wide>::Zero(room, room));
  }

  /// v ← L⁻¹v: from the inner products Φ*φ to the coordinates Q*φ. Entries before `first` are 0.
  void to_coordinates(Vector<Wide>& v, Index first = 0) const {
    auto rest = v.segment(first, count_ - first);
    corner(first).template triangularView<Eigen::Lower>().solveInPlace(rest);
  }

  /// v ← L⁻*v: from the coordinates z to the a with Φa = Qz.
  void to_coefficients(Vector<Wide>& v) const {
    auto head = v.segment(0, count_);
    corner(0).adjoint().template triangularView<Eigen::Upper>().solveInPlace(head);
  }

  /// The coordinates of the unit vector that only sample i adds to the span.
  void own_direction(Index i, Vector<Wide>& out) const {
    out.setZero();
    out[i] = 1;
    to_coordinates(out, i);
    out *= 1 / require_finite("the inverse of the Gram matrix", magnitude(out));
  }

  /// `coordinates` are those of φ(x)/`length` in the larger span, so entry n is not 0.
  void append(const Vector<Wide>& x, double length, const Vector<Wide>& coordinates) {
    samples_.col(count_) = x;
    lengths_[count_] = length;
    factor_.row(count_++) = coordinates.adjoint();
  }

  /// Turns Q until its last vector is sample i's own direction, and drops both. Each step is
  /// Q ← QJ on columns j and j + 1, and is shown to `turn(j, J)`.
  template <std::invocable<Index, const Eigen::JacobiRotation<Wide>&> Turn>
  void remove(Index i, Turn turn) {
    --count_;
    const auto close_gap = [&](auto* first, Index stride) {
      std::copy(first + (i + 1) * stride, first + (count_ + 1) * stride, first + i * stride);
    };
    close_gap(samples_.data(), dimension());
    close_gap(lengths_.data(), 1);
    for (Index j = 0; j <= count_; ++j) close_gap(&factor_(0, j), 1);
    for (Index j = i; j < count_; ++j) {
      Eigen::JacobiRotation<Wide> rotation;
      rotation.makeGivens(Eigen::numext::conj(factor_(j, j)),
                          Eigen::numext::conj(factor_(j, j + 1)));
      factor_.middleRows(j, count_ - j).applyOnTheRight(j, j + 1, rotation);
      turn(j, rotation);
    }
  }

  /// `room_for(n)` is the room that n samples have.
  template <std::invocable<Index> Room>
  void fields(Archive& archive, Index most, Room room_for) {
    archive.columns(samples_, count_);
    // The factor must be there before it is given room.
    archive.require(count_ <= most && archive.could_hold(std::int64_t{count_} * count_));
    if (archive.loading()) make_room(room_for(count_));
    for (Index j = 0; j < count_; ++j) {
      archive(lengths_[j]);
      archive.range(&factor_(j, j), count_ - j);
      for (Index i = j; archive.loading() && i < count_; ++i) {
        archive.require(std::norm(factor_(i, j)) < 2);
      }
      archive.require(lengths_[j] > 1e-150 && lengths_[j] < 1e150);
      archive.require(std::norm(factor_(j, j)) > 1e-30);
    }
  }

 private:
  [[nodiscard]] auto corner(Index first) const {
    return factor_.block(first, first, count_ - first, count_ - first);
  }

  Matrix<Wide> samples_;
  Vector<double> lengths_;
  /// L. What lies above its diagonal is never read.
  Matrix<Wide> factor_;
  Index count_ = 0;
};

}  // namespace bandit_pca::detail
