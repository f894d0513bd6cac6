#pragma once

#include <Eigen/Jacobi>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/spectral/hermitian_solver.hpp>
#include <bandit_pca/spectral/leading_eigenpairs.hpp>

namespace bandit_pca::detail {

/// The scatter Σzz* of the samples' coordinates in a span that grows, turns and shrinks. The
/// components come from it, as the learner's weights follow recent samples. Only the lower triangle
/// is kept, with zeros above it.
template <AnyScalar Wide>
class SpanScatter {
 public:
  void make_room(Index room) { lower_.conservativeResizeLike(Matrix<Wide>::Zero(room, room)); }

  void add(const Vector<Wide>& unit, double size, Index n) {
    auto corner = lower_.topLeftCorner(n, n);
    add_outer(size, unit.head(n), corner);
  }

  /// Follows Q ← QJ on coordinates j and j + 1 of n: S ← J*SJ.
  void turn(Index j, const Eigen::JacobiRotation<Wide>& rotation, Index n) {
    lower_(j, j + 1) = Eigen::numext::conj(lower_(j + 1, j));
    lower_.middleRows(j, n - j).applyOnTheRight(j, j + 1, rotation);
    lower_.leftCols(j + 2).applyOnTheLeft(j, j + 1, rotation.adjoint());
    lower_(j, j + 1) = 0;
  }

  /// Forgets the last coordinate, j, and returns the variance that lay along it.
  double clear(Index j) {
    const double variance = (std::max)(0.0, std::real(lower_(j, j)));
    lower_.row(j).setZero();
    return variance;
  }

  /// The Frobenius norm, or a tiny number in place of 0.
  [[nodiscard]] double norm(Index n) const {
    const double triangle = (std::max)(magnitude(lower_.leftCols(n)), 1e-290);
    return triangle * std::sqrt(2 - (lower_.diagonal().head(n).real() / triangle).squaredNorm());
  }

  /// How far S/`scale` would move if the unit vector q were projected out, in squared Frobenius
  /// norm. `image` is workspace.
  double cost_of_forgetting(const Vector<Wide>& q, Index n, double scale,
                            Vector<Wide>& image) const {
    auto head = image.head(n);
    head.noalias() =
        lower_.topLeftCorner(n, n).template selfadjointView<Eigen::Lower>() * q.head(n);
    reals(head) *= 1 / scale;
    return 2 * squared_length(head) - std::norm(q.head(n).dot(head));
  }

  /// The k leading eigenpairs.
  [[nodiscard]] auto leading(Index n, Index k) const {
    const Matrix<Wide> scatter = whole(n);
    const auto times = [&](const Matrix<Wide>& q) { return inner_products<Wide>(scatter, q); };
    return leading_eigenpairs<Wide>(times, norm(n), Matrix<Wide>(n, 0), k);
  }

  /// The eigenvectors within the span of orthonormal columns.
  [[nodiscard]] Matrix<Wide> leading_within(const Matrix<Wide>& frame) const {
    const Matrix<Wide> image = inner_products<Wide>(whole(frame.rows()), frame);
    return frame *
           HermitianSolver<Wide>().principal_axes(inner_products<Wide>(frame, image), frame.cols());
  }

  void fields(Archive& archive, Index n) {
    for (Index j = 0; j < n; ++j) archive.range(&lower_(j, j), n - j);
    if (archive.loading()) archive.require(reals(lower_).cwiseAbs().maxCoeff() < 1e280);
  }

 private:
  [[nodiscard]] Matrix<Wide> whole(Index n) const {
    return lower_.topLeftCorner(n, n).template selfadjointView<Eigen::Lower>();
  }

  Matrix<Wide> lower_;
};

}  // namespace bandit_pca::detail
