#pragma once

#include <bandit_pca/simulation/environment.hpp>
#include <bandit_pca/simulation/matrix_feedback.hpp>
#include <bandit_pca/simulation/sequence.hpp>
#include <bandit_pca/simulation/simplex_minimum.hpp>

namespace bandit_pca {

struct CovariancesOptions {
  /// δ: the price of variance, where there are gains. Give the learner the same.
  double risk_aversion = 1;
};

/// For learners that play probability vectors: w costs wᵀCw, or with gains −wᵀg + δ·wᵀCw.
/// `Feedback` is a matrix, a `RankOne`, or either of them `WithGains`. `best_loss` needs the sum of
/// the covariances to be positive semidefinite.
template <RealScalar Real = double, class Feedback = Matrix<Real>>
class Covariances {
 public:
  using Action = Vector<Real>;

  Covariances(Index dimension, Sequence<Feedback> covariances, CovariancesOptions options = {})
      : risk_aversion_(detail::require_non_negative("risk_aversion", options.risk_aversion)),
        sequence_(detail::require_sequence(std::move(covariances))),
        action_(detail::require_dense_dimension(dimension)),
        gains_(Vector<double>::Zero(dimension)),
        total_gains_(gains_),
        risk_(dimension, dimension),
        total_risk_(Matrix<double>::Zero(dimension, dimension)) {}

  Response<const Feedback&> respond(const Action& weights) {
    detail::copy_vector("action", weights, action_);
    feedback_ = sequence_(round_);
    if constexpr (requires { feedback_.gains; }) {
      detail::copy_vector("gains", feedback_.gains, gains_);
      detail::expand("covariance", feedback_.covariance, risk_);
      risk_ *= risk_aversion_;
    } else {
      detail::expand("covariance", feedback_, risk_);
    }
    ++round_;
    total_risk_ += risk_;
    total_gains_ += gains_;
    return {feedback_, action_.dot(risk_ * action_) - action_.dot(gains_)};
  }

  [[nodiscard]] double best_loss() const {
    return detail::simplex_minimum(total_risk_, total_gains_);
  }

 private:
  double risk_aversion_;
  Sequence<Feedback> sequence_;
  std::int64_t round_ = 0;
  Feedback feedback_;
  Vector<double> action_;
  Vector<double> gains_;
  Vector<double> total_gains_;
  Matrix<double> risk_;
  Matrix<double> total_risk_;
};

}  // namespace bandit_pca
