#include <iostream>
#include <sstream>
#include "train.hpp"

int main() {
  const Eigen::VectorXd target = bandit_pca::Random(1).unit_vector(4);
  std::stringstream state;
  train(target, state);
  const double overlap = std::norm(target.dot(Learner::load(state).best()));
  std::cout << "overlap " << overlap << '\n';
  return overlap > 0.95 ? 0 : 1;
}
