#include "train.hpp"

void train(const Eigen::VectorXd& target, std::ostream& out) {
  Learner learner(target.size());
  for (int t = 0; t < 5'000; ++t) learner.update(-std::norm(target.dot(learner.predict())));
  learner.save(out);
}
