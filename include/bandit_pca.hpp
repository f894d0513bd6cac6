#pragma once

/// Everything but bandit_pca/simulation/.

#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/baselines/bandit_matrix_hedge.hpp>
#include <bandit_pca/baselines/ccipca.hpp>
#include <bandit_pca/baselines/conditional_mean.hpp>
#include <bandit_pca/baselines/dash.hpp>
#include <bandit_pca/baselines/dual_reference.hpp>
#include <bandit_pca/baselines/eigenvector_sampling.hpp>
#include <bandit_pca/baselines/geometric_hedge.hpp>
#include <bandit_pca/baselines/perturbed_set_leader.hpp>
#include <bandit_pca/baselines/perturbed_subspace_leader.hpp>
#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <bandit_pca/baselines/set_hedge.hpp>
#include <bandit_pca/baselines/set_leader.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <bandit_pca/baselines/subspace_leader.hpp>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/full_information/capped_gd.hpp>
#include <bandit_pca/full_information/capped_hedge.hpp>
#include <bandit_pca/full_information/capped_meg.hpp>
#include <bandit_pca/full_information/gain_meg.hpp>
#include <bandit_pca/full_information/kernel_capped_gd.hpp>
#include <bandit_pca/full_information/matrix_hedge.hpp>
#include <bandit_pca/full_information/online_pca.hpp>
#include <bandit_pca/full_information/simplex_eg.hpp>
#include <bandit_pca/sampling/corner_decomposition.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <bandit_pca/sampling/systematic.hpp>
#include <bandit_pca/spectral/rank_one_update.hpp>
#include <bandit_pca/weights/capping.hpp>
#include <bandit_pca/weights/clipping.hpp>
