#include <bandit_pca.hpp>
#include <iostream>

namespace bp = bandit_pca;

int main() {
  // This stands for your instrument: the power is highest along a direction that you do not know.
  const Eigen::VectorXd hidden = bp::Random(42).unit_vector(64);
  const auto power = [&](const Eigen::VectorXd& w) { return std::norm(hidden.dot(w)); };

  bp::BanditPca<double> learner(64);  // no step size, no horizon, no loss range
  for (int t = 0; t < 100'000; ++t) {
    const auto& w = learner.predict();  // a unit vector to try
    learner.update(-power(w));          // the one number that came back; lower is better
  }
  const Eigen::VectorXd direction = learner.best();
  std::cout << "power along the learned direction: " << power(direction) << " of 1\n";
}
