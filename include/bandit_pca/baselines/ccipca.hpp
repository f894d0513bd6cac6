#pragma once

#include <algorithm>
#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/core/rank_limit.hpp>
#include <bandit_pca/spectral/gram_schmidt.hpp>
#include <bandit_pca/weights/largest.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca {

struct CcipcaOptions {
  /// How much more a new sample counts than in a plain average (ℓ).
  double amnesia = 2;
  bool center = false;
  /// Draws the starting directions.
  Seed seed = 0;
};

/// Candid covariance-free incremental PCA, a heuristic with no regret bound, in O(dk) a sample.
///
/// Each component v is a running average of x·x*v/‖v‖, and x loses its part along v before the next
/// component sees it. The components are only roughly orthogonal, so `predict` and `best`
/// orthonormalise them, in O(dk²).
template <AnyScalar ScalarType = double>
class Ccipca {
 public:
  using Scalar = ScalarType;
  using Action = Matrix<Scalar>;
  using Feedback = Vector<Scalar>;
  using Options = CcipcaOptions;

  explicit Ccipca(Index dimension, Index rank, Options options = {})
      : amnesia_(detail::require_non_negative("amnesia", options.amnesia)),
        variances_(Vector<double>::Zero(detail::require_rank("rank", dimension, rank))),
        centring_(dimension, options.center),
        directions_(Random(options.seed).normal_matrix<Wide>(dimension, rank)),
        residual_(dimension),
        basis_(dimension, rank),
        action_(dimension, rank) {
    detail::gram_schmidt(directions_, 0, rank);
  }

  const Action& predict() {
    if (std::exchange(pending_, true)) return action_;
    basis_ = directions_;
    detail::gram_schmidt(basis_, 0, basis_.cols());
    action_ = basis_.template cast<Scalar>();
    return action_;
  }

  template <ExpressionOf<Scalar> Source>
  void update(const Source& sample) {
    residual_ = centring_.add(sample);
    const auto t = static_cast<double>(rounds());
    const double kept = (std::max)(1.0, t - amnesia_) / (t + 1);
    const double rounding = 1e-28 * detail::squared_length(residual_) + 1e-290;
    for (Index j = 0; j < variances_.size(); ++j) average_in(j, kept, rounding);
    pending_ = false;
  }

  [[nodiscard]] Action best() const {
    const Vector<Index> order = detail::decreasing_order(variances_);
    Matrix<Wide> basis(dimension(), order.size());
    for (Index j = 0; j < order.size(); ++j) basis.col(j) = directions_.col(order(j));
    detail::gram_schmidt(basis, 0, basis.cols());
    return basis.template cast<Scalar>();
  }

  [[nodiscard]] bool centers() const { return centring_.enabled(); }
  [[nodiscard]] Index dimension() const { return directions_.rows(); }
  [[nodiscard]] std::int64_t rounds() const { return centring_.count(); }

 private:
  using Wide = DoubleOf<Scalar>;

  /// The new v is a·u + b·x, for the old direction u and b = (1 − kept)·x*u. So its length and its
  /// overlap with x follow from x*u and ‖x‖², and u is rewritten only once. A component that
  /// has met nothing but rounding error keeps its starting direction.
  void average_in(Index j, double kept, double rounding) {
    auto direction = directions_.col(j);
    const Wide overlap = residual_.dot(direction);
    const double energy = detail::squared_length(residual_);
    const double scale = kept * variances_(j) + (1 - kept) * energy;
    if (scale < rounding) return;
    const double a = kept * variances_(j) / scale;
    const double step = (1 - kept) / scale;
    const double overlap_gain = a + step * energy;
    const double length = std::sqrt(a * a + step * std::norm(overlap) * (a + overlap_gain));
    if (length < 1e-100) return;
    detail::add_scaled<Wide>(dimension(), a / length, direction.data(), step * overlap / length,
                             residual_.data());
    detail::add_scaled(residual_, -overlap_gain / length * Eigen::numext::conj(overlap), direction);
    variances_(j) = scale * length;
  }

  double amnesia_;
  Vector<double> variances_;
  detail::Centring<Scalar> centring_;
  Matrix<Wide> directions_;
  Vector<Wide> residual_;
  Matrix<Wide> basis_;
  Action action_;
  bool pending_ = false;
};

}  // namespace bandit_pca
