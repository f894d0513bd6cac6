#pragma once

#include <algorithm>
#include <bandit_pca/core/arguments.hpp>

namespace bandit_pca::detail {

/// Returns k, if it is in [1, d] and a d×k matrix is no larger than the largest d×d one.
inline Index require_rank(const char* name, Index dimension, Index rank) {
  const Index most = max_matrix_entries / require_dimension(dimension);
  return require_count(name, rank, 1, (std::min)(dimension, most));
}

}  // namespace bandit_pca::detail
