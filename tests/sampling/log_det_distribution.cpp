#include <bandit_pca/sampling/log_det_distribution.hpp>
#include <support/catch.hpp>

TEST_CASE("the O(1) renormalisation follows the plain one, and stays under its caps") {
  const Index d = GENERATE(1, 2, 9, 100);
  const double gamma = GENERATE(0.0, 0.2);
  const double step = GENERATE(1e-3, 0.1, 3.0);
  CAPTURE(d, gamma, step);
  bp::Random random(d);
  Eigen::VectorXd values = Eigen::VectorXd::Zero(d);
  bp::LogDetDistribution distribution(values, gamma);
  double error = 0;
  double share_of_cap = 0;
  for (int t = 0; t < 4000; ++t) {
    const Index i = distribution.draw(random);
    const Index j = random.index(d);
    // Index 0 drifts into the lead, and then index 1 takes over.
    const double drift = i == (t < 2000 ? 0 : 1) ? 0.5 : 0;
    values[i] += step * (random.normal() - drift) * std::min(distribution.rarity(i), 1e3);
    values[j] += step * random.normal();
    Eigen::VectorXd plain = values;
    bp::renormalise_log_det(plain);
    distribution.renormalise(values, i, j);
    for (Index k = 0; k < d; ++k) {
      const double expected = (1 - gamma) / plain[k] + gamma / d;
      error = std::max({error, std::abs(distribution.probability(k) / expected - 1),
                        std::abs(distribution.rarity(k) * expected - 1)});
      share_of_cap =
          std::max(share_of_cap, distribution.probability(k) / distribution.probability_cap(k));
    }
  }
  CHECK(error < 1e-9);
  CHECK(share_of_cap <= 1);
}

TEST_CASE("draws follow the probabilities, also after they have changed") {
  Eigen::VectorXd values = Eigen::VectorXd::LinSpaced(6, 0, 300);
  bp::LogDetDistribution distribution(values, 0.01);
  values[2] *= 1.3;
  values[4] *= 0.7;
  distribution.renormalise(values, 2, 4);
  bp::Random random(3);
  const int draws = 2'000'000;
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(6);
  for (int t = 0; t < draws; ++t) ++counts[distribution.draw(random)];
  const Eigen::ArrayXd expected = draws * distribution.probabilities();
  CHECK(((counts - expected).abs() < 4 * expected.sqrt()).all());
}
