#pragma once

#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/core/rank_limit.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/online_pca/first_format.hpp>
#include <bandit_pca/full_information/online_pca/regularised_expert.hpp>
#include <bandit_pca/full_information/online_pca/subspace_draw.hpp>
#include <bandit_pca/full_information/online_pca/truncated_expert.hpp>
#include <bandit_pca/full_information/online_pca/two_experts.hpp>
#include <bandit_pca/full_information/streaming_pca.hpp>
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

/// PCA that commits to a subspace before each sample, with nothing to tune.
///
/// `best()` comes from a `StreamingPca`, which is much faster alone. `predict()` has a regret bound
/// on every stream. It follows two experts:
/// one never underestimates a direction and plays at random, which gives the bound; the other is a
/// truncated SVD, which is sharper on a steady stream. Both are in double precision.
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
        answer_(dimension, rank, {.center = options.center, .max_rank = options.max_rank}),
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
    block_.add(centring_.add(sample));
    answer_.update(centring_.raw());
    pending_ = false;
    if (!block_is_full()) return;
    block_.close();
    const double regularised_gain = regularised_.absorb(block_);
    experts_.update(regularised_gain - truncated_.absorb(block_));
    block_.clear();
    action_.forget();
  }

  /// The k principal directions, by decreasing variance. In each, the largest entry is real and
  /// positive.
  [[nodiscard]] Action best() const { return answer_.best(); }

  /// The scatter along each column of `best()`, over t − 1.
  [[nodiscard]] Vector<Real> explained_variance() const { return answer_.explained_variance(); }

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
    return (std::max)(regularised_.subspace().sketch.rank(), answer_.sketch_rank());
  }
  [[nodiscard]] bool centers() const { return centring_.enabled(); }
  /// k.
  [[nodiscard]] Index rank() const { return action_.basis().cols(); }
  [[nodiscard]] Index dimension() const { return centring_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return centring_.count(); }

 private:
  using Wide = DoubleOf<Scalar>;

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
  static constexpr detail::Versions saved_versions{.learned = 3, .working = 1};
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
    if (archive.version() == 2) {
      archive(restart_answer(archive.read<std::optional<Index>>(), archive, true));
    } else {
      archive(answer_);
    }
    const auto& [center, max_rank, memory] = answer_.options();
    archive.require(max_rank.value_or(usual_max_rank(rank())) == regularised_.max_rank());
    archive.require(center == centers() && !memory);
  }

  void migrate(detail::Archive& archive) {
    archive(action_, random_, pending_);
    const Index most = regularised_.max_rank();
    restart_answer(most == usual_max_rank(rank()) ? std::nullopt : std::optional(most), archive,
                   false)
        .start_from(detail::first_format_factor(regularised_.subspace().sketch,
                                                truncated_.subspace().sketch, block_, rank()));
  }

  /// Gives the answer the play's count and mean, and returns its empty scatter matrix.
  detail::StreamScatter<Wide>& restart_answer(std::optional<Index> max_rank,
                                              const detail::Archive& archive, bool is_saved) {
    answer_.adopt({.center = centers(), .max_rank = max_rank}, archive, is_saved);
    return answer_.summary_.start_from(rounds(), centring_.mean());
  }

  detail::RegularisedExpert<Wide> regularised_;
  detail::TruncatedExpert<Wide> truncated_;
  detail::TwoExperts experts_;
  StreamingPca<Scalar> answer_;
  detail::Centring<Scalar> centring_;
  detail::SampleBlock<Wide> block_;
  detail::SubspaceDraw<Scalar> action_;
  Random random_;
  bool pending_ = false;
};

}  // namespace bandit_pca
