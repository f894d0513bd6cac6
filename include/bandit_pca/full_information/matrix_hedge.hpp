#pragma once

#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/dense_loss.hpp>
#include <bandit_pca/full_information/feedback.hpp>
#include <bandit_pca/sampling/systematic.hpp>
#include <bandit_pca/spectral/compose.hpp>
#include <bandit_pca/spectral/orthonormal_columns.hpp>
#include <bandit_pca/weights/mirror_weights.hpp>
#include <optional>
#include <utility>

namespace bandit_pca {

struct MatrixHedgeOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  /// The part of the weight that is spread evenly after each round, to follow shifts. Needs `eta`.
  double share = 0;
  Seed seed = 0;
};

/// Plays a unit vector w and pays w*Cw. It keeps a density matrix W ∝ exp(log W − ηC), and plays
/// each eigenvector with probability its eigenvalue (Warmuth and Kuzmin 2006).
///
/// For 0 ⪯ C ⪯ I the expected loss is at most (ηL* + ln d)/(1 − e^−η). It minimises: to find the
/// direction of most variance, give it `rank_one(x, -1)`.
template <AnyScalar ScalarType = double>
class MatrixHedge : public detail::Saveable<MatrixHedge<ScalarType>> {
 public:
  using Scalar = ScalarType;
  using Action = Vector<Scalar>;
  using Feedback = Matrix<Scalar>;
  using Options = MatrixHedgeOptions;

  explicit MatrixHedge(Index dimension, Options options = {})
      : weights_(dimension, 1, detail::require_dense_dimension(dimension), options.eta,
                 options.share),
        basis_(dimension, dimension),
        update_(dimension),
        random_(options.seed),
        vector_(dimension),
        direction_(dimension),
        chosen_(1),
        action_(Action::Unit(dimension, 0)) {}

  const Action& predict() {
    if (!std::exchange(pending_, true)) {
      detail::systematic_sample_into(weights_.probabilities(), 0, random_, chosen_);
      action_ = basis_.vectors().col(chosen_[0]);
    }
    return action_;
  }

  /// One rank-one update of the eigensystem.
  template <AnyScalar Other>
  requires ExpressionOf<Vector<Other>, Scalar>
  void update(const RankOne<Other>& loss) {
    const double length = detail::read_rank_one(loss, vector_);
    const double trace = loss.weight * length * length;
    double expected = 0;
    if (const double step = weights_.step(std::abs(trace)); step > 0) {
      detail::reals(direction_) = (detail::reals(vector_) / length).template cast<RealOf<Scalar>>();
      basis_.locate(direction_, dimension());
      expected = trace * basis_.weigh(weights_.probabilities());
      update_.add_in_basis(weights_.coordinates(), basis_.vectors(), -step * trace,
                           basis_.coordinates());
    }
    finish(std::abs(trace), expected);
  }

  /// One eigendecomposition. The first call allocates its workspace.
  template <ExpressionOf<Scalar> Source>
  void update(const Source& loss) {
    if (!dense_) dense_.emplace(dimension());
    const double size = dense_->read(loss);
    double expected = 0;
    if (const double step = weights_.step(size); step > 0) {
      if (weights_.self_set())
        expected = dense_->expected(basis_.vectors(), weights_.probabilities());
      dense_->subtract_from(weights_.coordinates(), basis_.vectors(), step);
    }
    finish(size, expected);
  }

  /// Writes the matrix out, which allocates.
  template <detail::StructuredOf<Scalar> Source>
  void update(const Source& loss) {
    update(detail::written_out("loss", loss, dimension()));
  }

  /// The eigenvector of most weight.
  [[nodiscard]] Action best() const {
    Index top = 0;
    weights_.coordinates().maxCoeff(&top);
    return basis_.vectors().col(top);
  }

  /// W.
  [[nodiscard]] Matrix<Scalar> density() const {
    return detail::compose<Scalar>(basis_.vectors(), weights_.probabilities());
  }

  /// tr(WC).
  template <AnyScalar Other>
  requires ExpressionOf<Vector<Other>, Scalar>
  [[nodiscard]] double expected_loss(const RankOne<Other>& loss) const {
    Vector<Wide> x(dimension());
    detail::read_rank_one(loss, x);
    return loss.weight * weights_.probabilities().dot(basis_.coordinates_of(x).cwiseAbs2());
  }

  template <ExpressionOf<Scalar> Source>
  [[nodiscard]] double expected_loss(const Source& loss) const {
    Matrix<Wide> matrix(dimension(), dimension());
    detail::copy_hermitian("loss", loss, matrix);
    const Matrix<Scalar> weights = density();
    return detail::reals(matrix).dot(detail::reals(weights).template cast<double>());
  }

  template <detail::StructuredOf<Scalar> Source>
  [[nodiscard]] double expected_loss(const Source& loss) const {
    return expected_loss(detail::written_out("loss", loss, dimension()));
  }

  /// With a self-set rate, a bound on the expected regret so far.
  [[nodiscard]] std::optional<double> regret_bound() const { return weights_.regret_bound(); }
  [[nodiscard]] Index dimension() const { return action_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  using Wide = DoubleOf<Scalar>;

  void finish(double size, double expected) {
    weights_.finish(size, expected);
    pending_ = false;
    ++rounds_;
  }

  friend class detail::Saveable<MatrixHedge>;
  friend class detail::Archive;
  static constexpr std::string_view saved_name = "MatrixHedge";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static std::int64_t least_saved(detail::Shape shape) {
    return std::int64_t{shape.dimension} * shape.dimension;
  }
  static MatrixHedge blank(detail::Shape shape) { return MatrixHedge(shape.dimension); }

  void fields(detail::Archive& archive) {
    archive(weights_, basis_, random_, action_, pending_, rounds_);
    archive.require(weights_.size() == dimension() && basis_.count() == dimension());
    archive.require(std::abs(detail::magnitude(action_) - 1) < 0.01 && detail::is_count(rounds_));
  }

  detail::MirrorWeights<detail::Entropy> weights_;
  detail::OrthonormalColumns<Scalar> basis_;
  RankOneUpdate<Scalar> update_;
  Random random_;
  std::optional<detail::DenseLoss<Scalar>> dense_;
  Vector<Wide> vector_;
  Vector<Scalar> direction_;
  Vector<Index> chosen_;
  Action action_;
  bool pending_ = false;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
