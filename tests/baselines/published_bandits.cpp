#include <bandit_pca/baselines/bandit_matrix_hedge.hpp>
#include <bandit_pca/baselines/eigenvector_sampling.hpp>
#include <bandit_pca/baselines/geometric_hedge.hpp>
#include <support/allocations.hpp>
#include <support/conformance.hpp>

namespace {

using support::Dense;

template <support::Bandit L>
struct Published : support::BanditSubject<L> {
  static L make(Index d, bp::Random& random) {
    typename L::Options options{.seed = random.bits()};
    if (random.index(2) == 0) options.eta = std::pow(10, 6 * random.uniform() - 4);
    if constexpr (requires { options.resolution; }) options.resolution = 2 + random.index(2);
    return L(d, options);
  }

  static void check_state(const L& learner) {
    support::BanditSubject<L>::check_state(learner);
    support::check_distribution(learner.weights(), 1e-9);
    support::check_distribution(learner.probabilities(), 1e-9);
  }
};

/// Plays against −|x*w|², and returns what `best()` then holds of x.
template <support::Bandit L>
double overlap_after(L& learner, const typename L::Action& target, int rounds) {
  for (int t = 0; t < rounds; ++t) learner.update(-std::norm(target.dot(learner.predict())));
  return std::norm(target.dot(learner.best()));
}

template <support::Bandit L>
void check_published_hard_inputs() {
  using Action = typename L::Action;
  for (const double bad : {-1.0, 1e51, support::nan, support::infinity}) {
    REQUIRE(support::refuses("eta", [&] { (void)L(2, {.eta = bad}); }));
    REQUIRE(support::refuses("gamma", [&] { (void)L(2, {.gamma = bad}); }));
  }

  L wild(2, {.eta = 1e50, .gamma = 1e-6});
  REQUIRE(support::refuses<std::logic_error>("discard", [&] { wild.discard(); }));
  REQUIRE(support::allocations_in([&] {
            for (int t = 0; t < 60; ++t) {
              (void)wild.predict();
              wild.discard();
              (void)wild.predict();
              wild.update(t % 3 == 0 ? bp::max_loss : -bp::max_loss);
            }
          }) == 0);
  REQUIRE(wild.rounds() == 60);
  Published<L>::check_state(wild);

  // A spell of zeros does no harm, and a direction whose weight has underflowed comes back.
  L learner(2, {.eta = 5, .gamma = 0.5});
  overlap_after(learner, Action::Zero(2), 20);
  REQUIRE(overlap_after(learner, Action::Unit(2, 0), 200) > 0.9);
  REQUIRE(overlap_after(learner, Action::Unit(2, 1), 700) > 0.9);
}

}  // namespace

TEMPLATE_TEST_CASE("The published bandit baselines conform", "", ALL_SCALARS) {
  support::check_conformance<Published<bp::BanditMatrixHedge<TestType>>>();
  support::check_conformance<Published<bp::EigenvectorSampling<TestType>>>();
  // These seeds are d = 1, 2 and 3.
  for (int seed = 0; seed < 3; ++seed) {
    support::check_run<Published<bp::GeometricHedge<TestType>>>(seed, 100);
  }
}

TEST_CASE("The published bandit baselines take hard inputs") {
  check_published_hard_inputs<bp::BanditMatrixHedge<ComplexFloat>>();
  check_published_hard_inputs<bp::EigenvectorSampling<double>>();
  check_published_hard_inputs<bp::GeometricHedge<double>>();
}

