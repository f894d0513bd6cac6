#include <bandit_pca/core/random.hpp>
#include <bandit_pca/detector/cusum.hpp>
#include <support/catch.hpp>

TEST_CASE("a cumulative sum sounds by chance less than once in e^threshold steps") {
  bp::Random random;
  int alarms = 0;
  bp::detail::Cusum test;
  for (int t = 0; t < 1'000'000; ++t) {
    if (!test.add(random.normal() - 0.5, 6)) continue;
    ++alarms;
    test = {};
  }
  CHECK(alarms > 0);
  CHECK(alarms < 1e6 * std::exp(-6));
}

TEST_CASE("its alarm ends as fast as it began, however long it has sounded") {
  bp::detail::Cusum test;
  for (int t = 1; t <= 1000; ++t) REQUIRE(test.add(1, 5) == (t >= 5));
  for (int t = 1; t <= 5; ++t) {
    CHECK(test.alarm());
    CHECK_FALSE(test.add(-1, 5));
  }
  CHECK_FALSE(test.alarm());
}
