#include <bandit_pca/core/random.hpp>
#include <bandit_pca/full_information/online_pca/two_experts.hpp>
#include <support/catch.hpp>

TEST_CASE("TwoExperts keeps its bound when the expert it favours always loses") {
  bp::detail::TwoExperts experts;
  bp::Random random(1);
  double gain = 0;
  for (int t = 1; t <= 2'000; ++t) {
    const double advantage = (experts.first_weight() > 0.5 ? -1 : 1) * random.uniform();
    gain += experts.first_weight() * advantage;
    experts.update(advantage);
    REQUIRE(std::max(experts.lead(), 0.0) - gain <= experts.regret_bound());
    REQUIRE(experts.regret_bound() <= std::sqrt(t * std::log(2)) + 3);
  }
}
