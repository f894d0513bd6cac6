#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <cmath>

/// Checked copies that return their norm. The sum of squares alone clears nearly every input, and
/// only the rest go through the checks of core/arguments.hpp, entry by entry.
namespace bandit_pca::detail {

/// As `copy_vector`.
template <AnyScalar Wide, ExpressionOf<Wide> Source>
double measured_vector(const char* name, const Source& source, Vector<Wide>& workspace) {
  if constexpr (Source::IsVectorAtCompileTime) {
    if (source.size() == workspace.size()) {
      workspace = source.matrix().template cast<Wide>();
      const double square = reals(workspace).squaredNorm();
      if (is_plain_square(square)) return std::sqrt(square);
    }
  }
  copy_vector(name, source, workspace);
  return magnitude(workspace);
}

/// As `copy_hermitian`.
template <AnyScalar Wide, ExpressionOf<Wide> Source>
double measured_hermitian(const char* name, const Source& source, Matrix<Wide>& workspace) {
  if (const Index d = workspace.rows(); source.rows() == d && source.cols() == d) {
    workspace = source.matrix().template cast<Wide>();
    const double square = reals(workspace).squaredNorm();
    double skew = 0;
    for (Index j = 0; j < d; ++j) {
      skew += (workspace.col(j) - workspace.row(j).adjoint()).head(j + 1).squaredNorm();
    }
    // The mean square of the entries is at most the largest.
    const double epsilon = Eigen::NumTraits<typename Source::Scalar>::epsilon();
    if (is_plain_square(square) && skew <= epsilon * square / workspace.size())
      return std::sqrt(square);
  }
  copy_hermitian(name, source, workspace);
  return magnitude(workspace);
}

}  // namespace bandit_pca::detail
