#pragma once

/// Everything but bandit_pca/simulation/.

#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/full_information/centring.hpp>
#include <bandit_pca/spectral/rank_one_update.hpp>
