#pragma once

#include <Eigen/Eigenvalues>
#include <bandit_pca/simulation/noise.hpp>

namespace bandit_pca {

struct SampleStreamOptions {
  /// Whether to take the samples in turn, starting again after the last, instead of at random.
  bool in_order = false;
  /// The standard deviation σ of the Gaussian noise on each reading.
  double noise = 0;
  Seed seed = 0;
};

/// Bandit PCA on data: each round hides one sample x, and a unit vector w costs −|x*w|². With a
/// single sample it is phase retrieval. A round is O(d).
template <AnyScalar Scalar = double>
class SampleStream {
 public:
  using Action = Vector<Scalar>;

  /// `samples` has one sample in each column.
  template <ExpressionOf<Scalar> Source>
  explicit SampleStream(const Source& samples, const SampleStreamOptions& options = {})
      : noise_({.noise = options.noise, .seed = options.seed}),
        in_order_(options.in_order),
        samples_(detail::require_dense_dimension(samples.rows()),
                 detail::require_count("the number of samples", samples.cols(), 1, max_dimension)),
        counts_(Vector<double>::Zero(samples.cols())) {
    detail::copy_matrix("samples", samples, samples_);
  }

  Response<double> respond(const Action& direction) {
    detail::require_count("the size of action", direction.size(), samples_.rows(), samples_.rows());
    const Index k =
        in_order_ || samples_.cols() == 1 ? next_ : noise_.random().index(samples_.cols());
    const double gain = std::norm(DoubleOf<Scalar>(samples_.col(k).dot(direction)));
    detail::require_finite("the action's loss", gain);
    ++counts_[k];
    next_ = k + 1 < samples_.cols() ? k + 1 : 0;
    return noise_.read(-gain);
  }

  /// Minus the top eigenvalue of Σxx* over the rounds so far, which takes an eigendecomposition.
  [[nodiscard]] double best_loss() const {
    const Wide scaled =
        samples_.template cast<DoubleOf<Scalar>>() * counts_.cwiseSqrt().asDiagonal();
    // Both products have the same top eigenvalue, so take the smaller.
    const Wide tall = scaled.rows() >= scaled.cols() ? scaled : Wide(scaled.adjoint());
    const Wide gram = tall.adjoint() * tall;
    return -Eigen::SelfAdjointEigenSolver<Wide>(gram, Eigen::EigenvaluesOnly)
                .eigenvalues()
                .maxCoeff();
  }

  [[nodiscard]] const Matrix<Scalar>& samples() const { return samples_; }

 private:
  using Wide = Matrix<DoubleOf<Scalar>>;

  Noise noise_;
  bool in_order_;
  Matrix<Scalar> samples_;
  Vector<double> counts_;
  Index next_ = 0;
};

}  // namespace bandit_pca
