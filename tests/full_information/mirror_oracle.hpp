#pragma once

#include <algorithm>
#include <bandit_pca/full_information/capped_gd.hpp>
#include <bandit_pca/full_information/capped_meg.hpp>
#include <bandit_pca/full_information/gain_meg.hpp>
#include <fstream>
#include <optional>
#include <support/dense.hpp>
#include <vector>

namespace mirror {

using support::Dense;

/// The learners' formulas on whole matrices, by exponentials, logarithms and bisection: a matrix
/// 0 ⪯ P ⪯ I of trace `total`, moved against each loss.
class Oracle {
 public:
  Oracle(Index d, Index total, bool entropic, std::optional<double> eta, double share = 0)
      : total_(static_cast<double>(total)),
        entropic_(entropic),
        eta_(eta),
        share_(share),
        uniform_(Dense::Identity(d, d) * (total_ / static_cast<double>(d))),
        radius_(entropic ? total_ * std::log(d / total_) : total_ * (d - total_) / (2 * d)),
        matrix_(uniform_),
        start_(coordinates_of(uniform_)),
        coordinates_(start_) {}

  void update(const Dense& loss) {
    if (total_gap_ == 0) total_gap_ = 1e-6 * loss.norm();
    const double eta = eta_.value_or(radius_ / total_gap_);
    const Dense old_matrix = matrix_;
    const Dense old_coordinates = coordinates_;
    project(coordinates_ - eta * loss);
    if (!eta_) {
      const double divergence = entropic_ ? inner(matrix_, coordinates_ - old_coordinates)
                                          : (matrix_ - old_matrix).squaredNorm() / 2;
      total_gap_ += inner(old_matrix - matrix_, loss) - divergence / eta;
      project(start_ + (radius_ / total_gap_ / eta) * (coordinates_ - start_));
    }
    if (share_ > 0) {
      matrix_ = (1 - share_) * matrix_ + share_ * uniform_;
      coordinates_ = coordinates_of(matrix_);
    }
  }

  [[nodiscard]] const Dense& matrix() const { return matrix_; }
  [[nodiscard]] double total_gap() const { return total_gap_; }

  static double inner(const Dense& a, const Dense& b) {
    return a.conjugate().cwiseProduct(b).sum().real();
  }

 private:
  [[nodiscard]] Dense coordinates_of(const Dense& matrix) const {
    return entropic_ ? support::apply(matrix, [](double p) { return std::log(p); }) : matrix;
  }

  void project(const Dense& coordinates) {
    const auto [values, vectors] = support::spectrum(coordinates);
    Eigen::VectorXd clamped = values;
    Eigen::VectorXd probabilities = values;
    double least = -values.maxCoeff() - 50;
    double most = -values.minCoeff() + 50;
    for (int step = 0; step < 80; ++step) {
      const double shift = (least + most) / 2;
      for (Index i = 0; i < values.size(); ++i) {
        const double value = values[i] + shift;
        clamped[i] = entropic_ ? (std::min)(value, 0.0) : std::clamp(value, 0.0, 1.0);
        probabilities[i] = entropic_ ? std::exp(clamped[i]) : clamped[i];
      }
      (probabilities.sum() < total_ ? least : most) = shift;
    }
    coordinates_ = support::compose(vectors, clamped);
    matrix_ = support::compose(vectors, probabilities);
  }

  double total_;
  bool entropic_;
  std::optional<double> eta_;
  double share_;
  Dense uniform_;
  double radius_;
  Dense matrix_;
  Dense start_;
  Dense coordinates_;
  double total_gap_ = 0;
};

/// Columns with a falling spectrum in a random basis, and largest norm 1.
template <bp::AnyScalar Scalar>
Dense random_samples(Index d, Index count, bp::Random& random) {
  Dense samples = support::dense(random.normal_matrix<Scalar>(d, count));
  for (Index i = 0; i < d; ++i) samples.row(i) /= static_cast<double>(i + 1);
  samples /= samples.colwise().norm().maxCoeff();
  return support::product(support::dense(support::random_orthonormal<Scalar>(d, d, random)),
                          samples);
}

/// The first handwritten digits as columns, with largest norm 1.
inline Dense digits(Index count) {
  std::ifstream file(SOURCE_DIR "/examples/data/digits8x8.csv");
  Eigen::MatrixXd pixels = Eigen::MatrixXd::Zero(64, count);
  for (Index t = 0; t < count; ++t) {
    file.ignore(10'000, '\n');
    for (double& pixel : pixels.col(t)) (file >> pixel).ignore();
  }
  return support::dense(pixels / pixels.colwise().norm().maxCoeff());
}

/// The sum of the `count` least eigenvalues: the loss of the best fixed action.
inline double least_sum(const Dense& total, Index count) {
  return support::spectrum(total).values.head(count).sum();
}

/// The η at which the Hedge bounds are least.
inline double tuned_rate(double radius, double best) {
  return std::log1p(std::sqrt(2 * radius / best));
}

inline double hedge_bound(double eta, double radius, double best) {
  return (eta * best + radius) / -std::expm1(-eta);
}

inline const std::vector<std::optional<double>> rates = {0.05, 1.0, 8.0, std::nullopt};

}  // namespace mirror
