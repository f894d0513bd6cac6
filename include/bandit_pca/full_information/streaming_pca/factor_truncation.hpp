#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/full_information/streaming_pca/scatter_parts.hpp>
#include <bandit_pca/kernels/wide_passes.hpp>
#include <bandit_pca/spectral/nystrom.hpp>

namespace bandit_pca::detail {

/// Cuts FF* down to as few eigenpairs as its k leading ones allow.
///
/// A cut takes from no direction more than the largest eigenvalue dropped. While the sum b of those
/// stays below 2% of the kth eigenvalue, each of the first k is within 2% of the uncut one.
/// What `max_rank` forces out beyond that is remembered as a few random combinations.
template <AnyScalar Scalar>
class FactorTruncation {
 public:
  using Narrow = typename PanelProduct<Scalar>::Narrow;

  FactorTruncation(Index dimension, Index rank, Index max_rank)
      : rank_(rank), max_rank_(max_rank), dropped_(dimension, 0) {}

  [[nodiscard]] Index max_rank() const { return max_rank_; }
  /// b.
  [[nodiscard]] double error() const { return error_; }

  /// Makes room for an F of at least so many columns. Returns how many it must have room for.
  Index reserve(Index columns) {
    if (columns > max_rank_) columns = (std::max)(columns, max_rank_ + probes());
    solver_.reserve(columns);
    mix_.resize(columns, columns);
    overlaps_.resize(columns, probes());
    product_.reserve_columns(columns);
    return columns;
  }

  /// F is the first `size` columns, of which `kept` are from the last cut and so orthogonal. Writes
  /// the new F over them, and returns its width.
  ///
  /// Given a `narrow`, `float` resolves what is new. It is used if the answer `is_narrow`, or once
  /// the cuts have passed their allowance, and so are far larger than its rounding.
  Index truncate(Matrix<Scalar>& factor, Index kept, Index size, Narrow narrow, bool is_narrow) {
    if (!is_narrow && error_ <= allowed_error * squared_length(factor.col(rank_ - 1))) narrow = 0;
    const auto columns = factor.leftCols(size);
    auto gram = solver_.start(size);
    product_.add_gram(columns, gram, kept, narrow);
    gram.topRows(kept).setZero();
    for (Index j = 0; j < kept; ++j) gram(j, j) = wide_squared_length(&factor(0, j), factor.rows());
    solver_.solve();
    const Index count = choose_rank(solver_.values(), allowed_error);
    const double cut = cut_at(solver_.values(), count);
    solver_.leading_vectors(mix_.topLeftCorner(size, count));
    const Index extra = count == max_rank_ && cut > 0 ? mix_dropped(size, count) : 0;
    product_.multiply(columns, mix_.topLeftCorner(size, count + extra),
                      factor.leftCols(count + extra), narrow);
    dropped_.leftCols(extra) += factor.middleCols(count, extra);
    error_ += cut;
    return count;
  }

  /// The new F for the sum with a sparse block. The eigenpairs come from a few products with that
  /// sum, so here b is an estimate.
  Matrix<Scalar> truncate(const Eigen::Ref<const Matrix<Scalar>>& factor, Index kept,
                          const SparseBlock<Scalar>& block) {
    const Matrix<Scalar> none;
    const ScatterParts<Scalar> sum{none, factor, block};
    const auto times = [&](const Matrix<Scalar>& columns) { return sum.times(columns); };
    // The last pairs of an iteration are poor, so it takes more than are kept.
    const auto width_for = [&](Index count) {
      return (std::min)(factor.rows(), count + (std::max<Index>)(count / 4, 16));
    };
    Eigenpairs<Scalar> pairs{factor.leftCols(kept), {}};
    Index most = (std::min)((std::max)(kept + kept / 8, 4 * rank_ + 24), max_rank_);
    for (;; most = (std::min)(2 * most, max_rank_)) {
      pairs = nystrom_pairs<Scalar>(times, widened(pairs.vectors, width_for(most)), sparse_steps);
      const Index count = choose_rank(pairs.values, allowed_sparse_error);
      if (count > most) continue;
      error_ += cut_at(pairs.values, count);
      for (Index j = 0; j < count; ++j) pairs.vectors.col(j) *= std::sqrt(pairs.values(j));
      return pairs.vectors.leftCols(count);
    }
  }

