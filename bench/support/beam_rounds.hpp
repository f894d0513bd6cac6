#pragma once

#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/simulation/beam_rig.hpp>
#include <support/ratio.hpp>

namespace bench {

/// Plays a round a call, of a beamformer's first rounds on a rig, again and again. The readings are
/// recorded beforehand, so that only the learner is timed.
template <bandit_pca::Learner L>
class BeamRounds {
 public:
  BeamRounds(const L& fresh, const bandit_pca::BeamRigOptions& options, std::size_t rounds)
      : fresh_(fresh), learner_(fresh), losses_(rounds) {
    bandit_pca::BeamRig<typename L::Scalar> rig(fresh.dimension(), options);
    for (double& loss : losses_) {
      loss = rig.respond(learner_.predict()).feedback;
      learner_.update(loss);
    }
    learner_ = fresh_;
  }

  void operator()() {
    if (std::cmp_equal(learner_.rounds(), losses_.size())) learner_ = fresh_;
    benchmark::DoNotOptimize(learner_.predict().data());
    learner_.update(losses_[learner_.rounds()]);
  }

 private:
  L fresh_;
  L learner_;
  std::vector<double> losses_;
};

/// Copies d settings, as a driver must.
template <bandit_pca::ComplexScalar Scalar>
auto copying(bandit_pca::Index d) {
  return [from = std::vector<Scalar>(d, 1), to = std::vector<Scalar>(d)]() mutable {
    std::copy(from.begin(), from.end(), to.begin());
    benchmark::DoNotOptimize(to.data());
  };
}

}  // namespace bench
