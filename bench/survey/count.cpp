#include "count.hpp"
#include <Eigen/Eigenvalues>
#include <bandit_pca/core/random.hpp>
#include <memory>

namespace survey {
namespace {

using Array = Eigen::ArrayXd;

/// Copies of a step share its memory.
template <std::invocable Step>
Count counted(Step step) {
  return {{[shared = std::make_shared<Step>(std::move(step))] { (*shared)(); }}};
}

Array uniform_array(Index size) {
  bp::Random random;
  Array values(size);
  for (double& value : values) value = 1 - random.uniform();
  return values;
}

/// A step that is given two vectors with entries in (0, 1], and writes the second.
template <std::invocable<const Array&, Array&> Step>
Count on_vectors(Index size, Step step) {
  return counted(
      [step, x = uniform_array(size), y = uniform_array(size)]() mutable { step(x, y); });
}

}  // namespace

Count operator+(Count first, const Count& second) {
  first.steps.insert(first.steps.end(), second.steps.begin(), second.steps.end());
  return first;
}

Count operator*(Index times, const Count& count) {
  Count all;
  for (Index k = 0; k < times; ++k) all = std::move(all) + count;
  return all;
}

Count fixed_cost() {
  return counted([x = 1.0]() mutable { x = std::log(2 + 1 / std::sqrt(x)); });
}

Count pass(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) { y = 0.5 * y + x; });
}

Count exps(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) { y = x.exp(); });
}

Count logs(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) { y = x.log(); });
}

Count divisions(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) { y = x / (x + y); });
}

Count root_steps(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) {
    for (Index i = 0; i < x.size(); ++i) y[i] = x[i] / (1 + std::sqrt(y[i]));
  });
}

Count scan(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) {
    double sum = 0;
    for (Index i = 0, listed = 0; i < x.size(); ++i) {
      y[listed] = sum += x[i];
      listed += static_cast<Index>(x[i] > 0.5);
    }
  });
}

Count uniforms(Index size) {
  return counted([random = bp::Random(), y = Array(size)]() mutable {
    for (double& value : y) value = random.uniform();
  });
}

Count normals(Index size) {
  return counted([random = bp::Random(), y = Array(size)]() mutable { random.fill_normal(y); });
}

Count sorting(Index size) {
  return on_vectors(size, [](const Array& x, Array& y) {
    y = x;
    std::sort(y.begin(), y.end());
  });
}

Count transposed_pass(Index rows) {
  return counted([a = bp::Matrix<double>(bp::Matrix<double>::Ones(rows, rows))] {
    double most = 0;
    for (Index j = 0; j < a.cols(); ++j) {
      most += (a.col(j).head(j + 1) - a.row(j).head(j + 1).transpose()).cwiseAbs().maxCoeff();
    }
    use(most);
  });
}

Count allocation(Index bytes) {
  return counted([bytes] { use(std::vector<char>(bytes, 1).front()); });
}

template <bp::AnyScalar Scalar>
Count matvec(Index rows, Index columns) {
  using Vector = bp::Vector<Scalar>;
  return counted([a = bp::Matrix<Scalar>(bp::Matrix<Scalar>::Ones(rows, columns)),
                  x = Vector(Vector::Ones(rows)),
                  y = Vector(columns)]() mutable { y.noalias() = a.adjoint() * x; });
}

template <bp::RealScalar Real>
Count real_product(Index rows, Index terms, Index columns) {
  using Matrix = bp::Matrix<Real>;
  return counted([a = Matrix(Matrix::Ones(rows, terms)), b = Matrix(Matrix::Ones(terms, columns)),
                  c = Matrix(rows, columns)]() mutable { c.noalias() = a * b; });
}

template <bp::AnyScalar Wide>
Count eigenvalues(Index size) {
  using Solver = Eigen::SelfAdjointEigenSolver<bp::Matrix<Wide>>;
  return counted([a = bp::Random().normal_matrix<Wide>(size, size),
                  solver = Solver(size)]() mutable { solver.compute(a, Eigen::EigenvaluesOnly); });
}

template Count matvec<double>(Index, Index);
template Count real_product<double>(Index, Index, Index);
#ifndef __clang_analyzer__  // These would show clang-tidy only more of Eigen.
template Count matvec<float>(Index, Index);
template Count matvec<std::complex<float>>(Index, Index);
template Count matvec<std::complex<double>>(Index, Index);
template Count real_product<float>(Index, Index, Index);
template Count eigenvalues<double>(Index);
template Count eigenvalues<std::complex<double>>(Index);
#endif

}  // namespace survey
