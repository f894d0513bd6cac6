#include <builds/mixed_flags.hpp>

namespace {

double play(mixed_flags::Learners& learners) {
  auto& [hedge, pca, leader] = learners;
  bandit_pca::Random random(hedge.rounds());
  for (int t = 0; t < 10; ++t) {
    const Eigen::VectorXd x = random.unit_vector(hedge.dimension());
    hedge.update(bandit_pca::rank_one(x));
    pca.update(x);
    leader.update(x);
  }
  hedge.update(hedge.density());
  return hedge.density()(0, 1) + pca.best().row(0).norm() + leader.predict().row(0).norm();
}

}  // namespace

mixed_flags::Unit mixed_flags::UNIT() {
  return {[] { return Learners(); }, play};
}
