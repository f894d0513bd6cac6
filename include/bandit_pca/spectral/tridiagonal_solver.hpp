#pragma once

#include <algorithm>
#include <bandit_pca/core/types.hpp>
#include <concepts>
#include <numeric>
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

/// Writes scale·diagonal to `values` in decreasing order, and where each came from to `order`.
inline void sort_eigenvalues(const Eigen::Ref<const Vector<double>>& diagonal, double scale,
                             Vector<Index>& order, Vector<double>& values) {
  std::iota(order.data(), order.data() + diagonal.size(), Index{0});
  std::sort(order.data(), order.data() + diagonal.size(), [&](Index a, Index b) {
    return diagonal(a) > diagonal(b) || (diagonal(a) == diagonal(b) && a < b);
  });
  for (Index j = 0; j < diagonal.size(); ++j) values(j) = scale * diagonal(order(j));
}

}  // namespace bandit_pca::detail
