#pragma once

#include <bandit_pca.hpp>
#include <bandit_pca/simulation.hpp>
#include <ostream>

using Learner = bandit_pca::BanditPca<double>;

/// Learns `target` from its power alone, and saves the learner.
void train(const Eigen::VectorXd& target, std::ostream& out);
