#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <support/allocations.hpp>
#include <support/conformance.hpp>

template class bp::LogDetOmd<ComplexFloat>;
template class bp::LogDetOmd<float, bp::DenseSampler>;

namespace {

template <class L>
struct OmdSubject : support::BanditSubject<L> {
  static L make(Index d, bp::Random& random) {
    bp::LogDetOmdOptions options{.eta = std::pow(10, -3 * random.uniform()), .seed = random.bits()};
    if (random.index(2) == 0) options.gamma = random.index(3) / 2.0;
    return L(d, options);
  }
};

/// The paper's estimate in the eigenbasis, worked out from the coordinates of the played vector.
support::Dense paper_estimate(bool dense, int nu, const Eigen::VectorXcd& w,
                              const Eigen::VectorXd& lambda, double loss) {
  support::Dense estimate = support::Dense::Zero(w.size(), w.size());
  Index top = 0;
  if (w.cwiseAbs2().maxCoeff(&top) > 1 - 1e-12) {
    estimate(top, top) = dense ? 2 * loss / lambda[top] : loss / (lambda[top] * lambda[top]);
  } else {
    // Both samplers' off-diagonal estimates come to νℓ·wᵢw̄ⱼ/(λᵢλⱼ).
    estimate = nu * loss * support::outer(w.cwiseQuotient(lambda));
    estimate.diagonal().setZero();
  }
  return estimate;
}

/// (A + βI)⁻¹ with trace 1, by bisection.
support::Dense paper_projection(const support::Dense& matrix) {
  const auto spectrum = support::spectrum(matrix);
  const Eigen::ArrayXd gaps = spectrum.values.array() - spectrum.values[0];
  double low = 0;
  double high = gaps.size() + 1;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    ((gaps + middle).inverse().sum() > 1 ? low : high) = middle;
  }
  return support::compose(spectrum.vectors, (gaps + low).inverse());
}

template <class Scalar, class Sampler>
void check_against_paper(Index d, double eta, double gamma) {
  CAPTURE(d, eta, gamma);
  bp::Random random(d);
  bp::LogDetOmd<Scalar, Sampler> learner(d, {.eta = eta, .gamma = gamma, .seed = 5});
  const auto trend = support::dense(support::random_hermitian<Scalar>(d, random, -0.7, 0.7));
  support::Dense density = support::Dense::Identity(d, d) / d;
  for (int t = 0; t < 600; ++t) {
    CAPTURE(t);
    const auto basis = support::dense(learner.basis());
    const Eigen::VectorXd lambda = learner.probabilities();
    const support::Dense mixed = (1 - gamma) * density + gamma / d * support::Dense::Identity(d, d);
    REQUIRE(support::distance(support::compose(basis, lambda), mixed) < 1e-8);

    const auto w = support::dense(learner.predict());
    const double loss = t % 7 == 0 ? 0 : support::quadratic(trend, w) + 0.1 * random.normal();
    learner.update(loss);

    const auto estimate =
        paper_estimate(std::same_as<Sampler, bp::DenseSampler>, bp::real_parts<Scalar>,
                       support::product(basis.adjoint(), w), lambda, loss);
    density = paper_projection(support::apply(density, [](double mu) { return 1 / mu; }) +
                               eta * support::outer(support::product(basis, estimate), basis));
    REQUIRE(support::distance(support::dense(learner.density()), density) < 1e-8);
  }
}

}  // namespace

TEMPLATE_TEST_CASE("LogDetOmd conforms", "", ALL_SCALARS) {
  support::check_conformance<OmdSubject<bp::LogDetOmd<TestType>>>();
  support::check_conformance<OmdSubject<bp::LogDetOmd<TestType, bp::DenseSampler>>>();
}

