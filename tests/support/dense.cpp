#include <Eigen/Eigenvalues>
#include <support/dense.hpp>

namespace support {

Spectrum spectrum(const Dense& hermitian) {
  const Eigen::SelfAdjointEigenSolver<Dense> solver(hermitian);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Dense compose(const Dense& vectors, const Eigen::VectorXd& values) {
  return outer(vectors * values.asDiagonal(), vectors);
}

Dense apply(const Dense& hermitian, const std::function<double(double)>& function) {
  auto [values, vectors] = spectrum(hermitian);
  for (double& value : values) value = function(value);
  return compose(vectors, values);
}

Dense product(const Dense& a, const Dense& b) { return a * b; }

Dense outer(const Dense& a, const Dense& b) { return product(a, b.adjoint()); }

Dense outer(const Dense& x) { return outer(x, x); }

double quadratic(const Dense& hermitian, const Dense& w) {
  return w.conjugate().cwiseProduct(product(hermitian, w)).sum().real();
}

double distance(const Dense& a, const Dense& b) {
  return (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

double orthonormality_error(const Dense& columns) {
  return distance(outer(columns.adjoint()), Dense::Identity(columns.cols(), columns.cols()));
}

Dense orthonormalised(const Dense& columns) {
  Dense basis = columns;
  for (Index k = 0; k < basis.cols(); ++k) {
    for (Index pass = 0; pass < 2 * k; ++pass) {
      basis.col(k) -= basis.col(pass % k).dot(basis.col(k)) * basis.col(pass % k);
    }
    basis.col(k).normalize();
  }
  return basis;
}

}  // namespace support
