#pragma once

#include <bandit_pca/core/rank_limit.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/streaming_pca/batches.hpp>
#include <bandit_pca/full_information/streaming_pca/solution_cache.hpp>
#include <bandit_pca/full_information/streaming_pca/stream_summary.hpp>
#include <optional>

namespace bandit_pca {

struct StreamingPcaOptions {
  /// Whether the variances are about the mean, or about zero.
  bool center = true;
  /// The most directions that a sketch may grow to, at least k. It bounds memory and time: below
  /// d/2 it also rules out the exact scatter matrix. Left out, max(256, 4k).
  std::optional<Index> max_rank = std::nullopt;
  /// A sample's weight fades by e over this many later ones, at least 1. Left out, it never fades.
  std::optional<double> memory = std::nullopt;
};

/// PCA in one pass over samples, batches or shards, in any order and with nothing to tune.
///
/// It sums the scatter matrix, which is exact up to d = 2,048 and beyond that a sketch that grows
/// as needed. The components are solved for when they are asked for, once after each change.
/// Several threads may call the `const` members at once.
template <AnyScalar ScalarType = double>
class StreamingPca : public detail::Saveable<StreamingPca<ScalarType>> {
 public:
  using Scalar = ScalarType;
  using Real = RealOf<Scalar>;
  using Action = Matrix<Scalar>;
  using Feedback = Vector<Scalar>;
  using Options = StreamingPcaOptions;

  explicit StreamingPca(Index dimension, Index rank, Options options = {})
      : options_(checked(dimension, rank, options)),
        summary_(empty_summary(dimension, rank)),
        sample_(dimension) {}

  /// `best()`. It has no regret bound: `OnlinePca` has.
  const Action& predict() {
    if (!std::exchange(pending_, true)) action_ = best();
    return action_;
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    detail::place_sample<Scalar>(sample, summary_.vacancies().data(), sample_);
    changed();
    summary_.add_dense(1, nullptr);
  }

  template <detail::SparseOf<Scalar> Source>
  void update(const Source& sample) {
    if (sample.rows() == dimension() && sample.cols() == 1) return add_batch(sample, nullptr);
    if (sample.cols() != dimension() || sample.rows() != 1) {
      detail::fail("sample must be a vector of size ", dimension(), ", but is ", sample.rows(), "x",
                   sample.cols());
    }
    add_batch(sample.transpose(), nullptr);
  }

  /// Takes the columns of a d×n matrix, dense or sparse, as samples. One bad entry refuses all.
  template <detail::BatchOf<Scalar> Source>
  void update_batch(const Source& samples) {
    add_batch(samples, nullptr);
  }

  /// A sample of weight w counts as w copies of it.
  template <detail::BatchOf<Scalar> Source, ExpressionOf<double> Weights>
  void update_batch(const Source& samples, const Weights& weights) {
    detail::require_batch_shape(samples, dimension());
    add_batch(samples,
              detail::checked_weights(weights, samples.cols(), summary_.weights().sum()).data());
  }

  /// Becomes the state of both streams together. Their sizes and options must be the same.
  void merge(const StreamingPca& other) {
    if (&other == this) return merge(StreamingPca(other));
    require_mergeable(other);
    changed();
    summary_.merge(other.summary_);
  }

  /// The k principal directions, by decreasing variance.
  [[nodiscard]] Action best() const { return components(rank()); }

  /// The first m, up to `max_components()`. In each, the largest entry is real and positive.
  [[nodiscard]] Matrix<Scalar> components(Index m) const {
    Matrix<Scalar> directions = solution(m).vectors.leftCols(m).template cast<Scalar>();
    for (Index j = 0; j < m; ++j) fix_phase(directions.col(j));
    return directions;
  }

  /// The variance along each column of `best()`.
  [[nodiscard]] Vector<Real> explained_variance() const { return explained_variance(rank()); }

  /// The variance along each column of `components(m)`.
  [[nodiscard]] Vector<Real> explained_variance(Index m) const {
    return (solution(m).values.head(m) / summary_.weights().freedom()).template cast<Real>();
  }

  /// The sum of the variances of all d entries. A sketch keeps it exactly too.
  [[nodiscard]] double total_variance() const {
    return summary_.trace() / summary_.weights().freedom();
  }

  /// The most variance that a sketch has dropped from any direction; 0 where there is no sketch.
  [[nodiscard]] double error_bound() const {
    return summary_.scatter().error() / summary_.weights().freedom();
  }

  /// Zero if `center` is off.
  [[nodiscard]] Vector<Scalar> mean() const { return summary_.mean().template cast<Scalar>(); }

