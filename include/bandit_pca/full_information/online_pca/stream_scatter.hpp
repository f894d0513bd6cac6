#pragma once

#include <algorithm>
#include <bandit_pca/full_information/online_pca/factor_truncation.hpp>
#include <bandit_pca/full_information/online_pca/pivot_columns.hpp>
#include <bandit_pca/spectral/leading_eigenpairs.hpp>
#include <functional>
#include <optional>

namespace bandit_pca::detail {

/// The scatter matrix Σxx* of a stream, as GG* + S + FF*, from which `OnlinePca` takes its answer.
///
/// Samples wait as columns of F. A full block is added to the d×d matrix S, if there is one, and
/// then nothing is lost. Otherwise F is truncated. G takes whatever would drown the rest in
/// rounding.
template <AnyScalar Scalar>
class StreamScatter {
 public:
  /// The largest d at which S is kept. It takes 32 MB there, and less time than a full sketch.
  static constexpr Index max_exact_dimension = 2048;

  /// A `max_rank` bounds the memory, so S is then kept only if it is no larger than F may be.
  static bool is_exact(Index dimension, std::optional<Index> max_rank) {
    return dimension <= max_exact_dimension && dimension <= 2 * max_rank.value_or(dimension);
  }

  StreamScatter(Index dimension, Index rank, std::optional<Index> max_rank)
      : exact_(is_exact(dimension, max_rank)),
        pivots_(dimension, rank, exact_block),
        truncation_(dimension, rank, max_rank.value_or((std::max<Index>)(256, 4 * rank))),
        factor_(dimension, 0) {
    if (exact_) lower_.setZero(dimension, dimension);
    make_room();
  }

  void add(const Vector<Scalar>& x) {
    factor_.col(size_++) = x;
    if (size_ < full_size()) return;
    auto block = factor_.middleCols(kept_, size_ - kept_);
    trace_ += shield(pivots_, block);
    if (exact_) {
      adjoint_ = factor_.adjoint();
      product_.add_outer(factor_, adjoint_, lower_);
    } else {
      kept_ = truncation_.truncate(factor_.leftCols(size_));
    }
    size_ = kept_;
    make_room();
  }

  /// Starts from FF*, for an F with orthogonal columns of decreasing length.
  void start_from(const Matrix<Scalar>& factor) {
    const Index leading = (std::min)(factor.cols(), rank());
    pivots_.columns().leftCols(leading) = factor.leftCols(leading);
    for (Index j = leading; j < factor.cols(); ++j) add(factor.col(j));
  }

  /// The k leading eigenpairs, counting every sample.
  [[nodiscard]] Eigenpairs<Scalar> components() const {
    PivotColumns<Scalar> pivots = pivots_;
    Matrix<Scalar> waiting = factor_.middleCols(kept_, size_ - kept_);
    const double trace = trace_ + shield(pivots, waiting);
    Eigenpairs<Scalar> result = dominant(pivots, trace);
    const Index known = result.values.size();
    if (const Index missing = rank() - known; missing > 0) {
      const auto others = pivots.columns().rightCols(missing);
      const Matrix<Scalar> whole = lower_.template selfadjointView<Eigen::Lower>();
      const auto times = [&](const Matrix<Scalar>& columns) {
        Matrix<Scalar> image = Matrix<Scalar>::Zero(columns.rows(), columns.cols());
        if (exact_) inner_products<Scalar>(whole, columns, image);
        add_product(others, columns, image);
        add_product(factor_.leftCols(kept_), columns, image);
        add_product(waiting, columns, image);
        return image;
      };
      const auto rest = leading_eigenpairs<Scalar>(times, trace + squared_length(others),
                                                   result.vectors, missing);
      result.vectors.conservativeResize(Eigen::NoChange, rank());
      result.values.conservativeResize(rank());
      result.vectors.rightCols(missing) = rest.vectors;
      result.values.tail(missing) = rest.values;
      // Even 10⁻¹⁶ of a dominant direction in another may be most of that one's variance.
      for (int pass = 0; known > 0 && pass < 2; ++pass) gram_schmidt(result.vectors, known, rank());
    }
    for (Index j = known; j < rank(); ++j) {
      result.values(j) += truncation_.dropped_along(result.vectors.col(j));
    }
    // Only the error of those estimates can have upset the order.
    std::sort(result.values.data(), result.values.data() + rank(), std::greater());
    fix_phases(result.vectors);
    return result;
  }

  /// The directions that F holds between blocks; 0 where S is kept.
  [[nodiscard]] Index sketch_rank() const { return kept_; }

