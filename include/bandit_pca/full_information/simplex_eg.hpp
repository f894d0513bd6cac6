#pragma once

#include <bandit_pca/core/random.hpp>
#include <bandit_pca/core/saved_state.hpp>
#include <bandit_pca/full_information/feedback.hpp>
#include <bandit_pca/weights/mirror_weights.hpp>

namespace bandit_pca {

struct SimplexEgOptions {
  /// Left out, the learner sets its own rate.
  std::optional<double> eta = std::nullopt;
  /// δ: the price of variance, in a round that has gains.
  double risk_aversion = 1;
  /// Unused: the learner draws nothing.
  Seed seed = 0;
};

/// Plays a probability vector w and pays its variance wᵀCw, or with gains −wᵀg + δ·wᵀCw. It takes
/// an exponentiated step along half the gradient (Warmuth and Kuzmin 2006).
///
/// Without gains, for C ⪰ 0, r = ½·max(Cᵢᵢ + Cⱼⱼ − 2Cᵢⱼ) and η < 2/r, the loss is at most
/// L*/(1 − ηr/2) + 2·ln(d)/η.
template <RealScalar Real = double>
class SimplexEg : public detail::Saveable<SimplexEg<Real>> {
 public:
  using Scalar = Real;
  using Action = Vector<Real>;
  using Feedback = Matrix<Real>;
  using Options = SimplexEgOptions;

  explicit SimplexEg(Index dimension, Options options = {})
      : risk_aversion_(detail::require_non_negative("risk_aversion", options.risk_aversion)),
        weights_(dimension, 1, detail::require_dimension(dimension), options.eta, 0),
        slopes_(dimension),
        gains_(dimension),
        action_(dimension) {}

  const Action& predict() {
    action_ = weights_.probabilities().template cast<Real>();
    return action_;
  }

  /// O(d²). The first call allocates room for a copy of the matrix.
  template <ExpressionOf<Real> Source>
  void update(const Source& covariance) {
    multiply(covariance);
    descend();
  }

  /// Writes the matrix out, which allocates.
  template <detail::StructuredOf<Real> Source>
  void update(const Source& covariance) {
    update(detail::written_out("covariance", covariance, dimension()));
  }

  /// O(d).
  template <RealScalar Other>
  void update(const RankOne<Other>& covariance) {
    // Cw is a multiple of x, so its norm is known without writing it out.
    const double length = detail::read_rank_one(covariance, slopes_);
    const double factor = covariance.weight * slopes_.dot(weights_.probabilities());
    weights_.descend(factor * slopes_, std::abs(factor) * length);
    ++rounds_;
  }

  template <detail::RealMatrix Covariance>
  void update(const WithGains<Covariance>& feedback) {
    multiply(feedback.covariance);
    detail::copy_vector("gains", feedback.gains, gains_);
    slopes_ = risk_aversion_ * slopes_ - gains_ / 2;
    descend();
  }

  [[nodiscard]] Action weights() const { return weights_.probabilities().template cast<Real>(); }
  [[nodiscard]] Action best() const { return weights(); }

  /// With a self-set rate, a bound on the regret so far, if every covariance was ⪰ 0.
  [[nodiscard]] std::optional<double> regret_bound() const {
    const auto along_half_gradient = weights_.regret_bound();
    return along_half_gradient ? std::optional(2 * *along_half_gradient) : std::nullopt;
  }

  [[nodiscard]] Index dimension() const { return slopes_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  /// Sets the slopes to Cw.
  template <ExpressionOf<Real> Source>
  void multiply(const Source& covariance) {
    const Index d = detail::require_dense_dimension(dimension());
    detail::require_count("the covariance's number of rows", covariance.rows(), d, d);
    detail::require_count("the covariance's number of columns", covariance.cols(), d, d);
    covariance_.resize(d, d);
    detail::copy_hermitian("covariance", covariance, covariance_);
    slopes_.noalias() = covariance_ * weights_.probabilities();
  }

  template <RealScalar Other>
  void multiply(const RankOne<Other>& covariance) {
    detail::read_rank_one(covariance, slopes_);
    slopes_ *= covariance.weight * slopes_.dot(weights_.probabilities());
  }

  void descend() {
    detail::require_finite("the gradient of the loss", slopes_);
    weights_.descend(slopes_, detail::magnitude(slopes_));
    ++rounds_;
  }

  friend class detail::Saveable<SimplexEg>;
  friend class detail::Archive;
  static constexpr std::string_view saved_name = "SimplexEg";
  static constexpr detail::Versions saved_versions{.learned = 2, .working = 1};
  [[nodiscard]] detail::Shape shape() const { return {dimension()}; }
  static Index least_saved(detail::Shape shape) { return shape.dimension; }
  static SimplexEg blank(detail::Shape shape) { return SimplexEg(shape.dimension); }

  void fields(detail::Archive& archive) {
    archive(risk_aversion_, weights_, rounds_);
    archive.require(risk_aversion_ >= 0 && weights_.size() == dimension());
    archive.require(detail::is_count(rounds_));
  }

  double risk_aversion_;
  detail::MirrorWeights<detail::Entropy> weights_;
  Matrix<double> covariance_;
  Vector<double> slopes_;
  Vector<double> gains_;
  Action action_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
