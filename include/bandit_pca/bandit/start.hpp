#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <bandit_pca/kernels/column_kernels.hpp>
#include <cmath>
#include <optional>

namespace bandit_pca {

/// A direction that is believed to be good. See `guess`.
template <AnyScalar Scalar>
struct Guess {
  Vector<Scalar> direction;
  std::optional<double> strength;
};

/// A basis to start in. See `in_basis`.
template <AnyScalar Scalar>
struct StartingBasis {
  Matrix<Scalar> unitary;
};

/// Starts `BanditPca` from `vector`, of any length but 0, as if `strength` rounds had shown it to
/// be best: by default 10d. The first ten rounds check it, and a guess that does worse than other
/// directions is dropped.
template <Expression Source>
auto guess(const Source& vector, std::optional<double> strength = std::nullopt) {
  using Wide =
      std::conditional_t<ComplexScalar<typename Source::Scalar>, std::complex<double>, double>;
  if (vector.rows() != 1 && vector.cols() != 1)
    detail::fail("guess must be a vector, but is ", vector.rows(), "x", vector.cols());
  Vector<Wide> direction(detail::require_dense_dimension(vector.size()));
  detail::copy_vector("guess", vector, direction);
  return Guess<Wide>{std::move(direction), strength};
}

/// Starts `BanditPca` with the columns of `unitary` as its directions.
template <Expression Source>
StartingBasis<typename Source::Scalar> in_basis(const Source& unitary) {
  const Index dimension = detail::require_dense_dimension(unitary.rows());
  detail::require_count("the basis's number of columns", unitary.cols(), dimension, dimension);
  return {unitary.matrix()};
}

namespace detail {

/// Turns `basis` from the identity into a unitary matrix whose first column is `direction`,
/// normalised: a Householder reflection, with that column's phase put right.
template <AnyScalar Scalar, AnyScalar Given>
void complete_basis(const Vector<Given>& direction, Matrix<Scalar>& basis) {
  using Wide = DoubleOf<Scalar>;
  Vector<Wide> unit(basis.rows());
  copy_vector("guess", direction, unit);
  const double largest = require_positive("the guess's largest entry", unit.cwiseAbs().maxCoeff());
  for (Wide& entry : unit) entry /= largest;
  unit.normalize();
  const double first = std::abs(unit[0]);
  Vector<Scalar> normal = unit.template cast<Scalar>();
  normal[0] = Scalar(unit[0] + (first > 1e-150 ? unit[0] / first : Wide(1)));
  for (Index j = 1; j < basis.cols(); ++j) {
    const auto part = Scalar(Eigen::numext::conj(unit[j]) * (-1 / (1 + first)));
    add_scaled<Scalar>(basis.rows(), 1, &basis(0, j), part, normal.data());
  }
  basis.col(0) = unit.template cast<Scalar>();
}

/// Copies `unitary`, which must be so up to single precision, and polishes off its rounding.
template <AnyScalar Scalar, AnyScalar Given>
void copy_unitary(const Matrix<Given>& unitary, Matrix<Scalar>& basis) {
  copy_matrix("basis", unitary, basis);
  flush_tiny(basis.size() * real_parts<Scalar>, parts(basis.data()));
  for (int pass = 0; pass < 2; ++pass) {
    Matrix<Scalar> excess = basis.adjoint() * basis;
    excess.diagonal().array() -= 1;
    const double error = std::sqrt(excess.cwiseAbs2().template maxCoeff<Eigen::PropagateNaN>());
    require_between("the largest entry of basis* basis - I", error, 0, 1e-4);
    if (error < 64 * Eigen::NumTraits<Scalar>::epsilon()) return;
    excess *= RealOf<Scalar>{0.5};
    basis -= basis * excess;
  }
}

}  // namespace detail
}  // namespace bandit_pca
