#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <support/catch.hpp>
#include <support/dense.hpp>

namespace {

/// The worst entry of UᵀU − I, looked at every million of 40 million rounds.
template <bp::Learner L>
double worst_orthonormality(L learner, double signal) {
  bp::Random random(0, 2);
  double worst = 0;
  while (learner.rounds() < 40'000'000) {
    const auto& w = learner.predict();
    learner.update(random.uniform() - 0.5 - signal * std::norm(0.6F * w[1] + 0.8F * w[2]));
    if (learner.rounds() % 1'000'000 > 0) continue;
    worst = std::max(worst, support::orthonormality_error(support::dense(learner.basis())));
  }
  return worst;
}

}  // namespace

TEST_CASE("a float basis stays orthonormal for 40 million rounds", "[long]") {
  const double signal = GENERATE(0.0, 1.0);
  CAPTURE(signal);
  CHECK(worst_orthonormality(bp::BanditPca<float>(12), signal) < 2e-5);
  CHECK(worst_orthonormality(bp::LogDetOmd<float>(12, bp::sparse_tuning(12, 40'000'000, 2)),
                             signal) < 2e-5);
}
