// OnlinePca and the baselines for subspaces.

#include <bandit_pca/baselines/ccipca.hpp>
#include <bandit_pca/baselines/perturbed_subspace_leader.hpp>
#include <bandit_pca/baselines/subspace_leader.hpp>
#include <bandit_pca/full_information/online_pca.hpp>
#include "saved_state.hpp"
#include "streams.hpp"

namespace survey {
namespace {

/// Adds the rows for k = 1, 10 and 40, at the sizes above k.
template <bp::AnyScalar Scalar>
void add_ranks(const std::string& operation, const std::vector<Index>& sizes,
               const std::function<Pair(Index, Index)>& setup) {
  for (const Index k : {1, 10, 40}) {
    add<Scalar>(operation + "/k=" + std::to_string(k),
                {std::upper_bound(sizes.begin(), sizes.end(), k), sizes.end()},
                [=](Index d) { return setup(d, k); });
  }
}

template <bp::Learner L>
auto played(Index d, Index k, Index rounds, bool predicts = false) {
  const auto samples = decaying_samples<typename L::Scalar>(d, 4 * k + pool_size(d));
  return player(L(d, k, {.center = true}), samples, predicts).after(rounds);
}

/// Reads and measures a sample, centres it, and moves the mean.
template <bp::AnyScalar Wide>
Count centring(Index d) {
  return 4 * pass_over<Wide>(d) + root_steps(2);
}

/// B, as docs/online-pca.md gives it.
Index block_of(Index k) { return (std::min)(8 * k, (std::max<Index>)(24, 2 * k)); }

/// A sketch of `rank` directions takes in a block and keeps so many: the overlaps, the eigensystem
/// of a Gram matrix or of the sum if that is smaller, and the new directions.
template <bp::AnyScalar Wide>
Count absorb(Index d, Index rank, Index block, Index kept) {
  rank = (std::min)(rank, d);
  kept = (std::min)(kept, d);
  const Index size = rank + block;
  return product<Wide>(rank, d, block) + eigenpairs<Wide>((std::min)(size, d), kept) +
         product<Wide>(d, size, size <= d ? kept : d / 2);
}

template <bp::AnyScalar Scalar>
void add_online_pca() {
  using Learner = bp::OnlinePca<Scalar>;
  using Wide = bp::DoubleOf<Scalar>;
  const std::vector<Index> sizes = {2, 7, 33, 250, 1'000, 8'192};
  // Blocks have their full length from round 16B on.
  const auto settled = [](Index d, Index k) { return played<Learner>(d, k, 17 * block_of(k)); };
  for (const bool predicts : {false, true}) {
    const std::string name = predicts ? "OnlinePca/block of rounds" : "OnlinePca/block of updates";
    add_ranks<Scalar>(
        name, predicts ? std::vector<Index>{2, 33, 1'000} : sizes, [=](Index d, Index k) {
          auto player = settled(d, k);
          player.predicts = predicts;
          const Index b = block_of(k);
          const Index r = player.learner.sketch_rank();
          const Count update = b * centring<Wide>(d) + product<Wide>(b, d, b / 2) +
                               absorb<Wide>(d, r, b, r) + absorb<Wide>(d, k + 2, b, k + 2) +
                               3 * (selection(r) + newton(r)) + 4 * fixed_cost();
          // The k columns are checked and copied once a block.
          const Count draws = b * (uniforms(2) + scan(k)) + 2 * pass_over<Wide>(d * k) +
                              product<Wide>(k, d, (k + 1) / 2);
          return Pair{[=]() mutable {
                        for (Index t = 0; t < b; ++t) player();
                      },
                      predicts ? update + draws : update};
        });
  }
  add_ranks<Scalar>("OnlinePca/construct", {2, 33, 1'000}, [](Index d, Index k) {
    const Index b = block_of(k);
    const Index size = (std::min)(d, 2 * k + 4 + b);
    return Pair{[=] { use(Learner(d, k)); }, result<Wide>(d * (4 * k + 10 + b)) +
                                                 4 * result<Wide>(size * size) +
                                                 48 * result<double>(size)};
  });
  add_ranks<Scalar>("OnlinePca/best", {2, 33, 250, 1'000}, [=](Index d, Index k) {
    auto player = settled(d, k);
    const Index b = block_of(k);
    const Index r = player.learner.sketch_rank();
    const Count finish = result<Wide>(d * k) + 16 * result<double>(k);
    Count floor = product<Wide>(b / 2, d, b / 4) + absorb<Wide>(d, r, b / 2, k) + finish +
                  gram_schmidt<Wide>(d, k) + result<Scalar>(d * k);
    if (r < d) floor = floor + absorb<Wide>(d, k + 2, b / 2, k) + finish;
    // Half a block waits.
    Index taken = 0;
    while (taken < player.learner.rounds()) taken += (std::min)(b, 1 + taken / 16);
    while (player.learner.rounds() < taken + b / 2) player();
    return Pair{[learner = player.learner] { use(learner.best()); }, floor};
  });
  add_saved_state("OnlinePca", sizes,
                  [=](Index d) { return settled(d, (std::min<Index>)(d - 1, 10)).learner; });
  add_ranks<Scalar>("OnlinePca/expected_loss", {2, 33, 1'000}, [=](Index d, Index k) {
    return Pair{[player = settled(d, k)] { use(player.learner.expected_loss(player.feedback[0])); },
                result<Wide>(d) + centring<Wide>(d) + 2 * (matvec<Wide>(d, k) + scan(k))};
  });
  add_ranks<Scalar>("OnlinePca/mean_projector", {2, 33, 250}, [=](Index d, Index k) {
    return Pair{[learner = settled(d, k).learner] { use(learner.mean_projector()); },
                result<Wide>(d * d) + result<Scalar>(d * d) +
                    2 * (result<Wide>(d * k) + gram_schmidt<Wide>(d, k) + product<Wide>(d, k, d))};
  });
}

template <bp::AnyScalar Scalar>
void add_ccipca() {
  using Learner = bp::Ccipca<Scalar>;
  using Wide = bp::DoubleOf<Scalar>;
  const std::vector<Index> sizes = {2, 7, 33, 250, 8'192};
  // A component takes two inner products and two scaled sums, with a normalisation between them.
  add_ranks<Scalar>("Ccipca/update", sizes, [](Index d, Index k) {
    return Pair{played<Learner>(d, k, 50), centring<Wide>(d) + 2 * pass_over<Wide>(d * k) +
                                               k * (2 * pass_over<Wide>(d) + fixed_cost())};
  });
}

template <bp::AnyScalar Scalar>
void add_leaders() {
  using Wide = bp::DoubleOf<Scalar>;
  using Leader = bp::SubspaceLeader<Scalar>;
  const std::vector<Index> sizes = {2, 7, 33, 256, 500};
  const auto update = [](Index d) { return centring<Wide>(d) + pass_over<Wide>(d * d / 2); };
  const auto lead = [](Index d, Index k) { return eigenpairs<Wide>(d, k) + result<Scalar>(d * k); };
  add<Scalar>("SubspaceLeader/update", {2, 7, 33, 256, 1'000}, [=](Index d) {
    return Pair{played<Leader>(d, 1, 0), update(d)};
  });
  add_ranks<Scalar>("SubspaceLeader/round", sizes, [=](Index d, Index k) {
    return Pair{player(played<Leader>(d, k, 256).learner, decaying_samples<Scalar>(d, 16)),
                update(d) + lead(d, k)};
  });
  add_ranks<Scalar>("PerturbedSubspaceLeader/round", sizes, [=](Index d, Index k) {
    return Pair{played<bp::PerturbedSubspaceLeader<Scalar>>(d, k, 1, true),
                update(d) + normals(bp::real_parts<Scalar> * d * (d + 1) / 2) + lead(d, k)};
  });
}

const bool rows = each_scalar([]<bp::AnyScalar Scalar>() {
  add_online_pca<Scalar>();
  add_ccipca<Scalar>();
  add_leaders<Scalar>();
});

}  // namespace
}  // namespace survey
