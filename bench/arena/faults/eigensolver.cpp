#include <arena/faults/vector_trial.hpp>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>

arena::faults::Entrant arena::faults::eigensolver_entrant() {
  using Learner = bp::BanditEigensolver<std::complex<double>>;
  return {"BanditEigensolver", [](int seed, const std::vector<std::string>& names, bool trace) {
            const VectorRig rig(seed);
            const VectorTrial<Learner> trial{rig, Learner(rig.dimension(), 1, {.seed = seed}),
                                             rig.scale_of(15, 400)};
            return judge(trial, names, seed, trace);
          }};
}
