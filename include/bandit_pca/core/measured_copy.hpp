#pragma once

#include <bandit_pca/core/arguments.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <cmath>
#include <limits>

/// Checked copies that return their norm. The sum of squares alone clears nearly every input, and
/// only the rest go through the checks entry by entry.
namespace bandit_pca::detail {

/// As `copy_vector`.
template <AnyScalar Wide, ExpressionOf<Wide> Source>
double measured_vector(const char* name, const Source& source, Vector<Wide>& workspace) {
  if constexpr (Source::IsVectorAtCompileTime) {
    if (source.size() == workspace.size()) {
      workspace = source.matrix().template cast<Wide>();
      const double square = squared_length(workspace);
      if (is_plain_square(square)) return std::sqrt(square);
    }
  }
  copy_vector(name, source, workspace);
  return magnitude(workspace);
}

/// As `copy_matrix`, for a matrix that is Hermitian up to the rounding of its own scalar type or
/// the workspace's, whichever is coarser.
template <AnyScalar Scalar, ExpressionOf<Scalar> Source>
double copy_hermitian(const char* name, const Source& source, Matrix<Scalar>& workspace) {
  using Real = RealOf<Scalar>;
  using SourceReal = typename Eigen::NumTraits<typename Source::Scalar>::Real;
  const double epsilon = (std::max<double>)(std::numeric_limits<Real>::epsilon(),
                                            std::numeric_limits<SourceReal>::epsilon());
  const Index d = workspace.rows();
  if (std::same_as<Real, double> && source.rows() == d && source.cols() == d) {
    workspace = source.matrix().template cast<Scalar>();
    const double square = squared_length(workspace);
    double skew = 0;
    for (Index j = 0; j < d; ++j) {
      skew += (workspace.col(j) - workspace.row(j).adjoint()).head(j + 1).squaredNorm();
    }
    // The mean square of the entries is at most the largest.
    if (is_plain_square(square) && skew <= epsilon * square / workspace.size())
      return std::sqrt(square);
  }
  copy_matrix(name, source, workspace);
  const double allowed = std::sqrt(epsilon) * workspace.cwiseAbs().maxCoeff();
  const double found = (workspace - workspace.adjoint()).cwiseAbs().maxCoeff();
  if (found > allowed) {
    fail(name, " must be Hermitian to within ", allowed, ", but differs from its adjoint by ",
         found);
  }
  return magnitude(workspace);
}

}  // namespace bandit_pca::detail
