#include <arena/faults/vector_trial.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>

arena::faults::Entrant arena::faults::pca_entrant() {
  using Learner = bp::BanditPca<std::complex<double>>;
  return {"BanditPca", [](int seed, const std::vector<std::string>& names, bool trace) {
            const VectorRig rig(seed);
            const VectorTrial<Learner> trial{rig, Learner(rig.dimension(), {.seed = seed}),
                                             rig.scale_of(40, 8000)};
            return judge(trial, names, seed, trace);
          }};
}
