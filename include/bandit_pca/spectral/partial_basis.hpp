#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/spectral/rank_one_update.hpp>
#include <limits>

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

/// The eigenvectors of a Hermitian matrix, but for those of one repeated eigenvalue, which span
/// whatever the stored ones leave (Arora, Cotter and Srebro 2013). The caller keeps the values.
template <AnyScalar Scalar>
class PartialBasis {
 public:
  using Real = RealOf<Scalar>;

  /// Starts from the first `rank` axes, with room for `capacity` columns.
  PartialBasis(Index dimension, Index rank, Index capacity)
      : update_(dimension, capacity),
        vectors_(Matrix<Scalar>::Identity(dimension, capacity)),
        rank_(rank),
        direction_(Vector<Scalar>::Zero(dimension)),
        coordinates_(capacity),
        overlaps_(capacity) {}

  [[nodiscard]] Index dimension() const { return vectors_.rows(); }
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] auto vectors() const { return vectors_.leftCols(rank_); }
  auto vectors() { return vectors_.leftCols(rank_); }

  /// Takes the direction of x, whose norm is `length` > 0, as the one that the calls below refer
  /// to. Returns whether it needed a new column, which then comes last.
  bool locate(const Vector<DoubleOf<Scalar>>& x, double length) {
    if (rank_ == vectors_.cols() && rank_ < dimension()) reserve(rank_ + rank_ / 2 + 1);
    direction_ = (x / length).template cast<Scalar>();
    coordinates_.head(rank_).noalias() = vectors().adjoint() * direction_;
    return rank_ < dimension() && extend();
  }

  /// The located direction u, of unit length.
  [[nodiscard]] const Vector<Scalar>& direction() const { return direction_; }

  /// u*Au, for the matrix A with these eigenvalues.
  template <Expression Source>
  [[nodiscard]] double quadratic(const Source& values) const {
    return values.dot(coordinates_.head(rank_).cwiseAbs2().template cast<double>());
  }

  /// x*Ax for any x, if A also has the eigenvalue `rest` outside the span.
  template <Expression Source>
  [[nodiscard]] double quadratic(const Source& values, double rest,
                                 const Vector<DoubleOf<Scalar>>& x) const {
    double inside = 0;
    double outside = x.squaredNorm();
    for (Index j = 0; j < rank_; ++j) {
      const double square = std::norm(vectors_.col(j).template cast<DoubleOf<Scalar>>().dot(x));
      inside += values[j] * square;
      outside -= square;
    }
    return inside + (rank_ < dimension() ? rest * (std::max)(outside, 0.0) : 0);
  }

  /// That matrix A itself.
  [[nodiscard]] Matrix<Scalar> compose(const Vector<double>& values, double rest) const {
    require_dense_dimension(dimension());
    const Vector<Scalar> excess = (values.array() - rest).template cast<Scalar>();
    const Matrix<Scalar> scaled = vectors() * excess.asDiagonal();
    Matrix<Scalar> matrix = Matrix<Scalar>::Identity(dimension(), dimension()) * Real(rest);
    matrix.noalias() += scaled * vectors().adjoint();
    return matrix;
  }

  /// A ← A + ρuu*.
  void add(const Eigen::Ref<Vector<double>>& values, double rho) {
    update_.add_in_basis(values, vectors(), rho, coordinates_.head(rank_));
  }

  /// Gives column j to the repeated eigenvalue. The last column takes its place.
  void remove(Index j) { vectors_.col(j) = vectors_.col(--rank_); }

  /// Fills `frame`, from column `first` on, with a uniformly random orthonormal set outside the
  /// span.
  void complete(Matrix<Scalar>& frame, Index first, Random& random) const {
    // A draw fails if it is all but inside the span: once in thousands at the worst.
    constexpr int most_draws = 16;
    for (Index j = first; j < frame.cols(); ++j) {
      auto column = frame.col(j);
      for (int draw = 0; draw < most_draws; ++draw) {
        for (Scalar& entry : column) entry = random.normal<Scalar>();
        const Real drawn = column.norm();
        for (int pass = 0; pass < 2; ++pass) {
          for (Index i = 0; i < rank_; ++i) column -= vectors_.col(i).dot(column) * vectors_.col(i);
          for (Index i = first; i < j; ++i) column -= frame.col(i).dot(column) * frame.col(i);
        }
        if (column.norm() > rounding * drawn) break;
      }
      column.normalize();
    }
  }

 private:
  /// What is left of a unit vector in the span after its projection is taken away.
  static constexpr Real rounding = 16 * std::numeric_limits<Real>::epsilon();

  bool extend() {
    auto residual = vectors_.col(rank_);
    residual = direction_;
    residual.noalias() -= vectors() * coordinates_.head(rank_);
    // A projection that leaves most of the length leaves it orthogonal; otherwise twice is enough.
    if (residual.squaredNorm() < Real(0.5)) {
      overlaps_.head(rank_).noalias() = vectors().adjoint() * residual;
      residual.noalias() -= vectors() * overlaps_.head(rank_);
      coordinates_.head(rank_) += overlaps_.head(rank_);
    }
    const Real length = residual.norm();
    if (length <= rounding) return false;
    residual *= 1 / length;
    coordinates_[rank_++] = length;
    return true;
  }

  void reserve(Index wanted) {
    const Index capacity = (std::min)(wanted, dimension());
    update_.reserve(capacity);
    vectors_.conservativeResize(Eigen::NoChange, capacity);
    coordinates_.resize(capacity);
    overlaps_.resize(capacity);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive.columns(vectors_, rank_);
    if (!archive.loading()) return;
    archive.require(rank_ <= dimension() && looks_orthonormal(vectors_, rank_));
    reserve(vectors_.cols());
  }

  RankOneUpdate<Scalar> update_;
  Matrix<Scalar> vectors_;
  Index rank_;
  Vector<Scalar> direction_;
  Vector<Scalar> coordinates_;
  Vector<Scalar> overlaps_;
};

}  // namespace bandit_pca::detail
