#pragma once

#include <Eigen/Eigenvalues>
#include <bandit_pca/core/centring.hpp>
#include <bandit_pca/simulation/environment.hpp>
#include <bandit_pca/simulation/sequence.hpp>
#include <optional>

namespace bandit_pca {

struct SubspaceSamplesOptions {
  /// Whether the loss is that of the centred sample, as a learner that centres counts it. The
  /// feedback is the raw sample either way. Left out, a `Simulation` sets it as its learner has it.
  std::optional<bool> center = std::nullopt;
};

/// For learners that play subspaces: an orthonormal d×k basis U costs ‖x − UU*x‖² on the sample x.
template <AnyScalar Scalar = double>
class SubspaceSamples {
 public:
  using Action = Matrix<Scalar>;

  SubspaceSamples(Index dimension, Index rank, Sequence<Vector<Scalar>> samples,
                  SubspaceSamplesOptions options = {})
      : sequence_(detail::require_sequence(std::move(samples))),
        basis_(dimension,
               detail::require_count("rank", rank, 1, detail::require_dense_dimension(dimension))),
        center_(options.center),
        centring_(dimension, center_.value_or(false)),
        scatter_(Matrix<Wide>::Zero(dimension, dimension)) {}

  /// Stands in for the option `center`, if that was left out and no round has been played.
  void default_center(bool center) {
    if (!center_ && centring_.count() == 0) centring_ = {centring_.dimension(), center};
  }

  Response<const Vector<Scalar>&> respond(const Action& basis) {
    detail::copy_matrix("action", basis, basis_);
    sample_ = sequence_(centring_.count());
    const Vector<Wide>& x = centring_.add(sample_);
    scatter_.template selfadjointView<Eigen::Lower>().rankUpdate(x);
    double loss = x.squaredNorm();
    for (Index k = 0; k < basis_.cols(); ++k) loss -= std::norm(basis_.col(k).dot(x));
    return {sample_, loss};
  }

  /// The loss of batch PCA.
  [[nodiscard]] double best_loss() const {
    return Eigen::SelfAdjointEigenSolver<Matrix<Wide>>(scatter_, Eigen::EigenvaluesOnly)
        .eigenvalues()
        .head(basis_.rows() - basis_.cols())
        .sum();
  }

 private:
  using Wide = DoubleOf<Scalar>;

  Sequence<Vector<Scalar>> sequence_;
  Matrix<Wide> basis_;
  Vector<Scalar> sample_;
  std::optional<bool> center_;
  detail::Centring<Scalar> centring_;
  /// Only the lower triangle is kept.
  Matrix<Wide> scatter_;
};

}  // namespace bandit_pca
