#pragma once

/// The regret loop and every environment.

#include <bandit_pca/simulation/beam_rig.hpp>
#include <bandit_pca/simulation/covariances.hpp>
#include <bandit_pca/simulation/fixed_matrix.hpp>
#include <bandit_pca/simulation/loss_matrices.hpp>
#include <bandit_pca/simulation/loss_vectors.hpp>
#include <bandit_pca/simulation/lower_bound.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bandit_pca/simulation/sample_stream.hpp>
#include <bandit_pca/simulation/subspace_samples.hpp>