TEMPLATE_TEST_CASE("every round of LogDetOmd is the paper's dense update", "", double,
                   ComplexDouble) {
  for (const Index d : {2, 3, 8, 17}) {
    for (const double eta : {0.5 / d, 0.02 / d}) {
      check_against_paper<TestType, bp::SparseSampler>(d, eta, eta * d);
      check_against_paper<TestType, bp::DenseSampler>(d, eta / 4, 0);
    }
  }
  check_against_paper<TestType, bp::SparseSampler>(5, 0.01, 0);
  check_against_paper<TestType, bp::DenseSampler>(5, 0.01, 0.3);
}

TEMPLATE_TEST_CASE("a round of LogDetOmd allocates nothing", "", ALL_SCALARS) {
  const auto allocations = [](auto learner, int rounds) {
    bp::Random random;
    return support::allocations_in([&] {
      for (int t = 0; t < rounds; ++t)
        learner.update(random.normal() - std::norm(learner.predict()[0]));
    });
  };
  CHECK(allocations(bp::LogDetOmd<TestType>(40, {.eta = 0.01}), 10'000) == 0);
  CHECK(allocations(bp::LogDetOmd<TestType, bp::DenseSampler>(40, {.eta = 0.001}), 100) == 0);
}

TEST_CASE("LogDetOmd refuses bad options and calls") {
  using Omd = bp::LogDetOmd<>;
  using support::refuses;
  for (const bp::LogDetOmdOptions& options :
       std::initializer_list<bp::LogDetOmdOptions>{{},
                                                   {.eta = 0},
                                                   {.eta = -1},
                                                   {.eta = support::nan},
                                                   {.eta = 1, .gamma = 1.5},
                                                   {.eta = 1, .gamma = -0.1}}) {
    CHECK(refuses(options.gamma ? "gamma" : "eta", [&] { Omd(3, options); }));
  }
  CHECK(refuses("dimension", [] { Omd(65'537, {.eta = 1}); }));
  Omd learner(3, {.eta = 0.1});
  CHECK(refuses<std::logic_error>("discard", [&] { learner.discard(); }));
  learner.predict();
  CHECK(refuses("loss", [&] { learner.update(1e300); }));
  learner.discard();
  CHECK(refuses<std::logic_error>("update", [&] { learner.update(0); }));
  CHECK(learner.rounds() == 0);
  CHECK(learner.density().isApprox(Eigen::Matrix3d::Identity() / 3));
}

TEST_CASE("the tunings are the theorems'") {
  const double log_horizon = std::log(1e6);
  const auto sparse = bp::sparse_tuning(8, 1'000'000, 2);
  CHECK(std::abs(*sparse.eta - std::sqrt(log_horizon / 2e6)) < 1e-15);
  CHECK(sparse.gamma == 8 * *sparse.eta);
  CHECK(std::abs(*bp::dense_tuning(8, 1'000'000).eta - std::sqrt(log_horizon / 8e6)) < 1e-15);
  CHECK(std::abs(*bp::small_loss_tuning(2, 1'000'000, 5e4).eta - std::sqrt(log_horizon / 1e5)) <
        1e-15);
  CHECK(bp::sparse_tuning(8, 1, 0).eta == 1.0 / 16);
  CHECK(bp::small_loss_tuning(8, 100, 0).eta == 1.0 / 256);
  CHECK(support::refuses("horizon", [] { bp::sparse_tuning(8, 0, 1); }));
  CHECK(support::refuses("mean_squared_frobenius", [] { bp::sparse_tuning(8, 10, -1); }));
}

TEMPLATE_TEST_CASE("under a huge rate, a direction that is good again comes back", "",
                   bp::SparseSampler, bp::DenseSampler) {
  bp::LogDetOmd<double, TestType> learner(3, {.eta = 1e6, .gamma = 0.5});
  for (const Index good : {0, 1, 0}) {
    for (int t = 0; t < 3000 + 3 * learner.rounds() / 4; ++t)
      learner.update(-std::norm(learner.predict()[good]));
    CHECK(std::norm(learner.best()[good]) > 0.9);
  }
}