  /// How many components the state knows: d where there is no sketch, and never fewer than k.
  [[nodiscard]] Index max_components() const { return summary_.scatter().known_rank(); }
  /// The directions that the sketch holds now; 0 where there is none.
  [[nodiscard]] Index sketch_rank() const { return summary_.scatter().sketch_rank(); }
  [[nodiscard]] const Options& options() const { return options_; }
  /// k.
  [[nodiscard]] Index rank() const { return summary_.scatter().rank(); }
  [[nodiscard]] Index dimension() const { return summary_.scatter().dimension(); }
  /// The samples so far, whatever their weights.
  [[nodiscard]] std::int64_t rounds() const { return summary_.weights().count(); }

 private:
  using Wide = DoubleOf<Scalar>;
  using Summary = detail::StreamSummary<Wide>;
  static constexpr double max_memory = 1e18;

  static Options checked(Index dimension, Index rank, const Options& options) {
    detail::require_rank("rank", dimension, rank);
    if (options.max_rank) detail::require_count("max_rank", *options.max_rank, rank, max_dimension);
    if (options.memory) detail::require_between("memory", *options.memory, 1, max_memory);
    return options;
  }

  [[nodiscard]] Summary empty_summary(Index dimension, Index rank) const {
    return {{dimension, rank, options_.max_rank, std::same_as<Real, float>},
            options_.center,
            options_.memory};
  }

  void changed() {
    pending_ = false;
    solutions_.forget();
  }

  template <detail::BatchOf<Scalar> Source>
  void add_batch(const Source& samples, const double* weights) {
    detail::require_batch_shape(samples, dimension());
    if (samples.cols() == 0) return;
    const detail::Batch<Scalar, Source> batch(samples);
    changed();
    batch.add_to(summary_, weights);
  }

  void require_mergeable(const StreamingPca& other) const {
    if (options_.memory || other.options_.memory) {
      detail::fail("merge needs states without a memory, as it cannot tell the samples' order");
    }
    const auto require_same = [](const char* name, const auto& own, const auto& found) {
      if (own != found) detail::fail("merge needs ", name, " to be ", own, ", but it is ", found);
    };
    const auto max_rank = [](const Options& options) {
      return options.max_rank ? std::to_string(*options.max_rank) : "left out";
    };
    const auto center = [](const Options& options) { return options.center ? "true" : "false"; };
    require_same("the dimension", dimension(), other.dimension());
    require_same("the rank", rank(), other.rank());
    require_same("center", std::string(center(options_)), center(other.options_));
    require_same("max_rank", max_rank(options_), max_rank(other.options_));
    if (!detail::is_count(rounds() + other.rounds())) {
      detail::fail("merge needs fewer than 2^62 samples in all");
    }
  }

  /// At least m eigenpairs. The first k are solved for together, whichever is asked for.
  [[nodiscard]] detail::Eigenpairs<Wide> solution(Index m) const {
    const Index count = (std::max)(rank(), detail::require_count("m", m, 1, max_components()));
    return solutions_.get(count, count > rank(), [&] { return summary_.components(count); });
  }

  static void fix_phase(Eigen::Ref<Vector<Scalar>> direction) {
    Index largest = 0;
    for (Index i = 1; i < direction.size(); ++i) {
      if (std::norm(direction(i)) > std::norm(direction(largest))) largest = i;
    }
    const Real modulus = std::abs(direction(largest));
    direction *= Eigen::numext::conj(direction(largest)) / modulus;
    direction(largest) = modulus;
  }

  /// Its states of earlier releases hold a bare scatter matrix.
  template <AnyScalar>
  friend class OnlinePca;
  friend class detail::Saveable<StreamingPca>;
  friend class detail::Archive;
  static constexpr std::string_view saved_name = "StreamingPca";
  static constexpr detail::Versions saved_versions{.learned = 1, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension(), rank()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.rank;
  }
  static StreamingPca blank(detail::Shape shape) {
    return StreamingPca(shape.dimension, shape.rank, {.max_rank = shape.rank});
  }

  /// Starts afresh with options that were loaded. A matrix that `is_saved` must be there before it
  /// is given room.
  void adopt(const Options& options, const detail::Archive& archive, bool is_saved) {
    const Index most = options.max_rank.value_or(rank());
    const double memory = options.memory.value_or(1);
    archive.require(most >= rank() && most <= max_dimension && memory >= 1 && memory <= max_memory);
    archive.require(!is_saved || archive.could_hold(dimension() / 2, dimension()) ||
                    !detail::ScatterShape{dimension(), rank(), options.max_rank}.is_exact());
    options_ = options;
    summary_ = empty_summary(dimension(), rank());
  }

  void fields(detail::Archive& archive) {
    Options options = options_;
    archive(options.center, options.max_rank, options.memory);
    if (archive.loading()) adopt(options, archive, true);
    archive(summary_);
  }

  Options options_;
  Summary summary_;
  Vector<Wide> sample_;
  detail::SolutionCache<Wide> solutions_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
