#include <bandit_pca/bandit/pca/hub_sampler.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

TEST_CASE("hub weights are the log-det weights, and the heaviest is the hub") {
  const Eigen::Vector4d gaps(30, 0, 500, 8);
  bp::detail::HubWeights weights(4);
  weights.weigh(gaps, 2);
  Eigen::VectorXd exact = gaps / 2;
  bp::renormalise_log_det(exact);
  CHECK((weights.weights().cwiseProduct(exact).array() - 1).abs().maxCoeff() < 1e-3);
  CHECK(weights.hub() == 1);
  CHECK(std::abs(weights.exploration() + weights.weights()[1] - 1) < 1e-15);
}

TEMPLATE_TEST_CASE("the hub sampler plays its probabilities, and tilts without bias", "", double,
                   ComplexDouble) {
  const Index d = 5;
  const double wide_tilt = GENERATE(0.0, 0.7);
  bp::Random random(1);
  bp::detail::HubWeights weights(d);
  weights.weigh((Eigen::VectorXd(d) << 20, 9, 0, 40, 15).finished(), 1);
  const auto hidden = support::dense(support::random_hermitian<TestType>(d, random));
  bp::detail::HubSampler<TestType> sampler(d);

  // The phase is summed over exactly, so the only error is in how often each pair comes.
  const int draws = 400'000;
  Eigen::VectorXd played = Eigen::VectorXd::Zero(d);
  Eigen::VectorXcd hub_row = Eigen::VectorXcd::Zero(d);
  for (int t = 0; t < draws; ++t) {
    if (t % 7 == 0)
      sampler.plan(weights, {.scouting_share = 0.3, .challenger = 1, .wide_tilt = wide_tilt},
                   random);
    bp::detail::HubProbe probe;
    sampler.draw(weights, random, probe);
    const auto [i, j, phase] = probe.pair;
    played[i] += probe.cos * probe.cos / draws;
    played[j] += probe.sin * probe.sin / draws;
    if (probe.kind == bp::detail::HubProbe::Kind::scout) continue;
    const int phases = 2 * bp::real_parts<TestType>;
    for (int k = 0; k < phases; ++k) {
      const auto s = bp::Phase{k * 4 / phases}.value<ComplexDouble>();
      const double residual = 2 * probe.cos * probe.sin * std::real(s * hidden(i, j));
      hub_row[j] += probe.gain * residual * std::conj(s) / double(phases * draws);
    }
  }
  const Eigen::VectorXd probabilities = sampler.probabilities(weights);
  CHECK(std::abs(probabilities.sum() - 1) < 1e-15);
  CHECK(std::abs(probabilities[2] - weights.weights()[2]) < 1e-15);
  for (Index j = 0; j < d; ++j) {
    CHECK(std::abs(played[j] / probabilities[j] - 1) < 0.03);
    if (j != 2) CHECK(std::abs(hub_row[j] / hidden(2, j) - 1.0) < 0.03);
  }
}
