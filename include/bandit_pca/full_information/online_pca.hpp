#pragma once

#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/core/rank_limit.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/online_pca/first_format.hpp>
#include <bandit_pca/full_information/online_pca/regularised_expert.hpp>
#include <bandit_pca/full_information/online_pca/stream_scatter.hpp>
#include <bandit_pca/full_information/online_pca/subspace_draw.hpp>
#include <bandit_pca/full_information/online_pca/truncated_expert.hpp>
#include <bandit_pca/full_information/online_pca/two_experts.hpp>
#include <optional>

namespace bandit_pca {

struct OnlinePcaOptions {
  /// Whether to take the running mean from each sample.
  bool center = true;
  /// The most directions that a sketch may grow to, at least k. It bounds memory and time: below
  /// d/2 it also rules out the exact scatter matrix. Left out, 256, or more for a large k.
  std::optional<Index> max_rank = std::nullopt;
  Seed seed = 0;
};

/// Streaming PCA with nothing to tune, for samples in any order.
///
/// `best()` comes from the scatter matrix, which is exact up to d = 2,048 and beyond that a sketch
/// that grows as needed. `predict()` has a regret bound on every stream. It follows two experts:
/// one never underestimates a direction and plays at random, which gives the bound; the other is a
/// truncated SVD, which is sharper on a steady stream. All is in double precision.
template <AnyScalar ScalarType = double>
class OnlinePca : public detail::Saveable<OnlinePca<ScalarType>> {
 public:
  using Scalar = ScalarType;
  using Real = RealOf<Scalar>;
  using Action = Matrix<Scalar>;
  using Feedback = Vector<Scalar>;
  using Options = OnlinePcaOptions;

  explicit OnlinePca(Index dimension, Index rank, Options options = {})
      : regularised_(dimension, rank, checked_max_rank(dimension, rank, options),
                     block_capacity(rank)),
        truncated_(dimension, rank, block_capacity(rank)),
        scatter_(dimension, rank, options.max_rank),
        max_rank_(options.max_rank),
        centring_(dimension, options.center),
        block_(dimension, block_capacity(rank)),
        action_(dimension, rank),
        random_(options.seed) {}

  /// A random d×k orthonormal basis.
  const Action& predict() {
    if (!std::exchange(pending_, true)) {
      const bool first = random_.uniform() < experts_.first_weight();
      action_.draw(first ? regularised_.subspace() : truncated_.subspace(), first, random_);
    }
    return action_.basis();
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    const Vector<Wide>& x = centring_.add(sample);
    scatter_.add(x);
    block_.add(x);
    pending_ = false;
    if (!block_is_full()) return;
    block_.close();
    const double regularised_gain = regularised_.absorb(block_);
    experts_.update(regularised_gain - truncated_.absorb(block_));
    block_.clear();
    action_.forget();
  }

  /// The k principal directions, by decreasing variance. Each call solves for them anew.
  [[nodiscard]] Action best() const {
    return scatter_.components().vectors.template cast<Scalar>();
  }

  /// The scatter along each column of `best()`, over t − 1. Costs as much as `best()`.
  [[nodiscard]] Vector<Real> explained_variance() const {
    const double freedom = (std::max<double>)(1, rounds() - 1);
    return (scatter_.components().values / freedom).template cast<Real>();
  }

  /// Zero if `center` is off.
  [[nodiscard]] Vector<Scalar> mean() const { return centring_.mean().template cast<Scalar>(); }

  /// E‖x − Px‖² for this round's random projector P, where x is the sample as `update` centres it.
  template <ExpressionOf<Scalar> Source>
  [[nodiscard]] double expected_loss(const Source& sample) const {
    const Vector<Wide> x = centring_.centred(sample);
    const double gain =
        std::lerp(truncated_.subspace().expected_gain(x), regularised_.subspace().expected_gain(x),
                  experts_.first_weight());
    return detail::squared_length(x) - gain;
  }

