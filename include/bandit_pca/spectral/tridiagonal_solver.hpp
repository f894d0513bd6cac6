#pragma once

#include <bandit_pca/core/types.hpp>
#include <concepts>
#include <span>

namespace bandit_pca::detail {

/// A few vectors as rows, so that one register holds the same entry of several.
template <int Count>
using BatchOfRows = Eigen::Map<Eigen::Matrix<double, Count, Eigen::Dynamic, Eigen::ColMajor>>;

/// Diagonalises a real symmetric tridiagonal matrix of norm near 1. Only `reserve` allocates.
template <class T>
concept TridiagonalSolver = requires(T solver, Index size, Vector<double>& diagonal,
                                     Vector<double>& coupling, std::span<const Index> wanted,
                                     BatchOfRows<8> rows) {
  solver.reserve(size);
  /// The eigenvalues replace `diagonal`, in no order. `coupling(i)` joins i to i + 1, and is lost.
  solver.solve(size, diagonal, coupling);
  /// Given rows of zeros, writes the eigenvector of `diagonal(wanted[j])` to row j.
  solver.write_rows(wanted, rows);
};

}  // namespace bandit_pca::detail
