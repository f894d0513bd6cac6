// The bandit learners for unit vectors.

#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <support/floor.hpp>
#include <support/rounds.hpp>
#include "count.hpp"
#include "saved_state.hpp"

namespace {

namespace bp = bandit_pca;
using bench::Losses;
using bench::make;
using bench::played;
using bench::Rounds;
using bp::Index;
using bp::Matrix;
using bp::Vector;
using survey::Pair;
using survey::use;

// For work of O(d), O(d²) and O(d³).
const std::vector<Index> linear{2, 3, 7, 32, 100, 513, 2000, 8192};
const std::vector<Index> quadratic{2, 7, 32, 100, 513, 2000};
const std::vector<Index> cubic{2, 7, 32, 100, 300};

template <bp::Learner L>
void add_eigensystem_learner(const std::string& name) {
  using Scalar = typename L::Scalar;
  constexpr bool chained = !std::same_as<L, bp::BanditPca<Scalar>>;
  for (const auto& [kind, losses] : {std::pair{"/round/noise", Losses::noise},
                                     {"/round/target", Losses::target},
                                     {"/round/constant", Losses::constant}}) {
    survey::add<Scalar>(name + kind, linear, [losses = losses](Index d) {
      return Pair{Rounds(make<L>(d), losses), bench::RoundFloor<Scalar, chained>(d),
                  bench::batch(d)};
    });
  }
  survey::add_saved_state(name, quadratic, [](Index d) { return played(make<L>(d), 100); });
}

template <bp::AnyScalar Scalar>
void add_rig() {
  using L = bp::BanditPca<Scalar>;
  survey::add<Scalar>("BanditPca/ask+tell", linear, [](Index d) {
    return Pair{[learner = L(d), random = bp::Random()]() mutable {
                  learner.tell(learner.ask().ticket, random.uniform());
                },
                [d, round = bench::RoundFloor<Scalar, false>(d)]() mutable {
                  use(Vector<Scalar>(d));
                  round();
                },
                bench::batch(d)};
  });
}

template <bp::AnyScalar Scalar>
void add_baselines() {
  survey::add<Scalar>("Spsa/round", linear, [](Index d) {
    return Pair{Rounds(bp::Spsa<Scalar>(d), Losses::target),
                survey::fixed_cost() + 5 * survey::pass_over<Scalar>(d)};
  });
  survey::add<Scalar>("PhaseStepping/round", linear, [](Index d) {
    return Pair{Rounds(bp::PhaseStepping<Scalar>(d), Losses::target),
                bp::real_parts<Scalar> * survey::pass_over<Scalar>(d)};
  });
}

/// Every other round, on average, forms w from all the columns and takes a rank-one update.
template <bp::AnyScalar Scalar>
void add_dense_sampler() {
  using L = bp::LogDetOmd<Scalar, bp::DenseSampler>;
  survey::add<Scalar>("LogDetOmd/dense/two rounds", cubic, [](Index d) {
    Rounds round(bench::played(L(d, bp::dense_tuning(d, bench::horizon)), 2 * d), Losses::noise);
    const survey::Count weights =
        survey::fixed_cost() + 5 * survey::divisions(d) + 2 * survey::scan(d);
    return Pair{[round]() mutable { round(), round(); },
                2 * weights + survey::matvec<Scalar>(d, d) + survey::rank_one_update<Scalar>(d, d),
                16};
  });
}

/// A round draws a normal vector and adds half of two outer products, in batches of 64.
template <bp::AnyScalar Scalar>
void add_phase_retrieval() {
  using Wide = Matrix<bp::DoubleOf<Scalar>>;
  survey::add<Scalar>("PhaseRetrieval/round", cubic, [](Index d) {
    return Pair{Rounds(bp::PhaseRetrieval<Scalar>(d), Losses::target),
                [probes = Wide(d, 64), sum = Wide(d, d), random = bp::Random(), t = 0]() mutable {
                  if (t++ % 64 > 0) return;
                  random.fill_normal(probes);
                  sum.noalias() = probes * probes.adjoint();
                },
                64};
  });
}

const bool rows = survey::each_scalar([]<bp::AnyScalar Scalar>() {
  add_eigensystem_learner<bp::BanditPca<Scalar>>("BanditPca");
  add_rig<Scalar>();
  add_eigensystem_learner<bp::BanditEigensolver<Scalar>>("BanditEigensolver");
  add_eigensystem_learner<bp::LogDetOmd<Scalar>>("LogDetOmd");
  add_dense_sampler<Scalar>();
  add_baselines<Scalar>();
  add_phase_retrieval<Scalar>();
});

}  // namespace
