// OnlinePca as a C function, so that online_pca_sklearn.py can give it scikit-learn's very samples.

#include <bandit_pca/full_information/online_pca.hpp>

namespace bp = bandit_pca;

/// One pass over `rounds` samples of size d. Writes k directions and their variances, and returns
/// the last `sketch_rank()`.
extern "C" int fit(const double* samples, int d, int rounds, int k, bool predicts,
                   double* directions, double* variances) {
  const auto columns = bp::Matrix<double>::Map(samples, d, rounds);
  bp::OnlinePca<double> learner(d, k);
  for (const auto& x : columns.colwise()) {
    if (predicts) learner.predict();
    learner.update(x);
  }
  bp::Matrix<double>::Map(directions, d, k) = learner.best();
  bp::Vector<double>::Map(variances, k) = learner.explained_variance();
  return static_cast<int>(learner.sketch_rank());
}
