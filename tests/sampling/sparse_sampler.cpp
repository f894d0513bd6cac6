#include <bandit_pca/sampling/sparse_sampler.hpp>
#include <support/catch.hpp>
#include <support/pairs.hpp>

static_assert(bp::Sampler<bp::SparseSampler> && !bp::Sampler<int>);

TEMPLATE_TEST_CASE("summed over all sparse draws, ww* is the sampling matrix and the estimate is L",
                   "", ALL_SCALARS) {
  const Index d = GENERATE(1, 2, 5);
  bp::Random random(d);
  bp::Eigensystem<TestType> system(d);
  system.vectors() = support::random_orthonormal<TestType>(d, d, random);
  const auto basis = support::dense(system.vectors());
  const auto hidden = support::dense(support::random_hermitian<TestType>(d, random));
  const Eigen::VectorXd lambda = random.unit_vector(d).cwiseAbs2();
  const auto phases = support::all_phases<TestType>();

  support::Dense played = support::Dense::Zero(d, d);
  support::Dense estimated = played;
  bp::Vector<TestType> w;
  for (Index ij = 0; ij < d * d; ++ij) {
    const double p = lambda[ij / d] * lambda[ij % d];
    for (const bp::Phase phase : phases) {
      const bp::SparseProbe<TestType> probe({ij / d, ij % d, phase}, p);
      probe.direction(system, w);
      const double loss = support::quadratic(hidden, support::dense(w));
      played += p / phases.size() * support::outer(support::dense(w));
      estimated += p / phases.size() * support::dense_term(probe.estimate(loss), basis);
    }
  }
  CHECK(support::distance(played, support::compose(basis, lambda)) < support::tolerance<TestType>);
  CHECK(support::distance(estimated, hidden) < support::tolerance<TestType>);
}

TEST_CASE("a sparse probe draws its two indices independently, and knows its probability") {
  Eigen::VectorXd values = Eigen::Vector3d(0, 1, 5);
  const bp::LogDetDistribution distribution(values, 0.1);
  const Eigen::Matrix3d p = distribution.probabilities() * distribution.probabilities().transpose();
  bp::Random random(1);
  bp::SparseProbe<double> probe;
  const int draws = 300'000;
  Eigen::Array33d counts = Eigen::Array33d::Zero();
  double error = 0;
  for (int t = 0; t < draws; ++t) {
    probe.draw(distribution, random);
    ++counts(probe.pair.i, probe.pair.j);
    error = std::max(error, std::abs(probe.rarity * p(probe.pair.i, probe.pair.j) - 1));
  }
  CHECK(error < 1e-12);
  CHECK(((counts - draws * p.array()).abs() < 4 * (draws * p.array()).sqrt()).all());
}
