#pragma once

#include <Eigen/Cholesky>
#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <complex>
#include <vector>

/// Standard tomography of a pure state: random projections, and a maximum-likelihood fit. It keeps
/// every probe, and a fit takes O(T·d²). The loss is −1 for a yes and 0 for a no.
class LikelihoodTomography {
 public:
  using Scalar = std::complex<double>;
  using Action = Eigen::VectorXcd;
  using Feedback = double;
  using Index = Eigen::Index;

  /// It is told the share of white noise in the state, which no other learner is.
  LikelihoodTomography(Index dimension, double depolarised, bandit_pca::Seed seed)
      : spectral_(dimension, {.seed = seed}), depolarised_(depolarised) {}

  const Action& predict() { return spectral_.predict(); }

  void update(double loss) {
    probes_.insert(probes_.end(), predict().begin(), predict().end());
    answers_.push_back(-loss);
    spectral_.update(loss);
  }

  /// Fisher scoring, from the spectral estimate.
  [[nodiscard]] Action best() const {
    Action state = spectral_.best();
    for (int iteration = 0; iteration < iterations && rounds() > 0; ++iteration) {
      state = (state + scoring_step(state)).normalized();
    }
    return state;
  }

  [[nodiscard]] Index dimension() const { return spectral_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return spectral_.rounds(); }

 private:
  static constexpr int iterations = 6;

  /// In the real and imaginary parts of a change at right angles to `state`.
  [[nodiscard]] Action scoring_step(const Action& state) const {
    const Index d = dimension();
    const auto shots = static_cast<Index>(answers_.size());
    // A chance is known no better than the state is, so none counts as smaller than that.
    const double least_variance = static_cast<double>(d) / static_cast<double>(shots);
    Eigen::MatrixXd slopes(2 * d, shots);
    Eigen::VectorXd residuals(shots);
    for (Index t = 0; t < shots; ++t) {
      const Eigen::Map<const Action> probe(&probes_[t * d], d);
      const Scalar overlap = probe.dot(state);
      const double chance =
          (1 - depolarised_) * std::norm(overlap) + depolarised_ / static_cast<double>(d);
      const double scale = 1 / std::sqrt(chance * (1 - chance) + least_variance);
      const auto slope =
          2 * (1 - depolarised_) * scale * (overlap * probe - std::norm(overlap) * state);
      slopes.col(t) << slope.real(), slope.imag();
      residuals[t] = scale * (answers_[t] - chance);
    }
    // The ridge is the prior of a random state. It also fixes the length and the phase.
    Eigen::MatrixXd information = slopes * slopes.transpose();
    information.diagonal().array() += static_cast<double>(2 * d);
    const Eigen::VectorXd step = information.llt().solve(slopes * residuals);
    return step.head(d) + Scalar(0, 1) * step.tail(d);
  }

  bandit_pca::PhaseRetrieval<Scalar> spectral_;
  double depolarised_;
  std::vector<Scalar> probes_;
  std::vector<double> answers_;
};
