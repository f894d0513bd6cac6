#pragma once

#include <bandit_pca/baselines/subspace_leader.hpp>
#include <bandit_pca/full_information/matrix_hedge.hpp>
#include <bandit_pca/full_information/online_pca.hpp>

namespace mixed_flags {

/// Between them, these have every workspace that the kernels use.
struct Learners {
  static constexpr Eigen::Index dimension = 37;

  bandit_pca::MatrixHedge<double> hedge{dimension, {.eta = 0.1}};
  bandit_pca::OnlinePca<double> pca{dimension, 3};
  bandit_pca::SubspaceLeader<double> leader{dimension, 3};
};

/// The library, as one set of flags compiles it.
struct Unit {
  Learners (*make)();
  /// Plays some rounds, and returns a figure that depends on all three learners.
  double (*play)(Learners&);
};

[[gnu::visibility("default")]] Unit sse2();
[[gnu::visibility("default")]] Unit avx2();
[[gnu::visibility("default")]] Unit avx512f();

}  // namespace mixed_flags
