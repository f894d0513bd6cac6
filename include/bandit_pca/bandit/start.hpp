#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/column_kernels.hpp>
#include <bandit_pca/spectral/householder.hpp>
#include <cmath>
#include <optional>

namespace bandit_pca {

/// Directions that are believed to be good, a column each. See `guess`.
template <AnyScalar Scalar>
struct Guess {
  Matrix<Scalar> directions;
  std::optional<double> strength;
};

/// A basis to start in. See `in_basis`.
template <AnyScalar Scalar>
struct StartingBasis {
  Matrix<Scalar> unitary;
};

namespace detail {

/// A `Guess` can be built or changed by hand, so every learner checks the one that it is given.
template <AnyScalar Scalar>
void require_guess(const Guess<Scalar>& guess) {
  require_count("the guess's number of columns", guess.directions.cols(), 1,
                require_dimension(guess.directions.rows()));
  require_finite("guess", guess.directions);
  if (guess.strength) require_between("strength", *guess.strength, 0, 1e15);
}

}  // namespace detail

/// Starts a learner from a vector, or from the columns of a matrix, of any length but 0, as if
/// `strength` rounds had shown them to be best. The learner checks the guess, and outgrows a wrong
/// one.
template <Expression Source>
auto guess(const Source& directions, std::optional<double> strength = std::nullopt) {
  using Wide =
      std::conditional_t<ComplexScalar<typename Source::Scalar>, std::complex<double>, double>;
  const bool row = directions.rows() == 1;
  const Index dimension = detail::require_dimension(row ? directions.cols() : directions.rows());
  const Index columns = row ? 1 : directions.cols();
  Matrix<Wide> copy(directions.rows(), directions.cols());
  detail::copy_matrix("guess", directions, copy);
  copy.resize(dimension, columns);
  Guess<Wide> made{std::move(copy), strength};
  detail::require_guess(made);
  return made;
}

/// Starts a learner with the columns of `unitary` as its directions.
template <Expression Source>
StartingBasis<typename Source::Scalar> in_basis(const Source& unitary) {
  const Index dimension = detail::require_dense_dimension(unitary.rows());
  detail::require_count("the basis's number of columns", unitary.cols(), dimension, dimension);
  return {unitary.matrix()};
}

namespace detail {

/// Reflects the unitary `basis` so that its first columns are those of the guess, made orthonormal.
template <AnyScalar Scalar, AnyScalar Given>
void place_guess(const Guess<Given>& guess, Matrix<Scalar>& basis) {
  const Index dimension = basis.rows();
  require_guess(guess);
  require_count("the guess's number of rows", guess.directions.rows(), dimension, dimension);
  Vector<Scalar> scaled(dimension);
  for (Index k = 0; k < guess.directions.cols(); ++k) {
    const Given* column = &guess.directions(0, k);
    double largest = 0;
    for (Index i = 0; i < dimension; ++i)
      largest = (std::max<double>)(largest, std::abs(column[i]));
    require_positive("the guess's largest entry", largest);
    for (Index i = 0; i < dimension; ++i) scaled[i] = Scalar(DoubleOf<Given>(column[i]) / largest);
    if (reflect_into_column(scaled.data(), k, basis) < 1e-4) {
      fail("the guess's columns must be independent, but column ", k,
           " is in the span of those before");
    }
  }
}

/// The largest entry of U*U − I, or one near it, in O(d²). A random vector shows which column of
/// that matrix is largest, and the column is then formed.
template <AnyScalar Scalar>
double unitarity_error(const Matrix<Scalar>& basis, Random& random) {
  Vector<Scalar> x(basis.cols());
  random.fill_normal(x);
  Vector<Scalar> excess = basis.adjoint() * (basis * x) - x;
  Index worst = 0;
  if (!all_finite(excess.size(), excess.data())) return 1;
  excess.cwiseAbs2().maxCoeff(&worst);
  excess.noalias() = basis.adjoint() * basis.col(worst);
  excess[worst] -= 1;
  return std::sqrt(excess.cwiseAbs2().maxCoeff());
}

/// Copies `unitary`, which must be so up to single precision. One that is much coarser than
/// `Scalar` is polished, in O(d³).
template <AnyScalar Scalar, AnyScalar Given>
void copy_unitary(const Matrix<Given>& unitary, Matrix<Scalar>& basis) {
  copy_matrix("basis", unitary, basis);
  flush_tiny(basis.size() * real_parts<Scalar>, parts(basis.data()));
  const double fine = std::pow(Eigen::NumTraits<Scalar>::epsilon(), 0.7);
  Random random;
  for (int pass = 0; pass < 2; ++pass) {
    const double error = (std::max)(unitarity_error(basis, random), unitarity_error(basis, random));
    require_between("the largest entry of basis* basis - I", error, 0, 1e-4);
    if (error < fine) return;
    Matrix<Scalar> excess = basis.adjoint() * basis;
    excess.diagonal().array() -= 1;
    excess *= RealOf<Scalar>{0.5};
    basis -= basis * excess;
  }
}

}  // namespace detail
}  // namespace bandit_pca
