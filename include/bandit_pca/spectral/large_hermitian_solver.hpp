#pragma once

#include <Eigen/Householder>
#include <algorithm>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/kernels/wide_reflections.hpp>
#include <bandit_pca/spectral/implicit_ql.hpp>

namespace bandit_pca::detail {

/// Orthonormal columns and the eigenvalue of each, in decreasing order.
template <AnyScalar Scalar>
struct Eigenpairs {
  Matrix<Scalar> vectors;
  Vector<double> values;
};

/// As `HermitianSolver`, for hundreds of rows, where that one waits on memory. Each pass over the
/// lower triangle ends one reflection and begins the next.
template <AnyScalar Scalar>
requires std::same_as<Scalar, DoubleOf<Scalar>>
class LargeHermitianSolver {
 public:
  void reserve(Index size) {
    // An odd number of cache lines, so that columns do not fall in the same few sets.
    const Index rows = (padded(size) / block | 1) * block;
    tridiagonal_.reserve(size);
    matrix_.resize(rows, padded(size));
    pass_.resize(rows, Index{PassColumns::turned} * real_parts<Scalar>);
    rows_.resize((real_parts<Scalar> * size + 1) * 4 * most_lanes<double>);
    factors_.resize(size);
    for (Vector<double>* each : {&diagonal_, &coupling_, &values_}) each->resize(size);
    order_.resize(size);
  }

  /// A zero matrix, whose lower triangle the caller fills in before `solve`.
  auto start(Index size) {
    if (size > values_.size()) reserve(size);
    size_ = size;
    matrix_.leftCols(padded(size)).setZero();
    return matrix_.topLeftCorner(size, size);
  }

  void solve() {
    double scale = 1e-300;
    for (Index j = 0; j < size_; ++j) {
      const auto lower = matrix_.col(j).segment(j, size_ - j);
      scale = (std::max)(scale, reals(lower).cwiseAbs().maxCoeff());
    }
    for (Index j = 0; j < size_; ++j) {
      auto lower = matrix_.col(j).segment(j, size_ - j);
      reals(lower) *= 1 / scale;
      for (Index i = j / block * block; i < j; ++i) {
        matrix_(i, j) = Eigen::numext::conj(matrix_(j, i));
      }
    }
    pass_.setZero();
    for (Index i = 0; i < size_; ++i) reflect(i);
    tridiagonal_.solve(size_, diagonal_, coupling_);
    sort_eigenvalues(diagonal_.head(size_), scale, order_, values_);
  }

  /// In decreasing order.
  [[nodiscard]] auto values() const { return values_.head(size_); }

  /// The eigenvectors of the first `vectors.cols()` values, built as conjugated rows.
  void leading_vectors(Eigen::Ref<Matrix<Scalar>> vectors) {
    auto* const rows = cache_aligned<double>(rows_);
    with_widest_registers([&](auto bytes) { write_vectors(bytes, rows, vectors); });
  }

  /// All the steps above, for a positive semidefinite matrix with this lower triangle.
  Eigenpairs<Scalar> leading_pairs(const Matrix<Scalar>& lower, Index count) {
    start(lower.rows()) = lower;
    return leading_pairs(count);
  }

  /// The same, after `start`.
  Eigenpairs<Scalar> leading_pairs(Index count) {
    solve();
    Eigenpairs<Scalar> pairs{Matrix<Scalar>(size_, count), values().head(count).cwiseMax(0.0)};
    leading_vectors(pairs.vectors);
    return pairs;
  }

 private:
  static constexpr Index block = diagonal_block<Scalar>;

  static Index padded(Index size) { return (size + block - 1) / block * block; }

  /// Ends the last reflection. Then finds the H = I − factor·vv* for which H·A·H* has nothing in
  /// column i below the subdiagonal, leaves v there, and the w for which H·A·H* = A − vw* − wv*.
  void reflect(Index i) {
    const Index size = size_ - i - 1;
    const auto from_row = [&](Index column, Index row) {
      return pass_.col(column).segment(row, size_ - row);
    };
    auto lower = matrix_.col(i).segment(i, size + 1);
    const auto last_mirror = from_row(PassColumns::mirror, i);
    const auto last_update = from_row(PassColumns::update, i);
    add_scaled(lower, -Eigen::numext::conj(last_update(0)), last_mirror);
    add_scaled(lower, -Eigen::numext::conj(last_mirror(0)), last_update);
    diagonal_(i) = std::real(lower(0));
    factors_(i) = coupling_(i) = 0;
    if (size == 0) return;
    auto mirror = lower.tail(size);
    if (squared_length(mirror) >= 1e-34) mirror.makeHouseholderInPlace(factors_(i), coupling_(i));
    mirror(0) = 1;

    // Columns before i + 1 that a pass takes in have no weights, and so do not change.
    pass_.row(i).setZero();
    from_row(PassColumns::next_mirror, i + 1) = mirror;
    pass(i + 1);
    auto update = from_row(PassColumns::update, i + 1);
    const Scalar factor = Eigen::numext::conj(factors_(i));
    update = factor * from_row(PassColumns::image, i + 1);
    add_scaled(update, -0.5 * factor * update.dot(mirror), mirror);
    from_row(PassColumns::mirror, i + 1) = mirror;
  }

  void pass(Index first) {
    constexpr Index together = 4 / real_parts<Scalar>;
    const auto turn = [this](Index from, Index to) {
      times_i(reinterpret_cast<double*>(&pass_(0, from)), 2 * pass_.rows(),
              reinterpret_cast<double*>(&pass_(0, to)));
    };
    pass_.col(PassColumns::image).setZero();
    if constexpr (ComplexScalar<Scalar>) {
      for (Index n = 0; n < PassColumns::turned; ++n) turn(n, PassColumns::turned + n);
    }
    with_widest_registers([&](auto bytes) {
      for (Index j = first / together * together; j < size_; j += together) {
        reflect_columns(bytes, matrix_, padded(size_), j, pass_);
      }
    });
    if constexpr (ComplexScalar<Scalar>) {
      add_scaled(pass_.col(PassColumns::image), Scalar(0, 1), pass_.col(pass_.cols() - 1));
    }
  }

  template <int Bytes>
  [[gnu::always_inline]] void write_vectors(RegisterSize<Bytes> bytes, double* rows,
                                            Eigen::Ref<Matrix<Scalar>>& vectors) const {
    constexpr Index batch = Index{4} * Bytes / sizeof(double);
    const Index plane = batch * size_;
    for (Index first = 0; first < vectors.cols(); first += batch) {
      const Index count = (std::min)(batch, vectors.cols() - first);
      std::fill_n(rows, real_parts<Scalar> * plane, 0.0);
      tridiagonal_.write_rows(bytes, {&order_(first), static_cast<std::size_t>(count)}, rows);
      reflect_rows(bytes, rows, size_, matrix_, factors_.data());
      for (Index n = 0; n < count; ++n) {
        Scalar* const to = &vectors(0, first + n);
        for (Index i = 0; i < size_; ++i) {
          to[i] = rows[i * batch + n];
          if constexpr (ComplexScalar<Scalar>) to[i].imag(-rows[plane + i * batch + n]);
        }
      }
    }
  }

  Index size_ = 0;
  ImplicitQl tridiagonal_;
  Matrix<Scalar> matrix_;
  Matrix<Scalar> pass_;
  Vector<double> rows_;
  Vector<Scalar> factors_;
  Vector<double> diagonal_;
  Vector<double> coupling_;
  Vector<double> values_;
  Vector<Index> order_;
};

}  // namespace bandit_pca::detail
