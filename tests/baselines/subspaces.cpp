#include <bandit_pca/baselines/ccipca.hpp>
#include <bandit_pca/baselines/perturbed_subspace_leader.hpp>
#include <bandit_pca/baselines/subspace_leader.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bandit_pca/simulation/subspace_samples.hpp>
#include <support/allocations.hpp>
#include <support/subspace.hpp>

namespace {

template <class L>
struct SubspaceBaseline : support::SubspaceSubject<L> {
  static L make(Index d, bp::Random& random) {
    const Index k = support::random_rank(d, random);
    return L(d, k, {.center = random.index(2) == 0, .seed = random.bits()});
  }
};

/// Two axes take turns, so the leader is always the wrong one.
template <class L>
double regret_on_alternating_axes(L learner, int rounds, double scale) {
  bp::SubspaceSamples<double> environment(2, 1, [=](std::int64_t t) -> Eigen::VectorXd {
    return (t == 0 ? scale / 2 : scale) * Eigen::VectorXd::Unit(2, t % 2);
  });
  return bp::regret(learner, environment, rounds) / (scale * scale);
}

}  // namespace

TEMPLATE_TEST_CASE("The baselines for subspaces conform", "", ALL_SCALARS) {
  support::check_conformance<SubspaceBaseline<bp::SubspaceLeader<TestType>>>();
  support::check_conformance<SubspaceBaseline<bp::PerturbedSubspaceLeader<TestType>>>();
  support::check_conformance<SubspaceBaseline<bp::Ccipca<TestType>>>();
}

TEST_CASE("SubspaceLeader plays batch PCA") {
  bp::Random random(1);
  const support::Dense samples = random.normal_matrix<ComplexDouble>(5, 20);
  bp::SubspaceLeader<ComplexDouble> learner(5, 2, {.center = true});
  for (Index t = 0; t < samples.cols(); ++t) learner.update(Eigen::VectorXcd(samples.col(t)));
  const Eigen::VectorXcd mean = samples.rowwise().mean();
  const support::Dense axes = support::spectrum(support::outer(samples.colwise() - mean)).vectors;
  for (const Index j : {0, 1}) {
    REQUIRE(support::distance(support::outer(learner.predict().col(j)),
                              support::outer(axes.col(4 - j))) < 1e-11);
  }
}

TEST_CASE("Only the plain leader of subspaces has linear regret") {
  constexpr int rounds = 4'000;
  const double scale = GENERATE(1e-30, 1.0, 1e30);
  REQUIRE(regret_on_alternating_axes(bp::SubspaceLeader<double>(2, 1), rounds, scale) >
          0.49 * rounds);
  REQUIRE(regret_on_alternating_axes(bp::PerturbedSubspaceLeader<double>(2, 1), rounds, scale) <
          2 * std::sqrt(rounds));
  bp::PerturbedSubspaceLeader<double> learner(2, 1);
  bp::SubspaceSamples<double> environment(2, 1, bp::columns_of(Eigen::Vector2d(scale, 0)));
  REQUIRE(bp::regret(learner, environment, rounds) < 20 * scale * scale);
}

TEST_CASE("Ccipca follows its recursion") {
  bp::Random random(2);
  bp::Ccipca<ComplexDouble> learner(6, 3);
  // The recursion divides by each component's length, so they start tiny rather than at zero.
  support::Dense components = 1e-13 * learner.best();
  Eigen::VectorXcd x;
  for (int t = 1; t <= 300; ++t) {
    x = random.unit_vector<ComplexDouble>(6);
    for (Index i = 0; i < 6; ++i) x(i) *= 6.0 - i;
    REQUIRE(support::allocations_in([&] { learner.update(x); }) == 0);
    const double kept = std::max(1.0, t - 2.0) / (t + 1);
    for (Index j = 0; j < 3; ++j) {
      auto v = components.col(j);
      v = kept * v + (1 - kept) * x.dot(v.normalized()) * x;
      x -= v.normalized().dot(x) * v.normalized();
    }
  }
  REQUIRE(support::distance(support::outer(learner.best()),
                            support::outer(support::orthonormalised(components))) < 1e-9);
}
