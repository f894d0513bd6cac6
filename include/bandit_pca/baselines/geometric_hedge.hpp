#pragma once

#include <Eigen/Cholesky>
#include <bandit_pca/baselines/bandit_rates.hpp>
#include <bandit_pca/baselines/sphere_net.hpp>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/kernels/inner_products.hpp>
#include <bandit_pca/sampling/softmax_distribution.hpp>
#include <cstdint>

namespace bandit_pca {

struct GeometricHedgeOptions {
  /// Left out, 1/(20p), where p is the number of real unknowns in L.
  std::optional<double> eta = std::nullopt;
  /// The share γ of uniform exploration, at least 1e-6. Left out, the nearest to ηp.
  std::optional<double> gamma = std::nullopt;
  /// The net's steps m along each real coordinate. Left out, the most, from 2 to 32, that give no
  /// more than 4,096 points.
  std::optional<Index> resolution = std::nullopt;
  Seed seed = 0;
};

/// Exponential weights over a net of N unit vectors, as a linear bandit: w*Lw = φ(w)ᵀθ, where φ(w)
/// lists the p real numbers in ww*. It estimates θ by least squares, as ℓ·E[φφᵀ]⁻¹φ(w).
///
/// A round is O(Np²), and N grows exponentially with d: it is for d up to about 4.
template <AnyScalar S = double>
class GeometricHedge {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = GeometricHedgeOptions;

  explicit GeometricHedge(Index dimension, const Options& options = {})
      : GeometricHedge(detail::SphereNet<Scalar>(dimension, options.resolution), options) {}

  const Action& predict() {
    if (pending_.start()) {
      played_ = weights_.draw(random_);
      action_ = net_.col(played_);
    }
    return action_;
  }

  void update(double loss) {
    pending_.answer(loss);
    factor_moments();
    estimate_ = cholesky_.solve(features_.row(played_).transpose());
    log_weights_.noalias() -= rates_.eta * loss * (features_ * estimate_);
    weights_.renormalise(log_weights_);
    ++rounds_;
  }

  /// Drops the pending probe, whose measurement failed.
  void discard() { pending_.discard(); }

  /// The heaviest point of the net.
  [[nodiscard]] Action best() const { return net_.col(detail::most_index(log_weights_)); }

  /// The net's points as columns, and the weight and the probability of each.
  [[nodiscard]] Matrix<Scalar> net() const { return net_; }
  [[nodiscard]] Vector<double> weights() const { return weights_.weights(); }
  [[nodiscard]] Vector<double> probabilities() const { return weights_.probabilities(); }

  [[nodiscard]] Index dimension() const { return action_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  /// Keeps E[φφᵀ] far from singular when one point has all the weight.
  static constexpr double least_gamma = 1e-6;

  GeometricHedge(const detail::SphereNet<Scalar>& net, const Options& options)
      : rates_(rates(static_cast<double>(unknowns(net.dimension())), options)),
        net_(net.points()),
        features_(features_of(net_)),
        chances_(Vector<double>::Zero(net.size())),
        scaled_(features_),
        moments_(Matrix<double>::Identity(features_.cols(), features_.cols())),
        cholesky_(moments_),
        estimate_(Vector<double>::Zero(features_.cols())),
        log_weights_(Vector<double>::Zero(net.size())),
        weights_(net.size(), rates_.gamma),
        action_(net_.col(0)),
        random_(options.seed) {}

  static Index unknowns(Index d) { return d + real_parts<Scalar> * d * (d - 1) / 2; }

  static detail::BanditRates rates(double p, const Options& options) {
    const double eta = detail::require_positive("eta", options.eta.value_or(1 / (20 * p)));
    const double gamma = options.gamma.value_or(std::clamp(eta * p, least_gamma, 1.0));
    return {eta, detail::require_between("gamma", gamma, least_gamma, 1)};
  }

  /// Row n is φ of point n. The estimated losses do not depend on how its entries are scaled.
  static Matrix<double> features_of(const Matrix<Scalar>& net) {
    using Wide = DoubleOf<Scalar>;
    Matrix<double> features(net.cols(), unknowns(net.rows()));
    for (Index n = 0; n < net.cols(); ++n) {
      for (Index i = 0, k = 0; i < net.rows(); ++i) {
        for (Index j = 0; j <= i; ++j) {
          const Wide entry = Wide(net(i, n)) * Eigen::numext::conj(Wide(net(j, n)));
          features(n, k++) = std::real(entry);
          if (ComplexScalar<Scalar> && j < i) features(n, k++) = std::imag(entry);
        }
      }
    }
    return features;
  }

  void factor_moments() {
    chances_ = weights_.probabilities();
    for (Index k = 0; k < scaled_.cols(); ++k) {
      scaled_.col(k) = features_.col(k).cwiseProduct(chances_);
    }
    detail::inner_products<double>(scaled_, features_, moments_, true);
    cholesky_.compute(moments_);
  }

  detail::BanditRates rates_;
  Matrix<Scalar> net_;
  Matrix<double> features_;
  Vector<double> chances_;
  Matrix<double> scaled_;
  /// E[φφᵀ].
  Matrix<double> moments_;
  Eigen::LLT<Matrix<double>> cholesky_;
  /// The estimate of θ, for a loss of 1.
  Vector<double> estimate_;
  Vector<double> log_weights_;
  detail::SoftmaxDistribution weights_;
  Action action_;
  Index played_ = 0;
  Random random_;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
