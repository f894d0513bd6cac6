#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/measured_copy.hpp>
#include <utility>

namespace bandit_pca {

/// The matrix weight·xx*. To play many rounds without allocating, keep one and assign its `vector`.
template <AnyScalar Scalar = double>
struct RankOne {
  Vector<Scalar> vector;
  double weight = 1;
};

namespace detail {

/// An Eigen matrix that is not a dense expression: a diagonal or sparse one, or a self-adjoint
/// view.
template <class T, class Scalar>
concept StructuredOf = !Expression<T> && ExpressionOf<Matrix<typename T::Scalar>, Scalar> &&
                       requires(const T& matrix) {
  matrix.derived().rows();
};

/// A real matrix, written out or as a `RankOne`.
template <class T>
concept RealMatrix =
    ExpressionOf<T, double> || std::same_as<T, RankOne<float>> || std::same_as<T, RankOne<double>>;

}  // namespace detail

/// A covariance with the gains of the same round.
template <detail::RealMatrix Covariance>
struct WithGains {
  Covariance covariance;
  Vector<double> gains;
};

namespace detail {

/// Copies a row or column of any size. Its values are for the learner to check.
template <AnyScalar Scalar, ExpressionOf<Scalar> Source>
Vector<Scalar> owned_vector(const char* name, const Source& source) {
  if (source.rows() != 1 && source.cols() != 1) {
    fail(name, " must be a vector, but is ", source.rows(), "x", source.cols());
  }
  return source.derived().matrix().template cast<Scalar>().reshaped();
}

/// Checks the shape first: a wrong diagonal or sparse matrix may be far too large to write out.
template <StructuredOf<std::complex<double>> Source>
Matrix<typename Source::Scalar> written_out(const char* name, const Source& source, Index size) {
  if (source.rows() != require_dense_dimension(size) || source.cols() != size) {
    fail(name, " must be ", size, "x", size, ", but is ", source.rows(), "x", source.cols());
  }
  return Matrix<typename Source::Scalar>(source);
}

/// Copies and checks the vector of `loss`, and returns its norm.
template <AnyScalar Scalar, AnyScalar Wide>
double read_rank_one(const RankOne<Scalar>& loss, Vector<Wide>& workspace) {
  require_finite("the weight of rank_one", loss.weight);
  const double length = measured_vector("the vector of rank_one", loss.vector, workspace);
  return require_between("the norm of the vector of rank_one", length, 0, 1e150);
}

}  // namespace detail

/// Stands for the matrix weight·xx*, and owns a copy of x.
template <Expression Source>
RankOne<typename Source::Scalar> rank_one(const Source& x, double weight = 1) {
  return {detail::owned_vector<typename Source::Scalar>("x", x), weight};
}

/// `SimplexEg`'s feedback for the loss −wᵀg + risk_aversion·wᵀCw. It owns copies of both.
template <ExpressionOf<double> Covariance, ExpressionOf<double> Gains>
WithGains<Matrix<typename Covariance::Scalar>> with_gains(const Covariance& covariance,
                                                          const Gains& gains) {
  return {covariance, detail::owned_vector<double>("gains", gains)};
}

template <detail::StructuredOf<double> Covariance, ExpressionOf<double> Gains>
auto with_gains(const Covariance& covariance, const Gains& gains) {
  return with_gains(detail::written_out("covariance", covariance, gains.size()), gains);
}

template <RealScalar Real, ExpressionOf<double> Gains>
WithGains<RankOne<Real>> with_gains(RankOne<Real> covariance, const Gains& gains) {
  return {std::move(covariance), detail::owned_vector<double>("gains", gains)};
}

}  // namespace bandit_pca
