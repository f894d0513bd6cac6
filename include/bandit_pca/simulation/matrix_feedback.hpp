#pragma once

#include <bandit_pca/full_information/feedback.hpp>

/// Checks a Hermitian matrix, in either form that learners accept, and writes it out in full.
namespace bandit_pca::detail {

template <AnyScalar Wide, ExpressionOf<Wide> Source>
void expand(const char* name, const Source& matrix, Matrix<Wide>& result) {
  copy_hermitian(name, matrix, result);
}

template <AnyScalar Wide, AnyScalar Scalar>
void expand(const char* name, const RankOne<Scalar>& matrix, Matrix<Wide>& result) {
  Vector<Wide> vector(result.rows());
  read_rank_one(matrix, vector);
  result.noalias() = (matrix.weight * vector) * vector.adjoint();
  require_finite(name, result);
}

}  // namespace bandit_pca::detail
