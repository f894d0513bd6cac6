#pragma once

#include <bandit_pca/core/random.hpp>
#include <functional>
#include <support/scalars.hpp>

/// Oracles: plain dense arithmetic in complex doubles, whatever the scalar under test. They are not
/// templates, so that Eigen's solvers are compiled once.
namespace support {

using Dense = Eigen::MatrixXcd;

template <bp::Expression Source>
Dense dense(const Source& source) {
  return source.template cast<std::complex<double>>();
}

struct Spectrum {
  Eigen::VectorXd values;  // ascending
  Dense vectors;
};

Spectrum spectrum(const Dense& hermitian);

/// U·diag(values)·U*.
Dense compose(const Dense& vectors, const Eigen::VectorXd& values);

/// `function` of a Hermitian matrix, such as its exponential or logarithm.
Dense apply(const Dense& hermitian, const std::function<double(double)>& function);

/// a·b.
Dense product(const Dense& a, const Dense& b);

/// a·b*.
Dense outer(const Dense& a, const Dense& b);

/// x·x*: for orthonormal columns, their projector.
Dense outer(const Dense& x);

/// w*·L·w, summed over the columns of w.
double quadratic(const Dense& hermitian, const Dense& w);

/// The largest entry of |a − b|; NaN if there is one.
double distance(const Dense& a, const Dense& b);

/// The largest entry of |U*U − I|.
double orthonormality_error(const Dense& columns);

/// Orthonormal columns with the same span. Real ones stay real.
Dense orthonormalised(const Dense& columns);

/// Drops to `Scalar`, and so drops the imaginary part if that is real.
template <bp::AnyScalar Scalar>
bp::Matrix<Scalar> narrow(const Dense& matrix) {
  if constexpr (bp::ComplexScalar<Scalar>) {
    return matrix.cast<Scalar>();
  } else {
    return matrix.real().cast<Scalar>();
  }
}

template <bp::AnyScalar Scalar>
bp::Matrix<Scalar> random_orthonormal(Index rows, Index columns, bp::Random& random) {
  return narrow<Scalar>(orthonormalised(dense(random.normal_matrix<Scalar>(rows, columns))));
}

/// A Hermitian matrix with random eigenvectors, and eigenvalues uniform on [least, most].
template <bp::AnyScalar Scalar>
bp::Matrix<Scalar> random_hermitian(Index d, bp::Random& random, double least = -1,
                                    double most = 1) {
  Eigen::VectorXd values(d);
  for (double& value : values) value = least + (most - least) * random.uniform();
  return narrow<Scalar>(
      compose(orthonormalised(dense(random.normal_matrix<Scalar>(d, d))), values));
}

}  // namespace support
