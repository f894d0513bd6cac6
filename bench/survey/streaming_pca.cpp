// StreamingPca, OnlinePca and the baselines for subspaces.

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

/// What b samples cost the scatter matrix: a rank update if that is exact, or else their share of
/// cutting a sketch and a block down to `rank`.
template <bp::AnyScalar Wide>
Count scatter(Index d, Index rank, Index b) {
  if (d <= 2'048) return product<Wide>(d, b, (d + 1) / 2);
  const Index block = (std::max<Index>)(rank, 32);
  const Index size = rank + block;
  const double shrink = std::cbrt(static_cast<double>(b) / static_cast<double>(block));
  return product<Wide>(size, d, size * b / (2 * block)) +
         eigenpairs<Wide>(std::lround(shrink * size), std::lround(shrink * rank)) +
         product<Wide>(d, size, rank * b / block);
}

template <bp::AnyScalar Scalar>
void add_streaming_pca() {
  using Learner = bp::StreamingPca<Scalar>;
  using Wide = bp::DoubleOf<Scalar>;
  const std::vector<Index> sizes = {2, 7, 33, 250, 1'000, 8'192};
  // A whole number of the blocks that it takes in.
  constexpr Index b = 256;
  add_ranks<Scalar>("StreamingPca/256 updates", sizes, [](Index d, Index k) {
    auto player = played<Learner>(d, k, 2 * b);
    const Count count = b * centring<Wide>(d) + scatter<Wide>(d, player.learner.sketch_rank(), b);
    return Pair{[=]() mutable {
                  for (Index t = 0; t < b; ++t) player();
                },
                count};
  });
  add_saved_state("StreamingPca", sizes, [](Index d) {
    return played<Learner>(d, (std::min<Index>)(d - 1, 10), 2 * b).learner;
  });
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
          const Index r = (std::min)(d, 2 * k + 4);
          const Count update =
              b * centring<Wide>(d) + scatter<Wide>(d, player.learner.sketch_rank(), b) +
              product<Wide>(b, d, b / 2) + absorb<Wide>(d, r, b, r) +
              absorb<Wide>(d, k + 2, b, k + 2) + 3 * (selection(r) + newton(r)) + 4 * fixed_cost();
          // The k columns are checked and copied once a block.
          const Count draws = b * (uniforms(2) + scan(k)) + 2 * pass_over<Wide>(d * k) +
                              product<Wide>(k, d, (k + 1) / 2);
          return Pair{[=]() mutable {
                        for (Index t = 0; t < b; ++t) player();
                      },
                      predicts ? update + draws : update};
        });
  }
  add_saved_state("OnlinePca", sizes,
                  [=](Index d) { return settled(d, (std::min<Index>)(d - 1, 10)).learner; });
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
  add_streaming_pca<Scalar>();
  add_online_pca<Scalar>();
  add_ccipca<Scalar>();
  add_leaders<Scalar>();
});

}  // namespace
}  // namespace survey