 private:
  /// Longer blocks pass over S less often, and shorter ones stay in the nearest cache.
  static constexpr Index exact_block = 128 / real_parts<Scalar>;
  static constexpr Index least_sketch_block = 32;
  /// The ratio of variances that is left to sums of outer products. They then keep ten digits.
  static constexpr double safe_range = 1e6;

  [[nodiscard]] Index rank() const { return pivots_.columns().cols(); }

  /// A block as long as the sketch is wide costs least for each sample.
  [[nodiscard]] Index full_size() const {
    return exact_ ? exact_block : kept_ + (std::max)(kept_, least_sketch_block);
  }

  void make_room() {
    if (factor_.cols() >= full_size()) return;
    if (exact_) {
      factor_.conservativeResize(Eigen::NoChange, exact_block);
      adjoint_.resize(exact_block, factor_.rows());
      product_.reserve(exact_block);
    } else {
      const Index most =
          (std::min)((std::max)(kept_ + kept_ / 4, 2 * rank() + 4), truncation_.max_rank());
      factor_.conservativeResize(Eigen::NoChange, most + (std::max)(most, least_sketch_block));
      truncation_.reserve(factor_.cols());
    }
  }

  /// Moves to G what of a block is too large for S and F, and returns the Σ‖x‖² that is left.
  template <Expression Block>
  double shield(PivotColumns<Scalar>& pivots, Block& block) const {
    const double energy = squared_length(block);
    if (energy == 0 || trace_ + energy <= safe_range * pivots.least_energy()) return energy;
    pivots.take_largest(block);
    return squared_length(block);
  }

  /// The eigenpairs of GG* that a rest with this trace cannot move. Their columns come first in G.
  static Eigenpairs<Scalar> dominant(PivotColumns<Scalar>& pivots, double trace) {
    const Matrix<Scalar>& columns = pivots.columns();
    const double least = (std::max)(safe_range * trace, 1e-280);
    if (squared_length(columns) > least) pivots.orthogonalise();
    Index count = 0;
    while (count < columns.cols() && squared_length(columns.col(count)) > least) ++count;
    Eigenpairs<Scalar> pairs{columns.leftCols(count), Vector<double>(count)};
    for (Index j = 0; j < count; ++j) {
      pairs.values(j) = squared_length(columns.col(j));
      pairs.vectors.col(j) *= 1 / std::sqrt(pairs.values(j));
    }
    gram_schmidt(pairs.vectors, 0, count);
    return pairs;
  }

  /// image ← image + FF*·columns.
  static void add_product(const Eigen::Ref<const Matrix<Scalar>>& factor,
                          const Matrix<Scalar>& columns, Matrix<Scalar>& image) {
    if (factor.cols() > 0) image.noalias() += factor * inner_products<Scalar>(factor, columns);
  }

  /// G seldom changes, so signs that agree with it do not flip from one call to the next.
  void fix_phases(Matrix<Scalar>& vectors) const {
    for (Index j = 0; j < rank(); ++j) {
      const Scalar overlap = vectors.col(j).dot(pivots_.columns().col(j));
      if (std::abs(overlap) > 1e-150) vectors.col(j) *= overlap / std::abs(overlap);
    }
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(pivots_, truncation_, trace_, kept_);
    archive.columns(factor_, size_);
    archive.require(kept_ >= 0 && kept_ <= (std::min)(size_, factor_.rows()));
    archive.require(kept_ <= (exact_ ? 0 : truncation_.max_rank()));
    archive.require(size_ < full_size() && trace_ >= 0 && trace_ <= 1e280);
    for (Index j = 0; j < lower_.cols(); ++j) archive.range(&lower_(j, j), lower_.rows() - j);
    if (!archive.loading()) return;
    // The trace bounds S and F, which keeps all that is computed from them finite.
    archive.require(magnitude(lower_) <= 2 * trace_ + 1e-280);
    archive.require(magnitude(factor_.leftCols(kept_)) <= 2 * std::sqrt(trace_) + 1e-140);
    archive.require(magnitude(factor_.leftCols(size_)) <= 1e135);
    make_room();
  }

  bool exact_;
  PivotColumns<Scalar> pivots_;
  FactorTruncation<Scalar> truncation_;
  /// F: `kept_` columns from truncation, and then those that wait, up to `size_`.
  Matrix<Scalar> factor_;
  Index kept_ = 0;
  Index size_ = 0;
  /// The lower triangle of S.
  Matrix<Scalar> lower_;
  /// Of all that has entered S and the kept columns.
  double trace_ = 0;

  Matrix<Scalar> adjoint_;
  StripProduct<Scalar> product_;
};

}  // namespace bandit_pca::detail
