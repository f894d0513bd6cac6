#pragma once

#include <arena/faults/vector_trial.hpp>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>

namespace arena::faults {

inline auto eigensolver_trial(int seed) {
  using Learner = bp::BanditEigensolver<std::complex<double>>;
  const VectorRig rig(seed);
  return VectorTrial<Learner>{rig, Learner(rig.dimension(), 1, {.seed = seed}),
                              rig.scale_of(15, 400)};
}

}  // namespace arena::faults
