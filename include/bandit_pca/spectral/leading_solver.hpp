#pragma once

#include <Eigen/Householder>
#include <algorithm>
#include <bandit_pca/spectral/add_scaled.hpp>
#include <bandit_pca/spectral/tall_products.hpp>
#include <bandit_pca/spectral/tridiagonal_solver.hpp>
#include <numeric>

namespace bandit_pca::detail {

/// All eigenvalues and the leading eigenvectors of a small positive semidefinite matrix, to within
/// rounding of its norm. Unlike Eigen's solver it allocates nothing, at any size up to the one
/// reserved, and forms only the vectors that are asked for.
///
/// Columns are padded with zeros to whole registers, as at these sizes the ends of loops would
/// otherwise take most of the time.
template <AnyScalar Scalar>
requires std::same_as<Scalar, DoubleOf<Scalar>>
class LeadingSolver {
 public:
  void reserve(Index size) {
    const Index rows = round_up(size, TridiagonalSolver::batch);
    tridiagonal_.reserve(size);
    matrix_.setZero(rows, size);
    real_rows_.setZero(rows, size);
    rows_.setZero(rows, size);
    factors_.setZero(size);
    image_.setZero(rows);
    diagonal_.setZero(size);
    coupling_.setZero(size);
    values_.setZero(size);
    order_.setZero(size);
  }

  /// A zero matrix, whose lower triangle the caller fills in before `solve`.
  auto start(Index size) {
    size_ = size;
    matrix_.leftCols(size).setZero();
    return matrix_.topLeftCorner(size, size);
  }

  void solve() {
    const double scale = (std::max)(matrix_.diagonal().head(size_).real().maxCoeff(), 1e-300);
    const double inverse_scale = 1 / scale;
    for (Index j = 0; j < size_; ++j) {
      for (Index i = j; i < size_; ++i)
        matrix_(j, i) = Eigen::numext::conj(matrix_(i, j) *= inverse_scale);
    }
    for (Index i = 0; i < size_; ++i) reflect(i);
    tridiagonal_.solve(size_, diagonal_, coupling_);
    std::iota(order_.data(), order_.data() + size_, Index{0});
    std::sort(order_.data(), order_.data() + size_, [this](Index a, Index b) {
      return diagonal_(a) > diagonal_(b) || (diagonal_(a) == diagonal_(b) && a < b);
    });
    for (Index j = 0; j < size_; ++j) values_(j) = scale * diagonal_(order_(j));
  }

  /// In decreasing order.
  [[nodiscard]] auto values() const { return values_.head(size_); }

  /// The eigenvectors of the first `vectors.cols()` values. They are built as conjugated rows, so
  /// that one register holds the same entry of several.
  void leading_vectors(Eigen::Ref<Matrix<Scalar>> vectors) {
    const Index count = vectors.cols();
    real_rows_.leftCols(size_).setZero();
    for (Index j = 0; j < count; ++j) real_rows_(j, order_(j)) = 1;
    tridiagonal_.rotate(real_rows_.topRows(round_up(count, TridiagonalSolver::batch)));
    const Index rows = round_up(count, slab);
    rows_.topLeftCorner(rows, size_) = real_rows_.topLeftCorner(rows, size_);
    for (Index i = size_ - 2; i >= 0; --i) {
      const Block rest = rows_.block(0, i + 1, rows, size_ - i - 1);
      multiply(rest, &matrix_(i + 1, i), factors_(i), image_.data());
      subtract_outer(rest, image_.data(), &matrix_(i + 1, i));
    }
    vectors = rows_.topLeftCorner(count, size_).adjoint();
  }

 private:
  using Block = Eigen::Block<Matrix<Scalar>>;
  using Slab = Eigen::Array<double, (std::max)(8, 2 * tall::lanes), 1>;
  /// The rows that are worked on together.
  static constexpr Index slab = Slab::SizeAtCompileTime / real_parts<Scalar>;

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
    const Block corner = matrix_.block(top, i + 1, round_up(size_, slab) - top, size);
    const Scalar factor = Eigen::numext::conj(factors_(i));
    multiply(corner, mirror.data(), factor, &image_(top));
    auto image = image_.segment(i + 1, size);
    add_scaled(image, -0.5 * factor * image.dot(mirror), mirror);
    subtract_outer(corner, &matrix_(top, i), image.data());
    subtract_outer(corner, &image_(top), mirror.data());
  }

  /// result ← factor·A·x.
  [[gnu::flatten]] static void multiply(const Block& a, const Scalar* x, Scalar factor,
                                        Scalar* result) {
    for (Index row = 0; row < a.rows(); row += slab) {
      Slab straight = Slab::Zero(), to_turn = straight;
      for (Index j = 0; j < a.cols(); ++j) {
        const auto entries =
            Slab::Map(reinterpret_cast<const double*>(a.data() + row + j * a.outerStride()));
        const Scalar weight = factor * x[j];
        straight += entries * std::real(weight);
        if constexpr (ComplexScalar<Scalar>) to_turn += entries * weight.imag();
      }
      auto* sums = reinterpret_cast<double*>(result + row);
      if constexpr (ComplexScalar<Scalar>) {
        tall::turn(to_turn.data(), to_turn.size(), sums);
        straight += Slab::Map(sums);
      }
      Slab::Map(sums) = straight;
    }
  }

  /// A ← A − xy*.
  [[gnu::flatten]] static void subtract_outer(Block a, const Scalar* x, const Scalar* y) {
    const Index columns = a.cols();
    const Index stride = a.outerStride();
    for (Index row = 0; row < a.rows(); row += slab) {
      const auto* from = reinterpret_cast<const double*>(x + row);
      const Slab straight = Slab::Map(from);
      Slab turned = Slab::Zero();
      if constexpr (ComplexScalar<Scalar>) tall::turn(from, turned.size(), turned.data());
      Scalar* top = a.data() + row;
      for (Index j = 0; j < columns; ++j) {
        auto entries = Slab::Map(reinterpret_cast<double*>(top + j * stride));
        if constexpr (ComplexScalar<Scalar>) {
          entries -= straight * y[j].real() - turned * y[j].imag();
        } else {
          entries -= straight * y[j];
        }
      }
    }
  }

  Index size_ = 0;
  TridiagonalSolver tridiagonal_;
  Matrix<Scalar> matrix_;
  Matrix<double> real_rows_;
  Matrix<Scalar> rows_;
  Vector<Scalar> factors_;
  Vector<Scalar> image_;
  Vector<double> diagonal_;
  Vector<double> coupling_;
  Vector<double> values_;
  Vector<Index> order_;
};

}  // namespace bandit_pca::detail
