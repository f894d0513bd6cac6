#include <bandit_pca/sampling/dense_sampler.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>
#include <vector>

static_assert(bp::Sampler<bp::DenseSampler, ComplexFloat>);

TEMPLATE_TEST_CASE("summed over all dense draws, ww* is the sampling matrix and the estimate is L",
                   "", double, ComplexDouble) {
  const Index d = 3;
  bp::Random random(4);
  bp::Eigensystem<TestType> start(d);
  start.values() << 0, 1, 3;
  start.vectors() = support::random_orthonormal<TestType>(d, d, random);
  const bp::LogDetDistribution weights(start.values(), 0.1);
  const Eigen::VectorXd lambda = weights.probabilities();
  const auto basis = support::dense(start.vectors());
  const auto hidden = support::dense(support::random_hermitian<TestType>(d, random));
  const double patterns = std::pow(2 * bp::real_parts<TestType>, d);

  // Draws until every outcome has been seen, and counts each once, with its exact probability.
  support::Dense played = support::Dense::Zero(d, d);
  support::Dense estimated = played;
  std::vector<support::Dense> seen;
  bp::DenseProbe<TestType> probe(d);
  bp::Vector<TestType> action;
  for (int t = 0; t < 2000; ++t) {
    probe.draw(weights, random);
    probe.direction(start, action);
    const auto w = support::dense(action);
    if (std::find(seen.begin(), seen.end(), w) != seen.end()) continue;
    seen.push_back(w);
    Index i = 0;
    const bool heads = support::product(basis.adjoint(), w).col(0).cwiseAbs().maxCoeff(&i) > 0.999;
    const double p = heads ? lambda[i] / 2 : 0.5 / patterns;
    auto system = start;
    auto changed = weights;
    probe.learn(support::quadratic(hidden, w), system, changed);
    played += p * support::outer(w);
    estimated += p * support::dense(system.matrix() - start.matrix());
  }
  REQUIRE(seen.size() == d + patterns);
  CHECK(support::distance(played, support::compose(basis, lambda)) < 1e-11);
  // Renormalising has added a multiple of the identity.
  estimated.diagonal().array() -= (estimated - hidden).trace() / double{d};
  CHECK(support::distance(estimated, hidden) < 1e-11);
}
