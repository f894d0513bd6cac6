#include <bandit_pca/full_information/capped_gd.hpp>
#include <bandit_pca/full_information/capped_hedge.hpp>
#include <bandit_pca/full_information/capped_meg.hpp>
#include <bandit_pca/full_information/gain_meg.hpp>
#include <bandit_pca/full_information/matrix_hedge.hpp>
#include <bandit_pca/full_information/online_pca.hpp>
#include <bandit_pca/full_information/simplex_eg.hpp>
#include <support/conformance.hpp>

namespace {

/// Plays some rounds, rewrites their count in the saved fields to just below 2³², and plays on.
template <bp::Learner L, std::invocable<const Eigen::VectorXd&> ToFeedback>
void check_counts_on(L learner, ToFeedback to_feedback) {
  constexpr std::uint32_t rounds = 237;
  constexpr std::uint32_t aged = 0xFFFF'FFF0;
  bp::Random random(1);
  const auto play = [&] {
    for (std::uint32_t t = 0; t < rounds; ++t) {
      REQUIRE(learner.predict().allFinite());
      learner.update(to_feedback(random.unit_vector(learner.dimension())));
    }
  };
  play();
  bp::detail::Archive fields;
  fields(learner);
  auto words = fields.words();
  REQUIRE(std::count(words.begin(), words.end(), rounds) == 1);
  std::replace(words.begin(), words.end(), rounds, aged);
  bp::detail::Archive(std::move(words))(learner);
  play();
  learner = support::loaded<L>(support::saved(learner));
  REQUIRE(learner.rounds() == std::int64_t{aged} + rounds);
  REQUIRE(learner.best().allFinite());
}

}  // namespace

TEST_CASE("The full-information learners count rounds past 32 bits") {
  const auto sample = [](const Eigen::VectorXd& x) { return x; };
  const auto outer_product = [](const Eigen::VectorXd& x) { return bp::rank_one(x); };
  check_counts_on(bp::MatrixHedge<>(5), outer_product);
  check_counts_on(bp::SimplexEg<>(5), outer_product);
  check_counts_on(bp::CappedHedge<>(5, 2), sample);
  check_counts_on(bp::CappedMeg<>(5, 2, {.center = true}), sample);
  check_counts_on(bp::GainMeg<>(5, 2), sample);
  check_counts_on(bp::CappedGd<>(5, 2), sample);
  check_counts_on(bp::OnlinePca<>(5, 2), sample);
}
