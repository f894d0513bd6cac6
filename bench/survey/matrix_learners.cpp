// The learners that keep an eigensystem by rank-one updates.

#include <bandit_pca/full_information/capped_gd.hpp>
#include <bandit_pca/full_information/capped_meg.hpp>
#include <bandit_pca/full_information/gain_meg.hpp>
#include <bandit_pca/full_information/matrix_hedge.hpp>
#include "saved_state.hpp"
#include "streams.hpp"

namespace survey {
namespace {

const std::vector<Index> dense_sizes = {2, 7, 33, 100, 256};

/// Random directions, so that nothing deflates.
template <bp::AnyScalar Scalar>
std::vector<bp::RankOne<Scalar>> rank_one_losses(Index d) {
  bp::Random random(1);
  std::vector<bp::RankOne<Scalar>> losses(2 * d + 50);
  for (auto& loss : losses) loss.vector = random.unit_vector<Scalar>(d);
  return losses;
}

/// A learner all of whose eigenvalues differ.
template <bp::AnyScalar Scalar>
bp::MatrixHedge<Scalar> mixed_hedge(Index d, std::optional<double> eta = 0.3) {
  return player(bp::MatrixHedge<Scalar>(d, {.eta = eta}), hermitian_matrices<Scalar>(d))
      .after(2)
      .learner;
}

template <bp::AnyScalar Scalar>
void add_matrix_hedge() {
  using Wide = bp::DoubleOf<Scalar>;
  const auto hermitian = [](Index d) {
    return bp::real_parts<Scalar> * transposed_pass(d) + 2 * pass_over<Wide>(d * d);
  };
  for (const Rate& rate : rates()) {
    const auto weigh_and_draw = [=](Index d) {
      return (rate.eta ? 1 : 2) * softmax(d) + uniforms(1) + scan(d) + pass_over<Scalar>(d);
    };
    add<Scalar>("MatrixHedge/rank-one round/" + rate.name, dense_sizes, [=](Index d) {
      return Pair{player(mixed_hedge<Scalar>(d, rate.eta), rank_one_losses<Scalar>(d)),
                  3 * pass_over<Wide>(d) + matvec<Scalar>(d, d) + rank_one_update<Scalar>(d, d) +
                      weigh_and_draw(d)};
    });
    // Half a product writes the logarithm out. A self-set rate needs CU for the expected loss.
    add<Scalar>("MatrixHedge/dense round/" + rate.name, dense_sizes, [=](Index d) {
      return Pair{player(mixed_hedge<Scalar>(d, rate.eta), hermitian_matrices<Scalar>(d)),
                  hermitian(d) + product<Wide>(d, d, d / 2 + (rate.eta ? 0 : d)) +
                      eigenpairs<Wide>(d, d) + weigh_and_draw(d)};
    });
  }
  add_saved_state("MatrixHedge", dense_sizes, [](Index d) { return mixed_hedge<Scalar>(d); });
}

/// The rounds that a capped learner plays before it is timed, and those that are then timed again
/// and again, so that the stored rank is known.
constexpr Index settling_rounds = 300;
constexpr Index replayed_rounds = 64;

template <bp::Learner L>
auto settled(Index d, Index k, std::optional<double> eta = 1) {
  return player(L(d, (std::min)(k, d - 1), {.eta = eta}),
                decaying_samples<typename L::Scalar>(d, settling_rounds / 2))
      .after(settling_rounds);
}

/// The columns of the frame, on average between two of its rotations.
Index frame_of(Index d, Index r) { return (std::min)(d, r + r / 6 + 2); }

/// A sample is taken from the frame and from the eigenvectors within it, twice each, and meets the
/// k ordered axes. Rotating the frame comes to three columns of a product a round, and the draw to
/// k.
template <bp::Learner L>
Pair capped_round(Index d, Index k, const Rate& rate, Count (*projection)(Index)) {
  using Scalar = typename L::Scalar;
  const auto start = settled<L>(d, k, rate.eta);
  auto played = start;
  Index ranks = 0;
  for (Index t = 0; t < replayed_rounds; ++t, played()) ranks += played.learner.stored_rank();
  const Index r = (std::min)(d, ranks / replayed_rounds + 1);
  const Index f = frame_of(d, r);
  k = (std::min)(k, d - 1);
  const Count locate = matvec<Scalar>(d, f) + matvec<Scalar>(f, r);
  return {[played, learner = start.learner, next = start.next]() mutable {
            if (played.learner.rounds() == settling_rounds + replayed_rounds) {
              played.learner = learner;
              played.next = next;
            }
            played();
          },
          6 * pass_over<bp::DoubleOf<Scalar>>(d) + (r < d ? 4 : 1) * locate + matvec<Scalar>(d, k) +
              rank_one_update<Scalar>(f, r) + (rate.eta ? 1 : 2) * projection(r + 1) + uniforms(1) +
              scan(r) + product<Scalar>(d, f, r < d ? k + 3 : k),
          replayed_rounds};
}

template <bp::Learner L>
void add_capped_rounds(const std::string& name, const std::vector<Index>& sizes,
                       Count (*projection)(Index)) {
  for (const Index k : {1, 10}) {
    for (const Rate& rate : rates()) {
      add<typename L::Scalar>(name + "/round/" + rate.name + "/k=" + std::to_string(k), sizes,
                              [=](Index d) { return capped_round<L>(d, k, rate, projection); });
    }
  }
}

const bool rows = each_scalar([]<bp::AnyScalar Scalar>() {
  add_matrix_hedge<Scalar>();
  const auto capping = [](Index size) { return softmax(size) + newton(size); };
  const auto clipping = [](Index size) { return selection(size) + newton(size) + 5 * pass(size); };
  add_capped_rounds<bp::CappedMeg<Scalar>>("CappedMeg", {2, 7, 33, 250, 4'096}, capping);
  add_capped_rounds<bp::CappedGd<Scalar>>("CappedGd", {2, 7, 33, 250, 8'192}, clipping);
  add_capped_rounds<bp::GainMeg<Scalar>>("GainMeg", {2, 7, 33, 100}, capping);
  // The three learners share their saved fields.
  add_saved_state("CappedMeg", {2, 33, 250, 4'096},
                  [](Index d) { return settled<bp::CappedMeg<Scalar>>(d, 10).learner; });
});

}  // namespace
}  // namespace survey
