#pragma once

#include <bandit_pca/baselines/set_losses.hpp>
#include <bandit_pca/baselines/subspace_scatter.hpp>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <optional>
#include <utility>

namespace bandit_pca {

struct PerturbedSubspaceLeaderOptions {
  /// The noise is (G + G*)/(2η), for a matrix G of standard normals. Left out,
  /// η = √(k·√d / Σ‖x‖⁴) over the rounds so far.
  std::optional<double> eta = std::nullopt;
  bool center = false;
  Seed seed = 0;
};

/// Follow the perturbed leader for subspaces: each round, adds fresh Hermitian Gaussian noise to
/// the scatter matrix and plays the k leading eigenvectors, in O(d³).
template <AnyScalar ScalarType = double>
class PerturbedSubspaceLeader {
 public:
  using Scalar = ScalarType;
  using Action = Matrix<Scalar>;
  using Feedback = Vector<Scalar>;
  using Options = PerturbedSubspaceLeaderOptions;

  explicit PerturbedSubspaceLeader(Index dimension, Index rank, Options options = {})
      : eta_(detail::require_baseline_rate(options.eta)),
        scatter_(dimension, rank, options.center),
        random_(options.seed),
        normals_(dimension, dimension) {}

  const Action& predict() {
    if (std::exchange(pending_, true)) return action_;
    random_.fill_normal(normals_);
    action_ = scatter_.leading(scatter_.lower() + noise() / 2 * (normals_ + normals_.adjoint()));
    return action_;
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    size_ = std::hypot(size_, scatter_.add(sample));
    pending_ = false;
  }

  /// The leader, unperturbed.
  [[nodiscard]] Action best() const { return scatter_.leader(); }
  [[nodiscard]] bool centers() const { return scatter_.centers(); }
  [[nodiscard]] Index dimension() const { return scatter_.dimension(); }
  [[nodiscard]] std::int64_t rounds() const { return scatter_.rounds(); }

 private:
  [[nodiscard]] double noise() const {
    if (eta_) return 1 / *eta_;
    return size_ / std::sqrt(static_cast<double>(scatter_.rank()) * std::sqrt(dimension()));
  }

  std::optional<double> eta_;
  detail::SubspaceScatter<Scalar> scatter_;
  Random random_;
  /// √Σ‖x‖⁴.
  double size_ = 0;
  Matrix<DoubleOf<Scalar>> normals_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
