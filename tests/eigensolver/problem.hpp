#pragma once

#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>
#include <support/seeds.hpp>

namespace support {

/// A matrix with these rising losses, along random directions. Those that equal the middle one take
/// no time to read.
template <bp::AnyScalar Scalar = double>
struct Problem {
  using Wide = bp::DoubleOf<Scalar>;
  using Solver = bp::BanditEigensolver<Scalar>;

  Problem(Eigen::VectorXd all, Index rank, int seed)
      : losses(std::move(all)), k(rank), level(losses[losses.size() / 2]), random(seed, 1) {
    for (Index i = 0; i < losses.size(); ++i) {
      if (i < k || losses[i] != level) excess.push_back(losses[i] - level);
    }
    axes = random_orthonormal<Wide>(losses.size(), std::ssize(excess), random);
  }

  [[nodiscard]] Solver solver(int seed) const { return Solver(losses.size(), k, {.seed = seed}); }

  [[nodiscard]] double loss(const bp::Vector<Scalar>& probe) const {
    const auto& w = probe.template cast<Wide>();
    double sum = level * w.squaredNorm();
    for (Index i = 0; i < axes.cols(); ++i) sum += excess[i] * std::norm(axes.col(i).dot(w));
    return sum;
  }

  double read(const bp::Vector<Scalar>& probe, double noise) {
    return loss(probe) + noise * random.normal();
  }

  void play(Solver& learner, double noise, double rounds) {
    while (learner.rounds() < rounds) learner.update(read(learner.predict(), noise));
  }

  [[nodiscard]] double error(const Solver& learner) const {
    bp::Matrix<Wide> rest = learner.eigenvectors().template cast<Wide>();
    for (Index j = 0; j < k; ++j) {
      for (Index i = 0; i < k; ++i) rest.col(j) -= axes.col(i).dot(rest.col(j)) * axes.col(i);
    }
    return rest.squaredNorm();
  }

  /// The limit on the error, times the readings, under additive noise.
  [[nodiscard]] double limit(double noise) const {
    double sum = 0;
    for (Index i = 0; i < k; ++i)
      sum += (losses.tail(losses.size() - k).array() - losses[i]).inverse().sum();
    return std::pow(bp::real_parts<Scalar> * noise * sum, 2);
  }

  Eigen::VectorXd losses;
  Index k;
  double level;
  bp::Random random;
  std::vector<double> excess;
  bp::Matrix<Wide> axes;
};

inline Eigen::VectorXd geometric(Index d, double condition) {
  return Eigen::VectorXd::LinSpaced(d, 0, std::log(condition)).array().exp();
}

/// The losses 0, then 1s, and `high` for the last.
inline Eigen::VectorXd spike(Index d, double high = 1) {
  Eigen::VectorXd losses = Eigen::VectorXd::Ones(d);
  losses[0] = 0;
  losses[d - 1] = high;
  return losses;
}

/// These top gains, and 0 elsewhere.
inline Eigen::VectorXd spikes(Index d, const std::vector<double>& gains) {
  Eigen::VectorXd losses = Eigen::VectorXd::Zero(d);
  for (Index i = 0; i < std::ssize(gains); ++i) losses[i] = -gains[i];
  return losses;
}

}  // namespace support
