// To add a learner of your own, give it a line in all_learners.

#include "learners.hpp"
#include <bandit_pca.hpp>
#include <bit>
#include <complex>
#include <type_traits>

namespace compare {
namespace {

template <class L>
concept Eigensolver = requires(const L& learner) {
  learner.eigenvectors();
};

/// The learners that are built with no more than their sizes and a seed.
template <class L>
L untuned(const Problem& p) {
  typename L::Options options;
  if constexpr (requires { options.seed; }) options.seed = p.seed;
  // The samples are centred already, or meant not to be.
  if constexpr (requires { options.center; }) options.center = false;
  if constexpr (L::Action::IsVectorAtCompileTime && !Eigensolver<L>) {
    return L(p.d, options);
  } else {
    return L(p.d, p.k, options);
  }
}

template <class S>
bp::LogDetOmd<S> sparse_theorem(const Problem& p) {
  auto options = bp::sparse_tuning(p.d, p.rounds, p.mean_fourth);
  options.seed = p.seed;
  return bp::LogDetOmd<S>(p.d, options);
}

template <class S>
bp::LogDetOmd<S, bp::DenseSampler> dense_theorem(const Problem& p) {
  auto options = bp::dense_tuning(p.d, p.rounds);
  options.seed = p.seed;
  return bp::LogDetOmd<S, bp::DenseSampler>(p.d, options);
}

/// The default gain suits samples of norm 1, and one outlier can make all the others far shorter.
template <class S>
bp::Spsa<S> spsa(const Problem& p) {
  return bp::Spsa<S>(p.d, {.a = bp::SpsaOptions{}.a / p.mean_square, .seed = p.seed});
}

template <bp::Learner L>
constexpr Kind kind_of = Eigensolver<L>                               ? Kind::bandit_top
                         : std::is_arithmetic_v<typename L::Feedback> ? Kind::bandit
                         : L::Action::IsVectorAtCompileTime           ? Kind::direction
                                                                      : Kind::subspace;

template <bp::Learner L, class Scalar = typename L::Scalar>
class PlayerOf final : public Player<Scalar> {
 public:
  PlayerOf(L (*build)(const Problem&), const Problem& problem) : learner_(build(problem)) {}

  double play(const bp::Vector<Scalar>& x) override {
    const auto& action = next_action();
    double held = 0;
    for (bp::Index j = 0; j < action.cols(); ++j) held += std::norm(action.col(j).dot(x));
    if constexpr (std::is_arithmetic_v<typename L::Feedback>) {
      learner_.update(-held);
    } else if constexpr (kind_of<L> == Kind::direction) {
      learner_.update(bp::rank_one(x, -1));
    } else {
      learner_.update(x);
    }
    return held;
  }

  [[nodiscard]] bp::Matrix<Scalar> best() const override {
    if constexpr (Eigensolver<L>) {
      return learner_.eigenvectors();
    } else {
      return learner_.best();
    }
  }

 private:
  /// StreamingPca solves for each `predict()`, so it plays its answer at the last power of two.
  const typename L::Action& next_action() {
    const bool waits = std::same_as<L, bp::StreamingPca<Scalar>> &&
                       std::popcount(static_cast<std::uint64_t>(learner_.rounds())) > 1;
    if (!waits) action_ = &learner_.predict();
    return *action_;
  }

  L learner_;
  const typename L::Action* action_ = nullptr;
};

template <bp::Learner L, L (*Build)(const Problem&) = untuned<L>, class S = typename L::Scalar>
Entry<S> entry(const char* name, Cost (*cost)(const Sizes&)) {
  return {name, kind_of<L>, cost, [](const Problem& problem) -> std::unique_ptr<Player<S>> {
            return std::make_unique<PlayerOf<L>>(Build, problem);
          }};
}

}  // namespace

template <class S>
std::vector<Entry<S>> all_learners() {
  using namespace costs;
  return {
      entry<bp::BanditPca<S>>("BanditPca", rotations),
      entry<bp::BanditEigensolver<S>>("BanditEigensolver", sweeps),
      entry<bp::LogDetOmd<S>, sparse_theorem<S>>("LogDetOmd", rotations),
      entry<bp::LogDetOmd<S, bp::DenseSampler>, dense_theorem<S>>("LogDetOmd-dense", dense_rounds),
      entry<bp::Spsa<S>, spsa<S>>("Spsa", vectors),
      entry<bp::PhaseStepping<S>>("PhaseStepping", vectors),
      entry<bp::PhaseRetrieval<S>>("PhaseRetrieval", solves_at_end),
      entry<bp::BanditMatrixHedge<S>>("BanditMatrixHedge", rotations),
      entry<bp::EigenvectorSampling<S>>("EigenvectorSampling", vectors),
      entry<bp::GeometricHedge<S>>("GeometricHedge", net),
      entry<bp::StreamingPca<S>>("StreamingPca", scatter),
      entry<bp::OnlinePca<S>>("OnlinePca", sketches),
      entry<bp::CappedMeg<S>>("CappedMeg", low_rank),
      entry<bp::GainMeg<S>>("GainMeg", full_rank),
      entry<bp::CappedGd<S>>("CappedGd", low_rank),
      entry<bp::MatrixHedge<S>>("MatrixHedge", dense_rounds),
      entry<bp::Ccipca<S>>("Ccipca", vectors),
      entry<bp::SubspaceLeader<S>>("SubspaceLeader", solves_each_round),
      entry<bp::PerturbedSubspaceLeader<S>>("PerturbedSubspaceLeader", solves_each_round),
  };
}

template std::vector<Entry<double>> all_learners();
#ifndef __clang_analyzer__  // It would take as long again to check the same lines.
template std::vector<Entry<std::complex<double>>> all_learners();
#endif

}  // namespace compare
