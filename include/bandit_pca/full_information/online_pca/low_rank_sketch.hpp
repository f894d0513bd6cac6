#pragma once

#include <algorithm>
#include <bandit_pca/full_information/online_pca/sample_block.hpp>
#include <bandit_pca/kernels/strip_product.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// A positive semidefinite matrix of low rank, U·diag(λ)·U*, that takes in a block X in two steps:
/// `analyse` finds the eigenvalues of the sum with XX*, and `keep` cuts the sum down to low rank.
///
/// Column i of U is orthonormal only to within rounding times λ₁/λᵢ.
template <AnyScalar Scalar>
class LowRankSketch {
 public:
  LowRankSketch(Index dimension, Index capacity, Index block_capacity)
      : directions_(dimension, 0), overlaps_(block_capacity, 0) {
    reserve(capacity);
  }

  void analyse(const SampleBlock<Scalar>& block) {
    inner_products<Scalar>(block.samples(), directions(),
                           overlaps_.topLeftCorner(block.size(), rank_));
    by_gram_ = rank_ + block.size() <= dimension();
    by_gram_ ? write_gram(block) : write_sum(block);
    solver_.solve();
    const auto found = solver_.values();
    noise_ = (std::max)(resolution * found(0), least_value);
    sum_rank_ = (found.array() > noise_).count();
    sum_values_.head(sum_rank_) = found.head(sum_rank_);
  }

  /// The nonzero eigenvalues of the sum that was analysed, in decreasing order.
  [[nodiscard]] auto sum_values() const { return sum_values_.head(sum_rank_); }
  /// Σ|u*x|² over the block that was analysed, for direction i.
  [[nodiscard]] double captured(const SampleBlock<Scalar>& block, Index i) const {
    return overlaps_.col(i).head(block.size()).squaredNorm();
  }

  /// Becomes the first `count` eigenpairs of the sum, each eigenvalue lowered by `cut`.
  void keep(const SampleBlock<Scalar>& block, Index count, double cut) {
    count = (std::min)(count, (sum_values().array() - cut > noise_).count());
    solver_.leading_vectors(mix_.topLeftCorner(solver_.values().size(), count));
    if (count > capacity()) reserve(count + count / 4);
    floor_ += cut;
    if (by_gram_) {
      mix_in(block, count);
    } else {
      directions_.leftCols(count) = mix_.topLeftCorner(dimension(), count);
    }
    rank_ = count;
    values_.head(count) = sum_values_.head(count).array() - cut;
  }

  [[nodiscard]] auto directions() const { return directions_.leftCols(rank_); }
  /// Positive and in decreasing order.
  [[nodiscard]] auto values() const { return values_.head(rank_); }
  /// What a state of format 1 says that the cuts have taken from each value. Otherwise empty.
  [[nodiscard]] const Vector<double>& first_format_cuts() const { return first_format_cuts_; }
  [[nodiscard]] Index rank() const { return rank_; }
  /// The sum of all cuts, which bounds what any direction has lost to them (b).
  [[nodiscard]] double floor() const { return floor_; }
  [[nodiscard]] Index dimension() const { return directions_.rows(); }
  /// The largest rank, and the largest rank of a sum, that need no allocation.
  [[nodiscard]] Index capacity() const { return values_.size(); }
  [[nodiscard]] Index sum_capacity() const { return sum_values_.size(); }

 private:
  /// Eigenvalues below this share of the largest are rounding error.
  static constexpr double resolution = 1e-14;
  static constexpr double least_value = 1e-280;

  void reserve(Index columns) {
    columns = (std::min)(columns, dimension());
    const Index size = (std::min)(columns + overlaps_.rows(), dimension());
    directions_.conservativeResize(Eigen::NoChange, columns);
    values_.conservativeResize(columns);
    sum_values_.conservativeResize(size);
    mix_.conservativeResize(size, size);
    overlaps_.resize(Eigen::NoChange, columns);
    product_.reserve(size);
    solver_.reserve(size);
  }

  /// The sum is ZZ* for Z = [U√λ, X], and Z*Z has the same nonzero eigenvalues.
  void write_gram(const SampleBlock<Scalar>& block) {
    auto gram = solver_.start(rank_ + block.size());
    for (Index i = 0; i < rank_; ++i) {
      gram(i, i) = values_(i);
      gram.col(i).tail(block.size()) = std::sqrt(values_(i)) * overlaps_.col(i).head(block.size());
    }
    gram.bottomRightCorner(block.size(), block.size()) = block.gram();
  }

  /// In few dimensions the sum itself is the smaller matrix.
  void write_sum(const SampleBlock<Scalar>& block) {
    auto sum = solver_.start(dimension());
    for (Index i = 0; i < rank_; ++i) add_outer(values_(i), directions().col(i), sum);
    for (Index i = 0; i < block.size(); ++i) add_outer(1, block.samples().col(i), sum);
  }

  /// An eigenvector v of Z*Z gives the direction Zv/‖Zv‖.
  void mix_in(const SampleBlock<Scalar>& block, Index count) {
    auto mix = mix_.topLeftCorner(rank_ + block.size(), count);
    for (Index j = 0; j < count; ++j) mix.col(j) *= 1 / std::sqrt(sum_values_(j));
    for (Index i = 0; i < rank_; ++i) mix.row(i) *= std::sqrt(values_(i));
    const Index d = dimension();
    const auto output = [first = directions_.data(), d](Index j) { return first + j * d; };
    const auto input = [=, samples = block.samples().data(), rank = rank_](Index i) {
      return i < rank ? output(i) : samples + (i - rank) * d;
    };
    const auto weights = [first = mix.data(), stride = mix.outerStride()](Index j) {
      return first + j * stride;
    };
    product_.multiply_tall(d, mix.rows(), count, input, weights, output);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive.columns(directions_, rank_);
    archive.require(rank_ <= dimension() && magnitude(directions()) <= 1e6);
    archive(floor_);
    archive.require(floor_ >= 0 && floor_ <= 1e250);
    if (rank_ > capacity()) reserve(rank_);
    const bool has_cuts = archive.loading() && archive.version() == 1;
    if (has_cuts) first_format_cuts_.resize(rank_);
    for (Index i = 0; i < rank_; ++i) {
      archive(values_(i));
      if (has_cuts) {
        archive(first_format_cuts_(i));
        archive.require(first_format_cuts_(i) >= 0 && first_format_cuts_(i) <= floor_);
      }
      archive.require(values_(i) > least_value && values_(i) <= (i > 0 ? values_(i - 1) : 1e250));
    }
  }

  Matrix<Scalar> directions_;
  Vector<double> values_;
  Vector<double> first_format_cuts_;
  double floor_ = 0;
  Index rank_ = 0;

  HermitianSolver<Scalar> solver_;
  Matrix<Scalar> overlaps_;
  Matrix<Scalar> mix_;
  StripProduct<Scalar> product_;
  Vector<double> sum_values_;
  Index sum_rank_ = 0;
  double noise_ = 0;
  bool by_gram_ = true;
};

}  // namespace bandit_pca::detail
