#pragma once

#include <bandit_pca/full_information/streaming_pca/pooled_mean.hpp>
#include <bandit_pca/full_information/streaming_pca/sample_weights.hpp>
#include <bandit_pca/full_information/streaming_pca/stream_scatter.hpp>

namespace bandit_pca::detail {

/// The weight, mean and scatter of a stream. Dense samples wait in a short queue and sparse ones in
/// a long block, and each joins the rest as a group. Reading the summary never ends a wait, so a
/// run does not depend on who looks, or on how its samples were cut into batches.
template <AnyScalar Scalar>
class StreamSummary {
 public:
  StreamSummary(const ScatterShape& shape, bool centers, std::optional<double> memory)
      : weights_(memory),
        mean_(shape.dimension, centers),
        scatter_(shape),
        queue_(shape.dimension, queue_length),
        sparse_(shape.dimension, centers) {}

  /// Where the next dense samples are to be written, at least one.
  auto vacancies() { return queue_.rightCols(queue_length - queued_); }

  /// Counts the first vacancies as samples. Null weights are all 1.
  void add_dense(Index count, const double* weights) {
    if (weights != nullptr || weights_.fades()) {
      for (Index t = 0; t < count; ++t) enqueue(weigh(weights != nullptr ? weights[t] : 1));
      return;
    }
    weights_.add_ones(count);
    std::fill_n(queue_weights_.data() + queued_, count, 1.0);
    queued_ += count;
    if (queued_ == queue_length) absorb_queue();
  }

  void add_sparse(const SparseSample<Scalar>& sample, double given_weight) {
    const double weight = weigh(given_weight);
    const auto values = Vector<Scalar>::Map(sample.values.data(), std::ssize(sample.values));
    if (scatter_.takes_sparse(values.size(), weight * squared_length(values))) {
      sparse_.add(sample, weight);
      return absorb_sparse_if_full();
    }
    auto column = queue_.col(queued_);
    column.setZero();
    for (Index e = 0; e < values.size(); ++e) column(sample.rows[e]) = values(e);
    enqueue(weight);
  }

  void merge(const StreamSummary& other) {
    weights_.merge(other.weights_);
    scatter_.merge(other.scatter_);
    scatter_.add(mean_.add_group(other.mean_.weight(), other.mean_.mean()));
    for (Index t = 0; t < other.queued_; ++t) {
      queue_.col(queued_) = other.queue_.col(t);
      enqueue(other.queue_weights_[t]);
    }
    sparse_.append(other.sparse_);
    absorb_sparse_if_full();
  }

  /// For migrations: the samples whose scatter is put in the result have this count and mean.
  StreamScatter<Scalar>& start_from(std::int64_t count, const Vector<Scalar>& mean) {
    weights_ = SampleWeights(std::nullopt, count);
    mean_.add_group(static_cast<double>(count), mean);
    return scatter_;
  }

  [[nodiscard]] Eigenpairs<Scalar> components(Index count) const {
    return scatter_.components(with_waiting().columns, sparse_, count);
  }
  [[nodiscard]] Vector<Scalar> mean() const { return with_waiting().pool.mean(); }
  [[nodiscard]] double trace() const {
    return scatter_.trace() + squared_length(with_waiting().columns) + sparse_.energy();
  }
  [[nodiscard]] const SampleWeights& weights() const { return weights_; }
  [[nodiscard]] const StreamScatter<Scalar>& scatter() const { return scatter_; }

 private:
  static constexpr Index queue_length = StreamScatter<Scalar>::longest_group;

  /// The mean of all samples, and the columns that the queue and the block's mean have yet to add.
  struct Whole {
    PooledMean<Scalar> pool;
    Matrix<Scalar> columns;
  };

  [[nodiscard]] Whole with_waiting() const {
    Whole whole{mean_, Matrix<Scalar>(queue_.rows(), queued_ + 1)};
    whole.pool.add_samples(queue_.leftCols(queued_), queue_weights_.data(), whole.columns);
    whole.columns.col(queued_) = whole.pool.add_group(sparse_.weight(), sparse_.mean());
    return whole;
  }

  double weigh(double given_weight) {
    const double weight = weights_.add(given_weight);
    return weights_.needs_rescaling() ? weight * rescale() : weight;
  }

  [[gnu::noinline]] double rescale() {
    const double factor = weights_.rescale();
    mean_.scale_weight(factor);
    scatter_.scale(factor);
    sparse_.scale_weights(factor);
    for (Index t = 0; t < queued_; ++t) queue_weights_[t] *= factor;
    return factor;
  }

  void enqueue(double weight) {
    queue_weights_[queued_] = weight;
    if (++queued_ == queue_length) absorb_queue();
  }

  [[gnu::noinline]] void absorb_queue() {
    mean_.add_samples(queue_, queue_weights_.data(), scatter_.append(queue_length));
    queued_ = 0;
    scatter_.absorb_if_full();
  }

  void absorb_sparse_if_full() {
    if (sparse_.size() < scatter_.sparse_capacity()) return;
    scatter_.absorb(sparse_);
    scatter_.add(mean_.add_group(sparse_.weight(), sparse_.mean()));
    sparse_.clear();
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(weights_, mean_, scatter_, sparse_);
    archive.columns(queue_, queued_);
    archive.require(queued_ < queue_length && magnitude(queue_.leftCols(queued_)) <= 1e106);
    for (Index t = 0; t < queued_; ++t) {
      archive(queue_weights_[t]);
      archive.require(queue_weights_[t] >= 0 && queue_weights_[t] <= 1e40);
    }
  }

  SampleWeights weights_;
  PooledMean<Scalar> mean_;
  StreamScatter<Scalar> scatter_;
  Matrix<Scalar> queue_;
  /// Eigen aligns it, so its sum rounds the same in every copy.
  Vector<double> queue_weights_ = Vector<double>::Zero(queue_length);
  Index queued_ = 0;
  SparseBlock<Scalar> sparse_;
};

}  // namespace bandit_pca::detail
