#pragma once

#include <bandit_pca.hpp>
#include <optional>
#include <support/saved.hpp>
#include <support/scalars.hpp>

/// Every learner, and one way to feed them all, for the smoke program and the fuzzer.
namespace learners {

/// Each learner takes those of these that it has.
struct Settings {
  Index dimension = 6;
  Index rank = 2;
  std::optional<double> eta = std::nullopt;
  double share = 0;
  bool center = false;
  std::optional<double> memory = std::nullopt;
  bool guess = false;
};

/// Calls `visit(name, learner)` with a new learner of each class that has `save` and `load`.
template <bp::AnyScalar Scalar, class Visitor>
void for_each_saveable(const Settings& settings, Visitor visit) {
  const auto [d, k, eta, share, center, memory, guess] = settings;
  const bp::Vector<Scalar> ones = bp::Vector<Scalar>::Ones(d);
  visit("BanditPca", guess ? bp::BanditPca<Scalar>(bp::guess(ones), {.memory = memory})
                           : bp::BanditPca<Scalar>(d, {.memory = memory}));
  visit("BanditEigensolver", guess ? bp::BanditEigensolver<Scalar>(bp::guess(ones), k)
                                   : bp::BanditEigensolver<Scalar>(d, k));
  visit("LogDetOmd", bp::LogDetOmd<Scalar>(d, {.eta = eta.value_or(0.01)}));
  visit("LogDetOmd, dense",
        bp::LogDetOmd<Scalar, bp::DenseSampler>(d, {.eta = eta.value_or(0.01)}));
  visit("MatrixHedge", bp::MatrixHedge<Scalar>(d, {.eta = eta, .share = share}));
  visit("CappedMeg", bp::CappedMeg<Scalar>(d, k, {.eta = eta, .share = share, .center = center}));
  visit("GainMeg", bp::GainMeg<Scalar>(d, k, {.eta = eta}));
  visit("CappedGd", bp::CappedGd<Scalar>(d, k, {.eta = eta}));
  // Its features are the samples, so that `best_of` can read it, and its budget is too small.
  visit("KernelCappedGd",
        bp::KernelCappedGd<Scalar, bp::PolynomialKernel>(
            d, k, bp::PolynomialKernel(1, 0), {.eta = eta, .budget = (std::max)(k, d - 1)}));
  visit("OnlinePca", bp::OnlinePca<Scalar>(d, k, {.center = center}));
  visit("StreamingPca", bp::StreamingPca<Scalar>(d, k, {.center = center, .memory = memory}));
  if constexpr (bp::RealScalar<Scalar>) {
    visit("SimplexEg", bp::SimplexEg<Scalar>(d, {.eta = eta}));
    visit("CappedHedge", bp::CappedHedge<Scalar>(d, k, {.eta = eta, .share = share}));
  }
}

/// The same for the beamformer, whose patterns are no unit vectors.
template <bp::AnyScalar Scalar, class Visitor>
void for_each_beamformer(const Settings& settings, Visitor visit) {
  if constexpr (bp::ComplexScalar<Scalar>) {
    using Beamformer = bp::BlindBeamformer<Scalar>;
    const bp::Vector<Scalar> ones = bp::Vector<Scalar>::Ones(settings.dimension);
    const bp::BlindBeamformerOptions options{
        .settings = settings.rank == 1 ? bp::Settings() : bp::phase_levels(16),
        .in_use = settings.memory.has_value()};
    visit("BlindBeamformer", settings.guess ? Beamformer(bp::guess(ones), options)
                                            : Beamformer(settings.dimension, options));
  }
}

template <bp::AnyScalar Scalar, class Visitor>
void for_each_beam_baseline(Index d, Visitor visit) {
  if constexpr (bp::ComplexScalar<Scalar>) {
    visit("DualReference", bp::DualReference<Scalar>(d));
    visit("Dash", bp::Dash<Scalar>(d));
    visit("ConditionalMean", bp::ConditionalMean<Scalar>(d));
  }
}

template <bp::AnyScalar Scalar, class Visitor>
void for_each_baseline(Index d, Index k, Visitor visit) {
  visit("Spsa", bp::Spsa<Scalar>(d));
  visit("PhaseStepping", bp::PhaseStepping<Scalar>(d));
  visit("PhaseRetrieval", bp::PhaseRetrieval<Scalar>(d));
  visit("BanditMatrixHedge", bp::BanditMatrixHedge<Scalar>(d));
  visit("Ccipca", bp::Ccipca<Scalar>(d, k));
  visit("SubspaceLeader", bp::SubspaceLeader<Scalar>(d, k));
  visit("PerturbedSubspaceLeader", bp::PerturbedSubspaceLeader<Scalar>(d, k));
  if constexpr (bp::RealScalar<Scalar>) {
    visit("SetLeader", bp::SetLeader<Scalar>(d, k));
    visit("PerturbedSetLeader", bp::PerturbedSetLeader<Scalar>(d, k));
    visit("SetHedge", bp::SetHedge<Scalar>(d, k));
  }
}

template <class L>
concept PlaysSets = std::same_as<typename L::Action, bp::Vector<Index>>;

template <class L>
concept PlaysPatterns = requires(typename L::Options options) {
  options.settings;
};

template <class L>
concept PlaysMixtures = std::same_as<typename L::Options, bp::SimplexEgOptions>;

/// `best()`, in the samples' own coordinates.
template <bp::Learner L>
auto best_of(const L& learner) {
  if constexpr (requires { learner.components(); }) {
    using Scalar = typename L::Scalar;
    const auto components = learner.components();
    bp::Matrix<Scalar> directions(learner.dimension(), components.coefficients.cols());
    for (Index i = 0; i < directions.rows(); ++i) {
      const bp::Vector<Scalar> axis = bp::Vector<Scalar>::Unit(directions.rows(), i);
      directions.row(i) = components.project(axis).adjoint();
    }
    return directions;
  } else {
    return learner.best();
  }
}

/// Plays a round that rewards the direction of `x` or, for the learners over coordinates, its
/// largest entries.
template <bp::Learner L>
void play(L& learner, const bp::Vector<typename L::Scalar>& x) {
  using Feedback = typename L::Feedback;
  [[maybe_unused]] const auto& action = learner.predict();
  if constexpr (std::same_as<Feedback, double>) {
    learner.update(-std::norm(x.dot(action)));
  } else if constexpr (PlaysSets<L>) {
    learner.update(-x.cwiseAbs2());
  } else if constexpr (PlaysMixtures<L>) {
    learner.update(bp::with_gains(bp::rank_one(x, 0.1), x.cwiseAbs2()));
  } else if constexpr (Feedback::IsVectorAtCompileTime) {
    learner.update(x);
  } else if (learner.rounds() % 4 > 0) {
    learner.update(bp::rank_one(x, -1));
  } else {
    learner.update(Feedback(-x * x.adjoint()));
  }
}

}  // namespace learners
