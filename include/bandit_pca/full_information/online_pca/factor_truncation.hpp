#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/inner_products.hpp>
#include <bandit_pca/kernels/strip_product.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>

namespace bandit_pca::detail {

/// Cuts FF* down to as few eigenpairs as its k leading ones allow.
///
/// A cut takes from no direction more than the largest eigenvalue dropped. While the sum b of those
/// stays below 2% of the kth eigenvalue, each of the first k is within 2% of the uncut one.
/// What `max_rank` forces out beyond that is remembered as a few random combinations.
template <AnyScalar Scalar>
class FactorTruncation {
 public:
  FactorTruncation(Index dimension, Index rank, Index max_rank)
      : rank_(rank), max_rank_(max_rank), dropped_(dimension, 0) {}

  [[nodiscard]] Index max_rank() const { return max_rank_; }

  /// Makes room for an F of so many columns.
  void reserve(Index columns) {
    solver_.reserve(columns);
    mix_.resize(columns + probes(), columns + probes());
    product_.reserve(columns + probes());
  }

  /// Writes the new F over the first columns of the old, and returns their number.
  Index truncate(Eigen::Ref<Matrix<Scalar>> factor) {
    const Index size = factor.cols();
    inner_products<Scalar>(factor, factor, solver_.start(size), true);
    solver_.solve();
    const Index count = choose_rank(factor.rows());
    solver_.leading_vectors(mix_.topLeftCorner(size, count));
    const Index extra = count == max_rank_ ? mix_dropped(size, count) : 0;
    const auto columns_after = [&](Index first) {
      return [&, first](Index j) { return j < first ? &factor(0, j) : &dropped_(0, j - first); };
    };
    const auto weights = [this](Index j) { return &mix_(0, j); };
    product_.multiply_tall(factor.rows(), size + extra, count + extra, columns_after(size), weights,
                           columns_after(count));
    return count;
  }

  /// An unbiased estimate of the scatter along a unit vector that cuts at `max_rank` have taken.
  [[nodiscard]] double dropped_along(const Vector<Scalar>& direction) const {
    return inner_products<Scalar>(dropped_, direction).squaredNorm() / probes();
  }

 private:
  static constexpr double allowed_error = 0.02;
  /// Eigenvalues below this share of the largest are rounding error.
  static constexpr double resolution = 1e-14;

  /// With s of them, `dropped_along` has a relative standard error of √(2/s).
  [[nodiscard]] Index probes() const { return std::clamp<Index>(max_rank_ / 4, 8, 64); }

  /// Extends the kept eigenvectors V in `mix_`, so that the product also adds F(I − VV*)Ω to the
  /// dropped combinations, for a normal Ω. Returns their number.
  Index mix_dropped(Index size, Index count) {
    if (dropped_.cols() == 0) dropped_.setZero(dropped_.rows(), probes());
    mix_.middleRows(size, probes()).setZero();
    for (Index j = 0; j < probes(); ++j) {
      auto weights = mix_.col(count + j).head(size);
      for (Scalar& weight : weights) weight = random_.normal<Scalar>();
      for (Index i = 0; i < count; ++i) {
        const auto kept = mix_.col(i).head(size);
        add_scaled(weights, -kept.dot(weights), kept);
      }
      mix_(size + j, count + j) = 1;
    }
    return probes();
  }

  Index choose_rank(Index dimension) {
    const auto values = solver_.values();
    const Index nonzero = (values.array() > (std::max)(resolution * values(0), 1e-280)).count();
    const Index most = (std::min)({nonzero, max_rank_, dimension});
    Index count = (std::min)(2 * rank_ + 4, most);
    while (count < most && error_ + values(count) > allowed_error * values(rank_ - 1)) ++count;
    if (count < nonzero) error_ += values(count);
    return count;
  }

  friend class Archive;
  void fields(Archive& archive) {
    Index count = dropped_.cols();
    archive(error_, random_);
    archive.columns(dropped_, count);
    archive.require(error_ >= 0 && error_ <= 1e280);
    archive.require((count == 0 || count == probes()) && magnitude(dropped_) <= 1e135);
  }

  Index rank_;
  Index max_rank_;
  /// b.
  double error_ = 0;
  Matrix<Scalar> dropped_;
  Random random_;

  HermitianSolver<Scalar> solver_;
  Matrix<Scalar> mix_;
  StripProduct<Scalar> product_;
};

}  // namespace bandit_pca::detail