  /// E[P], which is d×d.
  [[nodiscard]] Matrix<Scalar> mean_projector() const {
    detail::require_dense_dimension(dimension());
    Matrix<Wide> sum = regularised_.subspace().mean_projector(experts_.first_weight());
    sum += truncated_.subspace().mean_projector(1 - experts_.first_weight());
    return sum.template cast<Scalar>();
  }

  /// A proven upper bound on the total `expected_loss` so far, less the loss of batch PCA.
  [[nodiscard]] double regret_bound() const {
    return regularised_.regret_bound() + experts_.regret_bound() + block_.samples().squaredNorm();
  }

  /// The number of directions that the largest sketch holds now.
  [[nodiscard]] Index sketch_rank() const {
    return (std::max)(regularised_.subspace().sketch.rank(), scatter_.sketch_rank());
  }
  [[nodiscard]] bool centers() const { return centring_.enabled(); }
  /// k.
  [[nodiscard]] Index rank() const { return action_.basis().cols(); }
  [[nodiscard]] Index dimension() const { return centring_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return centring_.count(); }

 private:
  using Wide = DoubleOf<Scalar>;
  using Scatter = detail::StreamScatter<Wide>;

  /// B. Longer blocks share the cost of an eigensystem among more samples, but react later.
  static Index block_capacity(Index rank) {
    return (std::min)(8 * rank, (std::max<Index>)(24, 2 * rank));
  }

  /// The first blocks are short, so that what is played never lags by more than 1/16 of the rounds.
  [[nodiscard]] bool block_is_full() const {
    return block_.size() == block_.capacity() || block_.size() > (rounds() - block_.size()) / 16;
  }

  static Index usual_max_rank(Index rank) { return (std::max<Index>)(256, 16 * rank); }

  static Index checked_max_rank(Index dimension, Index rank, const Options& options) {
    detail::require_rank("rank", dimension, rank);
    if (!options.max_rank) return usual_max_rank(rank);
    return detail::require_count("max_rank", *options.max_rank, rank, max_dimension);
  }

  friend class detail::Saveable<OnlinePca>;
  friend class detail::Archive;
  static constexpr std::string_view saved_name = "OnlinePca";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension(), rank()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.rank;
  }
  static OnlinePca blank(detail::Shape shape) {
    return OnlinePca(shape.dimension, shape.rank, {.max_rank = shape.rank});
  }

  /// All of this is learned: the regret bound rests on the experts. What they work with, their
  /// chances and frames, is rebuilt by every load.
  void fields(detail::Archive& archive) {
    archive(regularised_, truncated_, experts_, centring_, block_);
    if (archive.version() == 1) return migrate(archive);
    archive(random_, pending_);
    if (pending_) archive(action_);
    archive(max_rank_);
    archive.require(max_rank_.value_or(usual_max_rank(rank())) == regularised_.max_rank());
    // The matrix must be there before it is given room.
    archive.require(!Scatter::is_exact(dimension(), max_rank_) ||
                    archive.could_hold(dimension() / 2, dimension()));
    if (archive.loading()) scatter_ = {dimension(), rank(), max_rank_};
    archive(scatter_);
  }

  void migrate(detail::Archive& archive) {
    archive(action_, random_, pending_);
    const Index most = regularised_.max_rank();
    max_rank_ = most == usual_max_rank(rank()) ? std::nullopt : std::optional(most);
    scatter_ = {dimension(), rank(), max_rank_};
    scatter_.start_from(detail::first_format_factor(regularised_.subspace().sketch,
                                                    truncated_.subspace().sketch, block_, rank()));
  }

  detail::RegularisedExpert<Wide> regularised_;
  detail::TruncatedExpert<Wide> truncated_;
  detail::TwoExperts experts_;
  Scatter scatter_;
  std::optional<Index> max_rank_;
  detail::Centring<Scalar> centring_;
  detail::SampleBlock<Wide> block_;
  detail::SubspaceDraw<Scalar> action_;
  Random random_;
  bool pending_ = false;
};

}  // namespace bandit_pca