  /// Estimates, never above b, of what cuts at `max_rank` have taken along unit vectors.
  [[nodiscard]] Vector<double> dropped_along(const Matrix<Scalar>& directions) const {
    const Matrix<Scalar> overlaps = inner_products<Scalar>(dropped_, directions);
    Vector<double> scatter(directions.cols());
    for (Index j = 0; j < scatter.size(); ++j) {
      scatter(j) = (std::min)(squared_length(overlaps.col(j)) / probes(), error_);
    }
    return scatter;
  }

  void merge(const FactorTruncation& other) {
    error_ += other.error_;
    if (dropped_.cols() < other.dropped_.cols()) dropped_.setZero(dropped_.rows(), probes());
    // Both drew the same numbers. Random signs keep their combinations from adding up in step.
    for (Index j = 0; j < other.dropped_.cols(); ++j) {
      add_scaled(dropped_.col(j), random_.index(2) == 0 ? 1.0 : -1.0, other.dropped_.col(j));
    }
  }

  /// Of the scatter.
  void scale(double factor) {
    error_ *= factor;
    reals(dropped_) *= std::sqrt(factor);
  }

 private:
  using Values = Eigen::Ref<const Vector<double>>;

  static constexpr double allowed_error = 0.02;
  /// A sparse block is hundreds of times longer, and so what it drops is all but orthogonal to the
  /// answer. Less keeps more directions, at a cost in proportion.
  static constexpr double allowed_sparse_error = 0.2;
  /// More products with a sparse block find its weaker directions better.
  static constexpr int sparse_steps = 3;
  /// Eigenvalues below this share of the largest are rounding error.
  static constexpr double resolution = 1e-14;

  /// With s of them, `dropped_along` has a relative standard error of √(2/s).
  [[nodiscard]] Index probes() const { return std::clamp<Index>(max_rank_ / 4, 8, 64); }

  /// Extends the kept eigenvectors V in `mix_`, so that the product also gives F(I − VV*)Ω, for a
  /// normal Ω. Returns the number of these combinations.
  Index mix_dropped(Index size, Index count) {
    if (dropped_.cols() == 0) dropped_.setZero(dropped_.rows(), probes());
    const auto kept = mix_.topLeftCorner(size, count);
    auto weights = mix_.block(0, count, size, probes());
    for (Index j = 0; j < probes(); ++j) {
      for (Scalar& weight : weights.col(j)) weight = random_.normal<Scalar>();
    }
    inner_products<Scalar>(kept, weights, overlaps_.topRows(count));
    product_.multiply(kept, overlaps_.topRows(count), overlaps_.topRows(size));
    weights -= overlaps_.topRows(size);
    return probes();
  }

  /// These directions as unit columns, and then random ones.
  Matrix<Scalar> widened(const Matrix<Scalar>& directions, Index width) {
    Matrix<Scalar> start(directions.rows(), width);
    for (Index j = 0; j < width; ++j) {
      auto column = start.col(j);
      if (j < directions.cols() && magnitude(directions.col(j)) > 1e-140) {
        column = directions.col(j);
      } else {
        for (double& entry : reals(column)) entry = random_.uniform() - 0.5;
      }
      reals(column) /= magnitude(column);
    }
    return start;
  }

  /// The largest eigenvalue that keeping so many drops, if it is more than rounding error.
  static double cut_at(const Values& values, Index count) {
    const double noise = (std::max)(resolution * values(0), 1e-280);
    return count < values.size() && values(count) > noise ? values(count) : 0;
  }

  [[nodiscard]] Index choose_rank(const Values& values, double allowed) const {
    const auto is_needed = [&](Index j) {
      return j < 2 * rank_ + 4 || error_ + values(j) > allowed * values(rank_ - 1);
    };
    const Index most = (std::min)(max_rank_, dropped_.rows());
    Index count = 0;
    while (count < most && cut_at(values, count) > 0 && is_needed(count)) ++count;
    return count;
  }

  friend class Archive;
  void fields(Archive& archive) {
    Index count = dropped_.cols();
    archive(error_, random_);
    archive.columns(dropped_, count);
    archive.require(error_ >= 0 && error_ <= 1e280);
    archive.require((count == 0 || count == probes()) && magnitude(dropped_) <= 1e135);
  }

  Index rank_;
  Index max_rank_;
  double error_ = 0;
  Matrix<Scalar> dropped_;
  Random random_;

  LargeHermitianSolver<Scalar> solver_;
  Matrix<Scalar> mix_;
  Matrix<Scalar> overlaps_;
  PanelProduct<Scalar> product_;
};

}  // namespace bandit_pca::detail
