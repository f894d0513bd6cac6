#pragma once

#include <arena/faults/vector_trial.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>

namespace arena::faults {

inline auto pca_trial(int seed) {
  using Learner = bp::BanditPca<std::complex<double>>;
  const VectorRig rig(seed);
  return VectorTrial<Learner>{rig, Learner(rig.dimension(), {.seed = seed}),
                              rig.scale_of(40, 8000)};
}

}  // namespace arena::faults
