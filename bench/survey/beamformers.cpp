// The beamformers, whose floor is a copy of d settings.

#include <bandit_pca/bandit/blind_beamformer.hpp>
#include <bandit_pca/baselines/conditional_mean.hpp>
#include <bandit_pca/baselines/dash.hpp>
#include <bandit_pca/baselines/dual_reference.hpp>
#include <support/beam_rounds.hpp>
#include <support/rounds.hpp>
#include "saved_state.hpp"

namespace {

namespace bp = bandit_pca;
using bp::Index;

const std::vector<Index> elements{1000, 8192};

template <bp::Learner L>
void add_rounds(const std::string& name) {
  using Scalar = typename L::Scalar;
  survey::add<Scalar>(name + "/round", elements, [](Index d) {
    return survey::Pair{bench::BeamRounds(L(d), {.counts = 10}, 3 * d), bench::copying<Scalar>(d),
                        3 * d};
  });
}

const bool rows = survey::each_real([]<bp::RealScalar Real>() {
  using Scalar = std::complex<Real>;
  add_rounds<bp::BlindBeamformer<Scalar>>("BlindBeamformer");
  survey::add_saved_state("BlindBeamformer", elements, [](Index d) {
    return bench::played(bp::BlindBeamformer<Scalar>(d), 1000);
  });
  add_rounds<bp::DualReference<Scalar>>("DualReference");
  add_rounds<bp::Dash<Scalar>>("Dash");
  add_rounds<bp::ConditionalMean<Scalar>>("ConditionalMean");
});

}  // namespace
