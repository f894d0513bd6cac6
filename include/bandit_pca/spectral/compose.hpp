#pragma once

#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/kernels/column_kernels.hpp>

namespace bandit_pca::detail {

/// U·diag(values)·U*.
template <AnyScalar Scalar, Expression Values>
Matrix<Scalar> compose(Matrix<Scalar> vectors, const Values& values) {
  flush_tiny(vectors.size() * real_parts<Scalar>, parts(vectors.data()));
  const Matrix<Scalar> scaled = vectors * values.template cast<RealOf<Scalar>>().asDiagonal();
  return scaled * vectors.adjoint();
}

}  // namespace bandit_pca::detail