TEST_CASE("SoftmaxDistribution draws with its probabilities, after changes of any size") {
  bp::Random random(1);
  bp::detail::SoftmaxDistribution distribution(5, 0.2);
  Eigen::VectorXd values = Eigen::VectorXd::Zero(5);
  Eigen::VectorXd exact = values;
  for (const double offset : {0.0, 500.0, -2000.0}) {
    for (Index i = 0; i < 5; ++i) {
      const double change = offset + random.normal();
      values[i] += change;
      exact[i] += change;
      distribution.renormalise(values, i, i);
    }
    Eigen::ArrayXd wanted = (exact.array() - exact.maxCoeff()).exp();
    wanted = 0.8 * wanted / wanted.sum() + 0.04;
    Eigen::ArrayXd seen = Eigen::ArrayXd::Zero(5);
    for (int t = 0; t < 100'000; ++t) seen[distribution.draw(random)] += 1e-5;
    REQUIRE((seen - wanted).abs().maxCoeff() < 0.006);
    for (Index i = 0; i < 5; ++i) REQUIRE(std::abs(distribution.rarity(i) * wanted[i] - 1) < 1e-9);
  }
}

TEMPLATE_TEST_CASE("BanditMatrixHedge is the dense exponential of its estimates", "", double,
                   ComplexDouble) {
  using support::dense;
  constexpr double eta = 0.01;
  bp::Random random(2);
  const Dense hidden = dense(support::random_hermitian<TestType>(5, random));
  bp::BanditMatrixHedge<TestType> learner(5, {.eta = eta, .gamma = 0.3});
  Dense total = Dense::Zero(5, 5);
  for (int t = 0; t < 300; ++t) {
    const Dense w = dense(learner.predict());
    const Dense basis = dense(learner.basis());
    const Eigen::VectorXd lambda = 0.7 * learner.weights().array() + 0.3 / 5;
    const double loss = support::quadratic(hidden, w);
    // The estimate, from the coordinates of w alone: one of size 1, or two of size √½.
    Dense estimate = support::outer(support::product(basis.adjoint(), w));
    for (Index i = 0; i < 5; ++i) {
      for (Index j = 0; j < 5; ++j) {
        const double share = i != j ? bp::real_parts<TestType> : estimate(i, i).real() > 0.75;
        estimate(i, j) *= share * loss / (lambda[i] * lambda[j]);
      }
    }
    total += support::outer(support::product(basis, estimate), basis);
    learner.update(loss);
    const Dense density = support::apply(total, [](double x) { return std::exp(-eta * x); });
    REQUIRE(support::distance(dense(learner.density()), density / density.trace()) < 1e-10);
  }
}

TEST_CASE("EigenvectorSampling is log-det descent on the axes, and never leaves them") {
  const Eigen::VectorXd target = Eigen::Vector4d(0.4, 0.8, 0.2, 0.4);
  bp::EigenvectorSampling<> learner(4, {.eta = 0.05, .gamma = 0.1});
  for (int t = 0; t < 2000; ++t) {
    const Eigen::VectorXd w = learner.predict();
    REQUIRE((w.array() == 1).count() == 1);
    const Eigen::ArrayXd before = learner.weights();
    const double loss = -std::norm(target.dot(w));
    learner.update(loss);
    const Eigen::ArrayXd step = 0.05 * loss * w.array() / (0.9 * before + 0.025);
    const Eigen::ArrayXd beta = learner.weights().array().inverse() - before.inverse() - step;
    REQUIRE(beta.maxCoeff() - beta.minCoeff() < 1e-6);
  }
  REQUIRE((learner.best() == Eigen::VectorXd::Unit(4, 1)));
}

TEMPLATE_TEST_CASE("GeometricHedge's estimate of every point's loss is unbiased", "", double,
                   ComplexDouble) {
  using support::dense;
  constexpr double eta = 0.05;
  bp::Random random(3);
  const Dense hidden = dense(support::random_hermitian<TestType>(3, random));
  bp::GeometricHedge<TestType> learner(3, {.eta = eta, .gamma = 0.3, .resolution = 2});
  for (int t = 0; t < 30; ++t) learner.update(support::quadratic(hidden, dense(learner.predict())));

  const auto net = learner.net();
  const Eigen::VectorXd chances = learner.probabilities();
  Eigen::ArrayXd bias(net.cols());
  for (Index n = 0; n < net.cols(); ++n) bias[n] = -support::quadratic(hidden, dense(net.col(n)));
  for (Index n = 0; n < net.cols(); ++n) {
    auto copy = learner;
    for (int tries = 0; tries < 100'000 && copy.predict() != net.col(n); ++tries) copy.discard();
    copy.update(support::quadratic(hidden, dense(net.col(n))));
    bias -= chances[n] / eta * (copy.weights().array() / learner.weights().array()).log();
  }
  // The weights show the estimates up to one constant.
  REQUIRE(bias.maxCoeff() - bias.minCoeff() < 1e-10);
}

TEMPLATE_TEST_CASE("GeometricHedge's net is as fine as stated, or refused", "", double,
                   ComplexDouble) {
  using L = bp::GeometricHedge<TestType>;
  constexpr int parts = bp::real_parts<TestType>;
  const auto net = L(3, {.resolution = 5}).net();
  REQUIRE(net.cols() == (parts == 1 ? 75 : 1875));
  bp::Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    const auto u = random.unit_vector<TestType>(3);
    double nearest = 0;
    for (const auto& w : net.colwise()) nearest = std::max(nearest, std::norm(u.dot(w)));
    REQUIRE(1 - nearest <= parts * 2 / 25.0);
  }
  REQUIRE(L(4).net().cols() == (parts == 1 ? 4000 : 2916));
  for (const Index d : {Index{0}, Index{parts == 1 ? 14 : 8}, bp::max_dimension, Index{1} << 40}) {
    REQUIRE(support::refuses("dimension", [&] { (void)L(d); }));
  }
  for (const Index m : {Index{1}, Index{200}, Index{1} << 40}) {
    REQUIRE(support::refuses("resolution", [&] { (void)L(3, {.resolution = m}); }));
  }
  REQUIRE(support::refuses("gamma", [&] { (void)L(3, {.gamma = 0}); }));
}

TEST_CASE("With default options, softmax weights and GeometricHedge find a target") {
  bp::Random random(5);
  bp::BanditMatrixHedge<ComplexDouble> hedge(6);
  REQUIRE(overlap_after(hedge, random.unit_vector<ComplexDouble>(6), 20'000) > 0.98);
  bp::GeometricHedge<> geometric(2);
  REQUIRE(overlap_after(geometric, random.unit_vector(2), 2000) > 0.98);
}
