#include <bandit_pca/baselines/perturbed_set_leader.hpp>
#include <bandit_pca/baselines/set_hedge.hpp>
#include <bandit_pca/baselines/set_leader.hpp>
#include <bandit_pca/simulation/loss_vectors.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <bit>
#include <support/allocations.hpp>
#include <support/subspace.hpp>

namespace {

template <class L>
struct SetBaseline : support::SetSubject<L> {
  static L make(Index d, bp::Random& random) {
    typename L::Options options{.seed = random.bits()};
    if constexpr (requires { options.eta; }) {
      if (random.index(2) == 0) options.eta = std::exp(3 * random.normal());
    }
    return L(d, support::random_rank(d, random), options);
  }
};

/// The two halves of the indices take turns to lose, so the leader is always about to.
template <class L>
double regret_on_alternating_halves(L learner, int rounds, double scale = 1) {
  bp::LossVectors<double> environment(4, 2, [=](std::int64_t t) -> Eigen::VectorXd {
    const double loss = t == 0 ? scale / 2 : scale;
    return loss * (t % 2 == 0 ? Eigen::Vector4d(1, 1, 0, 0) : Eigen::Vector4d(0, 0, 1, 1));
  });
  return bp::regret(learner, environment, rounds) / scale;
}

}  // namespace

TEMPLATE_TEST_CASE("The baselines for sets conform", "", bp::SetLeader<float>,
                   bp::SetLeader<double>, bp::PerturbedSetLeader<float>,
                   bp::PerturbedSetLeader<double>, bp::SetHedge<float>, bp::SetHedge<double>) {
  support::check_conformance<SetBaseline<TestType>>();
  TestType learner(5, 2);
  const typename TestType::Feedback losses =
      Eigen::Matrix<typename TestType::Scalar, 5, 1>(3, 1, 4, 0, 5);
  REQUIRE(support::allocations_in([&] {
            (void)learner.predict();
            learner.update(losses);
          }) == 0);
  REQUIRE((learner.best() == Eigen::Matrix<Index, 2, 1>(1, 3)));
  REQUIRE(support::refuses("set_size", [] { TestType(3, 0); }));
  REQUIRE(support::refuses("set_size", [] { TestType(3, 4); }));
}

TEST_CASE("SetHedge equals Hedge over the listed sets") {
  constexpr int d = 7;
  const int m = GENERATE(1, 3, 7);
  const double eta = GENERATE(0.7, 60.0);
  bp::Random random(m);
  bp::SetHedge<double> learner(d, m, {.eta = eta});
  const Eigen::VectorXd losses = random.normal_matrix(d, 1);
  learner.update(losses);

  Eigen::VectorXd chances = Eigen::VectorXd::Zero(1 << d);
  Eigen::VectorXd marginals = Eigen::VectorXd::Zero(d);
  for (unsigned set = 0; set < chances.size(); ++set) {
    if (std::popcount(set) != m) continue;
    Eigen::VectorXd members(d);
    for (int i = 0; i < d; ++i) members(i) = (set >> i) & 1U;
    chances(set) = std::exp(-eta * members.dot(losses));
    marginals += chances(set) * members;
  }
  marginals /= chances.sum();
  REQUIRE((m * learner.weights() - marginals).norm() < 1e-12);
  REQUIRE(std::abs(learner.expected_loss(losses) - marginals.dot(losses)) < 1e-12);

  constexpr int draws = 20'000;
  Eigen::VectorXd seen = Eigen::VectorXd::Zero(1 << d);
  for (int t = 0; t < draws; ++t) {
    Index set = 0;
    for (const Index i : learner.predict()) set |= Index{1} << i;
    seen(set) += 1.0 / draws;
    learner.update(Eigen::VectorXd::Zero(d));
  }
  REQUIRE((seen - chances / chances.sum()).norm() < 3 / std::sqrt(draws));
}

TEST_CASE("SetHedge copes with more sets than a double can count") {
  const bp::SetHedge<double> learner(1'200, 600);
  REQUIRE((learner.weights().array() * 1'200 - 1).abs().maxCoeff() < 1e-9);
  REQUIRE(support::refuses("set_size", [] { bp::SetHedge<double>(1 << 20, 1 << 19); }));
  REQUIRE(support::refuses("eta", [] { bp::SetHedge<double>(4, 2, {.eta = 0}); }));
}

TEST_CASE("Only the plain leader of sets has linear regret") {
  constexpr int rounds = 4'000;
  REQUIRE(regret_on_alternating_halves(bp::SetLeader<double>(4, 2), rounds) > 0.99 * rounds);
  const double scale = GENERATE(1e-30, 1.0, 1e30);
  REQUIRE(regret_on_alternating_halves(bp::SetHedge<double>(4, 2), rounds, scale) <
          2 * std::sqrt(rounds * std::log(6)));
  const double eta = std::sqrt((1 + std::log(2)) / rounds);
  for (const auto rate : {std::optional(eta / scale), std::optional<double>()}) {
    REQUIRE(regret_on_alternating_halves(bp::PerturbedSetLeader<double>(4, 2, {.eta = rate}),
                                         rounds, scale) < 4 * eta * rounds);
  }
}

TEMPLATE_TEST_CASE("The random baselines for sets find a better set", "",
                   bp::PerturbedSetLeader<double>, bp::SetHedge<double>) {
  TestType learner(4, 2);
  bp::LossVectors<double> environment(4, 2, bp::columns_of(Eigen::Vector4d(1, 0, 1, 0)));
  REQUIRE(bp::regret(learner, environment, 4'000) < 50);
}
