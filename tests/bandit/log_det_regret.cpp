#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <support/catch.hpp>

namespace {

/// The mean regret on L = offset·I − xx*, for a random unit x.
template <class Sampler>
double mean_omd_regret(Index d, std::int64_t horizon, bp::LogDetOmdOptions options,
                       double offset = 0) {
  const int seeds = 4;
  double total = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    options.seed = seed;
    bp::LogDetOmd<double, Sampler> learner(d, options);
    const Eigen::VectorXd x = bp::Random(seed, 2).unit_vector(d);
    for (std::int64_t t = 0; t < horizon; ++t) {
      const double gain = std::norm(x.dot(learner.predict()));
      learner.update(offset - gain);
      total += 1 - gain;
    }
  }
  return total / seeds;
}

}  // namespace

TEST_CASE("the sparse sampler's regret is under its bound, and grows like the root of T") {
  const Index d = GENERATE(2, 4, 8);
  const auto regret_under_bound = [&](double horizon) {
    const auto options = bp::sparse_tuning(d, horizon, 1);
    const double eta = *options.eta;
    const double bound = d * std::log(horizon) / eta + 10 * eta * d * horizon + 2;
    const double regret = mean_omd_regret<bp::SparseSampler>(d, horizon, options);
    CHECK(regret < bound);
    return std::pair(regret, bound);
  };
  const double early = regret_under_bound(20'000).first;
  const auto [late, bound] = regret_under_bound(500'000);
  CHECK(bound < 250'000);
  // √(T ln T) has the exponent 0.54 over this range.
  const double exponent = std::log(late / early) / std::log(25);
  CHECK(exponent > 0.45);
  CHECK(exponent < 0.62);
}

TEST_CASE("the dense sampler's regret is under its bounds") {
  const Index d = 3;
  const double horizon = 40'000;
  const auto options = bp::dense_tuning(d, horizon);
  const double bound =
      d * std::log(horizon) / *options.eta + *options.eta * (d * d + 1) * horizon + 2;
  REQUIRE(bound < horizon / 4);
  CHECK(mean_omd_regret<bp::DenseSampler>(d, horizon, options) < bound);

  // With L* = 0, Σℓ² is at most the regret, so the same bound solves to one of order d³·ln T.
  const auto small = bp::small_loss_tuning(d, horizon, 0);
  const double small_bound =
      (d * std::log(horizon) / *small.eta + 2) / (1 - *small.eta * (d * d + 1));
  CHECK(mean_omd_regret<bp::DenseSampler>(d, horizon, small, 1) < small_bound);
}
