#pragma once

#include <Eigen/Householder>
#include <algorithm>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/kernels/slab_kernels.hpp>
#include <bandit_pca/spectral/implicit_ql.hpp>

namespace bandit_pca::detail {

/// All eigenvalues and the leading eigenvectors of a Hermitian matrix, to within rounding of its
/// norm. Unlike Eigen's solver it allocates nothing, at any size up to the one reserved, and forms
/// only the vectors that are asked for. Columns are padded with zeros to whole slabs.
template <AnyScalar Scalar, TridiagonalSolver Tridiagonal = ImplicitQl>
requires std::same_as<Scalar, DoubleOf<Scalar>>
class HermitianSolver {
 public:
  void reserve(Index size) {
    // Columns that lie a high power of two apart would all fall in the same few sets of the cache.
    const Index rows =
        size > 32 ? round_up(size, 2 * widest_slab) + widest_slab : round_up(size, widest_slab);
    tridiagonal_.reserve(size);
    matrix_.resize(rows, size);
    real_rows_.resize(widest_batch * size);
    rows_.resize(widest_batch * size);
    factors_.resize(size);
    image_.setZero((std::max)(rows, widest_batch));
    diagonal_.resize(size);
    coupling_.resize(size);
    values_.resize(size);
    order_.resize(size);
  }

  /// A zero matrix, whose lower triangle the caller fills in before `solve`.
  auto start(Index size) {
    size_ = size;
    matrix_.leftCols(size).setZero();
    return matrix_.topLeftCorner(size, size);
  }

  void solve() {
    const auto columns = matrix_.leftCols(size_);
    const double scale = (std::max)(reals(columns).cwiseAbs().maxCoeff(), 1e-300);
    const double inverse_scale = 1 / scale;
    for (Index j = 0; j < size_; ++j) {
      for (Index i = j; i < size_; ++i)
        matrix_(j, i) = Eigen::numext::conj(matrix_(i, j) *= inverse_scale);
    }
    for (Index i = 0; i < size_; ++i) reflect(i);
    tridiagonal_.solve(size_, diagonal_, coupling_);
    sort_eigenvalues(diagonal_.head(size_), scale, order_, values_);
  }

  /// In decreasing order.
  [[nodiscard]] auto values() const { return values_.head(size_); }

  /// The eigenvectors of the first `vectors.cols()` values, built as conjugated rows.
  void leading_vectors(Eigen::Ref<Matrix<Scalar>> vectors) {
    constexpr int batch = 4 * lanes<double>;
    BatchOfRows<batch> real_rows(real_rows_.data(), batch, size_);
    auto rows = Matrix<Scalar>::Map(rows_.data(), batch, size_);
    for (Index first = 0; first < vectors.cols(); first += batch) {
      const Index count = (std::min<Index>)(batch, vectors.cols() - first);
      real_rows.setZero();
      tridiagonal_.write_rows({&order_(first), static_cast<std::size_t>(count)}, real_rows);
      rows = real_rows;
      for (Index i = size_ - 2; i >= 0; --i) {
        const auto trailing = rows.block(0, i + 1, round_up(count, slab), size_ - i - 1);
        slab_multiply<slab_size>(trailing, &matrix_(i + 1, i), factors_(i), image_.data());
        slab_subtract_outer<slab_size, 1>(trailing, {image_.data()}, {&matrix_(i + 1, i)});
      }
      vectors.middleCols(first, count) = rows.topRows(count).adjoint();
    }
  }

  /// All the steps above, for callers that may allocate: the `count` leading eigenvectors of the
  /// Hermitian matrix with this lower triangle.
  template <Expression Source>
  Matrix<Scalar> principal_axes(const Source& lower, Index count) {
    reserve(lower.rows());
    start(lower.rows()).template triangularView<Eigen::Lower>() = lower;
    solve();
    Matrix<Scalar> axes(size_, count);
    leading_vectors(axes);
    return axes;
  }

 private:
  static constexpr Index slab = slab_size / real_parts<Scalar>;
  static constexpr Index widest_slab = Index{2} * most_lanes<double> / real_parts<Scalar>;
  static constexpr Index widest_batch = Index{4} * most_lanes<double>;

  static Index round_up(Index size, Index unit) { return (size + unit - 1) / unit * unit; }

  /// Clears column i below the subdiagonal by H·A·H*, for H = I − factor·vv*, and leaves v there.
  void reflect(Index i) {
    const Index size = size_ - i - 1;
    auto mirror = matrix_.col(i).segment(i + 1, size);
    diagonal_(i) = std::real(matrix_(i, i));
    factors_(i) = coupling_(i) = 0;
    if (size == 0 || mirror.squaredNorm() < 1e-34) return;
    mirror.makeHouseholderInPlace(factors_(i), coupling_(i));
    mirror(0) = 1;

    // Rows above the corner are changed too, to fill a slab. Nothing reads them again.
    const Index top = (i + 1) / slab * slab;
    matrix_.col(i).segment(top, i + 1 - top).setZero();
    const auto corner = matrix_.block(top, i + 1, round_up(size_, slab) - top, size);
    const Scalar factor = Eigen::numext::conj(factors_(i));
    slab_multiply<slab_size>(corner, mirror.data(), factor, &image_(top));
    auto image = image_.segment(i + 1, size);
    add_scaled(image, -0.5 * factor * image.dot(mirror), mirror);
    slab_subtract_outer<slab_size, 2>(corner, {&matrix_(top, i), &image_(top)},
                                      {image.data(), mirror.data()});
  }

  Index size_ = 0;
  Tridiagonal tridiagonal_;
  Matrix<Scalar> matrix_;
  Vector<double> real_rows_;
  Vector<Scalar> rows_;
  Vector<Scalar> factors_;
  Vector<Scalar> image_;
  Vector<double> diagonal_;
  Vector<double> coupling_;
  Vector<double> values_;
  Vector<Index> order_;
};

}  // namespace bandit_pca::detail
