#include <bandit_pca/sampling/corner_decomposition.hpp>
#include <bandit_pca/weights/capping.hpp>
#include <support/catch.hpp>

namespace {

bool is_sorted_set(const bp::Vector<Index>& set, Index m, Index d) {
  return set.size() == m && set[0] >= 0 && set[m - 1] < d &&
         std::adjacent_find(set.begin(), set.end(), std::greater_equal<>()) == set.end();
}

}  // namespace

TEST_CASE("At most d corners mix to the weights") {
  for (int seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    bp::Random random(seed);
    const Index d = 1 + random.index(40);
    const Index m = 1 + random.index(d);
    Eigen::ArrayXd logs = random.normal_matrix(d, 1);
    if (seed % 3 == 0) logs = logs.round();
    Eigen::VectorXd weights = bp::cap((logs * std::pow(30, random.uniform())).exp(), m);
    const bool rounded = seed % 5 == 0;
    if (rounded) weights = weights.cast<float>().cast<double>();

    const auto corners = bp::corner_decomposition(weights, m);
    REQUIRE(std::cmp_less_equal(corners.size(), d));
    Eigen::VectorXd mixture = Eigen::VectorXd::Zero(d);
    for (const auto& [probability, indices] : corners) {
      REQUIRE((probability > 0 && is_sorted_set(indices, m, d)));
      for (const Index i : indices) mixture[i] += probability / static_cast<double>(m);
    }
    REQUIRE((mixture - weights).norm() <= (rounded ? 1e-6 : 1e-13));
  }
}

TEST_CASE("Systematic sampling has the marginals of the weights") {
  bp::Random random(1);
  Eigen::VectorXd marginals(7);
  marginals << 0.3, 0, 1, 0.9, 0.05, 0.75, 0;
  const Eigen::VectorXd weights = marginals / 3;
  const int draws = 40'000;
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(7);
  for (int t = 0; t < draws; ++t) {
    for (const Index i : bp::systematic_sample(weights, 3, random)) counts[i] += 1;
  }
  REQUIRE((counts / draws - marginals).cwiseAbs().maxCoeff() <= 0.01);
  REQUIRE((counts[1] == 0 && counts[2] == draws && counts[6] == 0));
}

TEST_CASE("Systematic sampling gives a whole set even if the probabilities are off") {
  bp::Random random(2);
  bp::Vector<Index> chosen(3);
  for (const double probability : {0.0, 0.3, 1.5}) {
    const Eigen::VectorXd probabilities = Eigen::VectorXd::Constant(5, probability);
    REQUIRE(bp::detail::systematic_sample_into(probabilities, 0, random, chosen) == 3);
    REQUIRE(is_sorted_set(chosen, 3, 5));
    REQUIRE(bp::detail::systematic_sample_into(probabilities, 1, random, chosen) >= 2);
  }
}

TEST_CASE("Only a capped distribution is decomposed or sampled") {
  bp::Random random;
  for (const Eigen::Vector3d& bad :
       {Eigen::Vector3d(0.6, 0.2, 0.2), Eigen::Vector3d(0.2, 0.2, 0.2),
        Eigen::Vector3d(0.5, 0.5, -1e-9), Eigen::Vector3d(0.5, 0.5, support::nan)}) {
    REQUIRE(support::refuses("weight|weights", [&] { bp::corner_decomposition(bad, 2); }));
    REQUIRE(support::refuses("weight|weights", [&] { bp::systematic_sample(bad, 2, random); }));
  }
}
