#pragma once

#include <algorithm>
#include <bandit_pca/full_information/streaming_pca/factor_truncation.hpp>
#include <bandit_pca/full_information/streaming_pca/pivot_columns.hpp>
#include <bandit_pca/full_information/streaming_pca/scatter_parts.hpp>
#include <functional>
#include <optional>

namespace bandit_pca::detail {

struct ScatterShape {
  /// The largest d at which the matrix is kept. It takes 32 MB there, and less time than a full
  /// sketch.
  static constexpr Index max_exact_dimension = 2048;

  Index dimension = 1;
  Index rank = 1;
  std::optional<Index> max_rank = std::nullopt;
  /// Whether the answer is wanted only in `float`.
  bool narrow = false;

  /// A `max_rank` bounds the memory, so the matrix is then kept only if a sketch may be as large.
  [[nodiscard]] bool is_exact() const {
    return dimension <= max_exact_dimension && dimension <= 2 * max_rank.value_or(dimension);
  }
  [[nodiscard]] Index rank_limit() const {
    return max_rank.value_or((std::max<Index>)(256, 4 * rank));
  }
};

/// The scatter matrix Σxx* of a stream, as GG* + S + FF*.
///
/// Columns wait in F. A full block is added to the d×d matrix S, if there is one, and then nothing
/// is lost. Otherwise F is truncated. G takes whatever would drown the rest in rounding.
template <AnyScalar Scalar>
class StreamScatter {
 public:
  /// The most columns of one `append`. Longer groups share the work on their mean, and shorter ones
  /// stay in the nearest cache.
  static constexpr Index longest_group = 32;

  explicit StreamScatter(const ScatterShape& shape)
      : exact_(shape.is_exact()),
        narrow_(shape.narrow),
        pivots_(shape.dimension, shape.rank, exact_block + longest_group),
        truncation_(shape.dimension, shape.rank, shape.rank_limit()),
        factor_(shape.dimension, 0) {
    if (exact_) lower_.setZero(dimension(), dimension());
    make_room();
  }

  /// New columns, for the caller to fill in before `absorb_if_full`.
  auto append(Index count) {
    return factor_.middleCols(std::exchange(size_, size_ + count), count);
  }

  void absorb_if_full() {
    if (size_ < full_size()) return;
    const Narrow narrow = admit_waiting();
    if (exact_) {
      product_.add_outer(waiting(), lower_, narrow_ ? narrow : 0);
    } else {
      kept_ = truncation_.truncate(factor_, kept_, size_, narrow, narrow_);
    }
    size_ = kept_;
    make_room();
  }

  void add(const Eigen::Ref<const Matrix<Scalar>>& columns) {
    for (Index j = 0; j < columns.cols(); ++j) {
      if (squared_length(columns.col(j)) == 0) continue;
      append(1) = columns.col(j);
      absorb_if_full();
    }
  }

  /// Whether a sample with so many nonzero entries and this w‖x‖² should go to a `SparseBlock`.
  /// That squares it before centring, and cannot shield the others from it.
  [[nodiscard]] bool takes_sparse(Index nonzeros, double energy) const {
    return nonzeros <= dimension() / sparsity && energy <= sparse_range * pivots_.least_energy();
  }

  /// The entries of a full `SparseBlock`: about as many as F may have.
  [[nodiscard]] Index sparse_capacity() const {
    const double most =
        static_cast<double>(dimension()) * (exact_ ? 64 : 2 * truncation_.max_rank());
    return static_cast<Index>((std::min)(most, 0x1p26));
  }

  void absorb(const SparseBlock<Scalar>& block) {
    trace_ += block.energy();
    if (exact_) return block.add_to(lower_);
    admit_waiting();
    const Matrix<Scalar> factor = truncation_.truncate(factor_.leftCols(size_), kept_, block);
    size_ = kept_ = factor.cols();
    make_room();
    factor_.leftCols(kept_) = factor;
    // A block of equal samples has no energy, and yet leaves rounding error.
    trace_ = (std::max)(trace_, squared_length(factor));
  }

  /// Adds another of the same shape.
  void merge(const StreamScatter& other) {
    lower_ += other.lower_;
    truncation_.merge(other.truncation_);
    trace_ += (std::max)(0.0, other.trace_ - squared_length(other.factor_.leftCols(other.kept_)));
    add(other.pivots_.columns());
    add(other.factor_.leftCols(other.size_));
  }

  void scale(double factor) {
    auto columns = factor_.leftCols(size_);
    reals(columns) *= std::sqrt(factor);
    reals(lower_) *= factor;
    pivots_.scale(std::sqrt(factor));
    truncation_.scale(factor);
    trace_ *= factor;
  }

  /// Starts from FF*, for an F with orthogonal columns of decreasing length.
  void start_from(const Matrix<Scalar>& factor) {
    const Index leading = (std::min)(factor.cols(), rank());
    pivots_.start_from(factor.leftCols(leading));
    add(factor.rightCols(factor.cols() - leading));
  }

