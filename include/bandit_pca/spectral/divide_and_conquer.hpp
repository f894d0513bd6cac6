#pragma once

#include <algorithm>
#include <bandit_pca/spectral/rank_one_update.hpp>
#include <bandit_pca/spectral/tridiagonal_solver.hpp>

namespace bandit_pca::detail {

/// The eigensystem of a real symmetric tridiagonal matrix, by Cuppen's method. It forms every
/// vector, and on a large matrix does so faster than `ImplicitQl`.
///
/// The matrix is diagonal plus Σ cᵢ(eᵢ + eᵢ₊₁)(eᵢ + eᵢ₊₁)ᵀ. These terms are added by rank-one
/// updates that join ever larger blocks.
class DivideAndConquer {
 public:
  void reserve(Index size) {
    update_ = RankOneUpdate<double>(size);
    vectors_.setZero(size, size);
  }

  void solve(Index size, Vector<double>& diagonal, const Vector<double>& coupling) {
    vectors_.topLeftCorner(size, size).setIdentity();
    for (Index i = 0; i + 1 < size; ++i) diagonal.segment(i, 2).array() -= coupling(i);
    for (Index half = 1; half < size; half *= 2) {
      for (Index first = 0; first + half < size; first += 2 * half) {
        const Index joined = (std::min)(2 * half, size - first);
        auto block = vectors_.block(first, first, joined, joined);
        update_.add_in_basis(diagonal.segment(first, joined), block, coupling(first + half - 1),
                             (block.row(half - 1) + block.row(half)).transpose());
      }
    }
  }

  template <int Count>
  void write_rows(std::span<const Index> wanted, BatchOfRows<Count> rows) const {
    for (Index j = 0; const Index i : wanted) rows.row(j++) = vectors_.col(i).head(rows.cols());
  }

 private:
  RankOneUpdate<double> update_{1};
  Matrix<double> vectors_;
};

}  // namespace bandit_pca::detail
