#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <support/allocations.hpp>
#include <support/conformance.hpp>

namespace {

template <support::Bandit L>
struct BanditBaseline : support::BanditSubject<L> {
  static L make(Index d, bp::Random& random) { return L(d, {.seed = random.bits()}); }
};

/// Plays against the loss offset − scale·|x*w|² + noise, and returns the regret.
template <support::Bandit L>
double seek(L& learner, const typename L::Action& target, int rounds, double noise,
            double scale = 1, double offset = 0) {
  bp::Random random(target.size(), 1);
  double regret = 0;
  for (int t = 0; t < rounds; ++t) {
    const double gain = std::norm(target.dot(learner.predict()));
    learner.update(offset + scale * (noise * random.normal() - gain));
    regret += 1 - gain;
  }
  return regret;
}

template <support::Bandit L>
void check_bandit_baseline() {
  support::check_conformance<BanditBaseline<L>>();

  L learner(130);
  REQUIRE(support::refuses<std::logic_error>("discard", [&] { learner.discard(); }));
  REQUIRE(support::allocations_in([&] {
            for (int t = 0; t < 600; ++t) {
              (void)learner.predict();
              learner.discard();
              (void)learner.predict();
              learner.update(t % 3 == 0 ? bp::max_loss : -bp::max_loss);
            }
          }) == 0);
  REQUIRE(learner.rounds() == 600);
  BanditBaseline<L>::check_action(learner, learner.best());

  L idle(6);
  const auto target = bp::Random(0, 3).unit_vector<typename L::Scalar>(6);
  seek(idle, target, 40, 0, 0);
  BanditBaseline<L>::check_action(idle, idle.best());
  seek(idle, target, 20'000, 0.05);
  REQUIRE(std::norm(target.dot(idle.best())) > 0.99);
}

template <support::Bandit L>
void check_scale_and_offset_are_ignored() {
  const auto target = bp::Random(0, 3).unit_vector<typename L::Scalar>(5);
  L plain(5);
  seek(plain, target, 500, 0.1);
  for (const auto& [scale, offset] : {std::pair{1e-30, 0.0}, {1e30, 0.0}, {1.0, 1e6}}) {
    L changed(5);
    seek(changed, target, 500, 0.1, scale, offset);
    REQUIRE(std::norm(plain.best().dot(changed.best())) > 1 - 1e-5);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("The bandit baselines conform, never allocate, and learn", "", ALL_SCALARS) {
  check_bandit_baseline<bp::Spsa<TestType>>();
  check_bandit_baseline<bp::PhaseStepping<TestType>>();
  check_bandit_baseline<bp::PhaseRetrieval<TestType>>();
  check_scale_and_offset_are_ignored<bp::PhaseStepping<TestType>>();
  check_scale_and_offset_are_ignored<bp::PhaseRetrieval<TestType>>();
}

TEMPLATE_TEST_CASE("Spsa steps along the exact slope, with the stated gains", "", ALL_SCALARS) {
  using support::dense;
  const double t0 = GENERATE(7.0, 1e100);
  const double allowed = support::tolerance<TestType>;
  bp::Random random(1);
  const support::Dense hidden = dense(support::random_hermitian<TestType>(7, random));
  bp::Spsa<TestType> learner(7, {.a = 0.3, .c = 0.5, .t0 = t0});
  for (int t = 0; t < 100; t += 2) {
    const double k = 1 + t / t0;
    const double width = 0.5 / std::pow(k, 0.25);
    const support::Dense v = dense(learner.best());
    const support::Dense plus = dense(learner.predict());
    learner.update(support::quadratic(hidden, plus));
    const support::Dense minus = dense(learner.predict());
    learner.update(support::quadratic(hidden, minus));

    const support::Dense z = (plus - minus) * (std::hypot(1, width) / (2 * width));
    REQUIRE(std::abs(z.norm() - 1) <= allowed);
    REQUIRE(std::abs(v.col(0).dot(z.col(0))) <= allowed);
    REQUIRE(support::distance((plus + minus) * (std::hypot(1, width) / 2), v) <= allowed);
    const double slope = 2 * z.col(0).dot(support::product(hidden, v).col(0)).real();
    const support::Dense next = v - 0.3 / std::pow(k, 0.75) * slope * z;
    REQUIRE(support::distance(dense(learner.best()), next / next.norm()) <= allowed);
  }
}

TEST_CASE("Spsa refuses bad gains") {
  for (const double bad : {0.0, -1.0, support::nan, support::infinity}) {
    REQUIRE(support::refuses("a", [&] { (void)bp::Spsa<>(3, {.a = bad}); }));
    REQUIRE(support::refuses("c", [&] { (void)bp::Spsa<>(3, {.c = bad}); }));
    REQUIRE(support::refuses("t0", [&] { (void)bp::Spsa<>(3, {.t0 = bad}); }));
  }
}

TEMPLATE_TEST_CASE("Each stage of PhaseStepping is a shifted power step", "", ALL_SCALARS) {
  using support::dense;
  const Index d = GENERATE(2, 3, 9);
  bp::Random random(d);
  const support::Dense hidden = dense(support::random_hermitian<TestType>(d, random));
  bp::PhaseStepping<TestType> learner(d);
  for (int sweeps = 1; sweeps <= 8; sweeps *= 2) {
    const support::Dense r = dense(learner.best());
    for (Index t = 0; t < d * sweeps * 2 * bp::real_parts<TestType>; ++t) {
      REQUIRE(support::distance(dense(learner.best()), r) == 0);
      learner.update(support::quadratic(hidden, dense(learner.predict())));
    }
    const double own = support::quadratic(hidden, r);
    const double shift = std::max(own, (hidden.trace().real() - own) / static_cast<double>(d - 1));
    const support::Dense next = shift * r - support::product(hidden, r);
    REQUIRE(support::distance(dense(learner.best()), next / next.norm()) <=
            support::tolerance<TestType>);
  }
}

TEMPLATE_TEST_CASE("PhaseRetrieval equals the dense spectral method", "", ALL_SCALARS) {
  using support::dense;
  const Index d = GENERATE(3, 70);
  const int rounds = GENERATE(10, 64, 150);
  bp::Random random(rounds);
  bp::PhaseRetrieval<TestType> learner(d);
  support::Dense probes(d, rounds);
  Eigen::VectorXd losses(rounds);
  for (int t = 0; t < rounds; ++t) {
    probes.col(t) = dense(learner.predict());
    learner.update(losses[t] = 5 + random.normal());
  }
  losses.array() -= losses.mean();
  const support::Dense lowest = support::spectrum(support::compose(probes, losses)).vectors.col(0);
  REQUIRE(support::distance(support::outer(dense(learner.best())), support::outer(lowest)) <=
          support::tolerance<TestType>);
}
