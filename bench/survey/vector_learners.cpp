// The learners whose state is a vector.

#include <bandit_pca/baselines/perturbed_set_leader.hpp>
#include <bandit_pca/baselines/set_hedge.hpp>
#include <bandit_pca/baselines/set_leader.hpp>
#include <bandit_pca/full_information/capped_hedge.hpp>
#include <bandit_pca/full_information/simplex_eg.hpp>
#include "saved_state.hpp"
#include "streams.hpp"

namespace survey {
namespace {

const std::vector<Index> sizes = {2, 7, 33, 250, 1'000, 8'192};

struct SetSize {
  [[nodiscard]] Index of(Index d) const { return (std::max<Index>)(1, d / divisor); }

  std::string name;
  Index divisor;
};

const std::vector<SetSize> set_sizes = {{"m=d:100", 100}, {"m=d:3", 3}};

template <bp::RealScalar Real>
std::vector<bp::Vector<Real>> uniform_losses(Index d) {
  bp::Random random(1);
  std::vector<bp::Vector<Real>> losses(pool_size(d), bp::Vector<Real>(d));
  for (auto& vector : losses) {
    for (Real& loss : vector) loss = static_cast<Real>(random.uniform());
  }
  return losses;
}

/// Reads and measures the losses, steps, and projects. A self-set rate also takes the expected loss
/// and the divergence, shrinks the logarithms, and projects again.
Count mirror_step(Index d, const Rate& rate, const Count& projection) {
  const Count step = 3 * pass(d) + projection;
  return rate.eta ? step : step + 3 * pass(d) + projection;
}

template <bp::RealScalar Real>
void add_simplex_eg() {
  using Learner = bp::SimplexEg<Real>;
  for (const Rate& rate : rates()) {
    add<Real>("SimplexEg/rank-one round/" + rate.name, sizes, [=](Index d) {
      std::vector<bp::RankOne<Real>> losses;
      for (const auto& x : decaying_samples<Real>(d, pool_size(d))) losses.push_back({x});
      return Pair{player(Learner(d, {.eta = rate.eta}), losses),
                  2 * pass(d) + mirror_step(d, rate, softmax(d))};
    });
    add<Real>("SimplexEg/dense round/" + rate.name, {2, 7, 33, 250, 1'024}, [=](Index d) {
      return Pair{player(Learner(d, {.eta = rate.eta}), hermitian_matrices<Real>(d)),
                  transposed_pass(d) + 2 * matvec<double>(d, d) + mirror_step(d, rate, softmax(d))};
    });
  }
  add_saved_state("SimplexEg", sizes, [](Index d) { return Learner(d); });
}

template <bp::RealScalar Real>
void add_capped_hedge() {
  using Learner = bp::CappedHedge<Real>;
  const auto round = [](Index d, Index m, const Rate& rate, double share) {
    const Count projection = m > 1 ? softmax(d) + newton(d) : softmax(d);
    return Pair{player(Learner(d, m, {.eta = rate.eta, .share = share}), uniform_losses<Real>(d))
                    .after(100),
                mirror_step(d, rate, projection) + uniforms(1) + scan(d) +
                    (share > 0 ? pass(d) + logs(d) : Count())};
  };
  for (const SetSize& m : set_sizes) {
    for (const Rate& rate : rates()) {
      add<Real>("CappedHedge/round/" + rate.name + '/' + m.name, sizes,
                [=](Index d) { return round(d, m.of(d), rate, 0); });
    }
    add<Real>("CappedHedge/round/share/" + m.name, sizes,
              [=](Index d) { return round(d, m.of(d), rates()[0], 1e-3); });
  }
  add_saved_state("CappedHedge", sizes, [](Index d) { return Learner(d, 1 + d / 3); });
}

/// The exponentials about the m-th least total, and then a division and a pass for each entry.
Count hedge_table(Index d, Index m) {
  return fixed_cost() + selection(d) + exps(d) + 2 * pass(d) + d * (divisions(m) + pass(m));
}

template <bp::RealScalar Real>
void add_set_baselines(const SetSize& m) {
  const auto add_rounds = [&]<bp::Learner L>(const std::string& name, Index largest,
                                             Count (*draw)(Index, Index)) {
    add<Real>(name + "/round/" + m.name, {2, 7, 33, 250, largest}, [=](Index d) {
      return Pair{player(L(d, m.of(d)), uniform_losses<Real>(d)).after(20),
                  4 * pass(d) + draw(d, m.of(d))};
    });
  };
  add_rounds.template operator()<bp::SetLeader<Real>>(
      "SetLeader", 8'192, [](Index d, Index) { return pass(d) + selection(d) + scan(d); });
  add_rounds.template operator()<bp::PerturbedSetLeader<Real>>(
      "PerturbedSetLeader", 8'192, [](Index d, Index) {
        return fixed_cost() + uniforms(d) + logs(d) + 2 * pass(d) + selection(d) + scan(d);
      });
  add_rounds.template operator()<bp::SetHedge<Real>>("SetHedge", 1'000, [](Index d, Index size) {
    return hedge_table(d, size) + uniforms(d) + scan(d);
  });
}

const bool rows = each_real([]<bp::RealScalar Real>() {
  add_simplex_eg<Real>();
  add_capped_hedge<Real>();
  for (const SetSize& m : set_sizes) add_set_baselines<Real>(m);
});

}  // namespace
}  // namespace survey