  /// The `count` leading eigenpairs, at least k, of this with more columns and a sparse block.
  [[nodiscard]] Eigenpairs<Scalar> components(const Matrix<Scalar>& more,
                                              const SparseBlock<Scalar>& sparse,
                                              Index count) const {
    Matrix<Scalar> columns(dimension(), rank() + size_ + more.cols());
    columns.middleCols(rank(), size_) = factor_.leftCols(size_);
    columns.rightCols(more.cols()) = more;
    PivotColumns<Scalar> pivots = pivots_;
    const double energy = shield(pivots, columns.rightCols(size_ - kept_ + more.cols())).total;
    Eigenpairs<Scalar> result =
        pivots.take_dominant(safe_range * (trace_ + sparse.energy() + energy));
    const Index known = result.values.size();
    if (const Index missing = count - known; missing > 0) {
      columns.leftCols(rank()) = pivots.columns();
      const auto rest =
          ScatterParts<Scalar>{lower_, columns, sparse}.solve(result.vectors, missing);
      result.vectors.conservativeResize(Eigen::NoChange, count);
      result.values.conservativeResize(count);
      result.vectors.rightCols(missing) = rest.vectors;
      result.values.tail(missing) = rest.values;
      // Even 10⁻¹⁶ of a dominant direction in another may be most of that one's variance.
      for (int pass = 0; known > 0 && pass < 2; ++pass) gram_schmidt(result.vectors, known, count);
      result.values.tail(missing) += truncation_.dropped_along(result.vectors.rightCols(missing));
    }
    // Only the error of those estimates can have upset the order.
    std::sort(result.values.data(), result.values.data() + count, std::greater());
    return result;
  }

  /// Of all columns so far, whatever was dropped.
  [[nodiscard]] double trace() const {
    return trace_ + squared_length(pivots_.columns()) +
           squared_length(factor_.middleCols(kept_, size_ - kept_));
  }
  /// The most that truncation has taken from any direction.
  [[nodiscard]] double error() const { return truncation_.error(); }
  /// How many eigenpairs mean something.
  [[nodiscard]] Index known_rank() const {
    if (exact_) return dimension();
    return error() > 0 ? (std::max)(rank(), kept_)
                       : (std::min)(dimension(), truncation_.max_rank());
  }
  /// The directions that F holds between blocks; 0 where S is kept.
  [[nodiscard]] Index sketch_rank() const { return kept_; }
  [[nodiscard]] Index rank() const { return pivots_.columns().cols(); }
  [[nodiscard]] Index dimension() const { return factor_.rows(); }

 private:
  using Narrow = typename PanelProduct<Scalar>::Narrow;
  using Energy = typename PivotColumns<Scalar>::Energy;

  static constexpr Index exact_block = PanelProduct<Scalar>::depth;
  /// The ratio of variances that is left to sums of outer products. They then keep ten digits.
  static constexpr double safe_range = 1e6;
  /// What shielding leaves of a block may use this part of the range. More shield longer, but less
  /// often in full.
  static constexpr double sharing_blocks = 64;
  /// As `safe_range`, for one sparse sample. A group of larger ones passes `safe_range`, and so
  /// enlarges G.
  static constexpr double sparse_range = 1e5;
  /// The same for one row of a block, and for all of it, in `float`. They keep four digits at
  /// worst.
  static constexpr double narrow_row_range = 256;
  static constexpr double narrow_range = 1e4;
  /// A sample with more than one entry in so many is faster as a dense one.
  static constexpr Index sparsity = 8;

  auto waiting() { return factor_.middleCols(kept_, size_ - kept_); }

  /// A block as long as the sketch is wide costs least for each sample.
  [[nodiscard]] Index full_size(Index kept) const {
    return exact_ ? exact_block : kept + (std::max)({kept, longest_group, 2 * rank()});
  }
  [[nodiscard]] Index full_size() const { return full_size(kept_); }

  void make_room() {
    if (factor_.cols() >= full_size() + longest_group) return;
    const Index most =
        (std::min)((std::max)(kept_ + kept_ / 4, 2 * rank() + 4), truncation_.max_rank());
    Index columns = full_size(most) + longest_group;
    if (exact_) {
      product_.reserve_outer(dimension());
    } else {
      columns = truncation_.reserve(columns);
    }
    factor_.conservativeResize(Eigen::NoChange, columns);
  }

  /// Moves to G what of a block is too large for S and F, and measures what is left.
  Energy shield(PivotColumns<Scalar>& pivots, const Eigen::Ref<Matrix<Scalar>>& block) const {
    const Energy energy = pivots.energy_of(block);
    const double room = safe_range * pivots.least_energy() - trace_;
    if (energy.total == 0 || energy.total <= room) return energy;
    pivots.take_largest(block, room / sharing_blocks);
    return pivots.energy_of(block);
  }

  /// Shields and counts the waiting columns. Returns a bound on the entries of the product that
  /// takes them in, if `float` would resolve the kth direction beside them.
  Narrow admit_waiting() {
    const Energy energy = shield(pivots_, waiting());
    trace_ += energy.total;
    const double kth = kept_ >= rank() ? squared_length(factor_.col(rank() - 1)) : 0;
    const double least = (std::max)(kth, pivots_.least_energy());
    if (exact_ ? energy.row > narrow_row_range * least : energy.total > narrow_range * least)
      return 0;
    return std::sqrt(exact_ ? energy.row : trace_);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(pivots_, truncation_, trace_, kept_);
    archive.require(kept_ >= 0 &&
                    kept_ <= (std::min)(dimension(), exact_ ? 0 : truncation_.max_rank()));
    archive.require(archive.could_hold(kept_, dimension()) && trace_ >= 0 && trace_ <= 1e280);
    if (archive.loading()) make_room();
    archive.columns(factor_, size_);
    archive.require(kept_ <= size_ && size_ < full_size());
    for (Index j = 0; j < lower_.cols(); ++j) archive.range(&lower_(j, j), lower_.rows() - j);
    if (!archive.loading()) return;
    // These keep all that is computed from S and F finite.
    archive.require(magnitude(lower_) <= 1e280 && magnitude(factor_.leftCols(size_)) <= 1e135);
    archive.require(magnitude(factor_.leftCols(kept_)) <= 2 * std::sqrt(trace_) + 1e-140);
  }

  bool exact_;
  bool narrow_;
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

  PanelProduct<Scalar> product_;
};

}  // namespace bandit_pca::detail
