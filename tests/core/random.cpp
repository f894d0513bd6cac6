#include <array>
#include <bandit_pca/core/random.hpp>
#include <support/catch.hpp>

TEST_CASE("draws are fixed by the seed and the stream") {
  // From SplitMix64 written out in Python's unbounded integers.
  bp::Random random(7);
  CHECK(random.bits() == 0xF33DC6BD55FFA86BU);
  CHECK(random.bits() == 0xE1332A7DB412C5A9U);
  CHECK(bp::Random(7).bits() != bp::Random(8).bits());
  CHECK(bp::Random(7).bits() != bp::Random(7, 1).bits());
  CHECK(bp::Random(-1).bits() == bp::Random(~std::uint64_t{0}).bits());
}

TEST_CASE("indices and phases are uniform") {
  bp::Random random(1);
  const int draws = 200'000;
  std::array<int, 4> indices{};
  std::array<int, 4> phases{};
  std::array<int, 4> signs{};
  for (int t = 0; t < draws; ++t) {
    ++indices.at(random.index(4));
    ++phases.at(random.phase<ComplexDouble>().quarter_turns);
    ++signs.at(random.phase<double>().quarter_turns);
  }
  for (int k = 0; k < 4; ++k) {
    CHECK(std::abs(indices[k] - draws / 4) < 1000);
    CHECK(std::abs(phases[k] - draws / 4) < 1000);
    CHECK(std::abs(signs[k] - (k % 2 == 0 ? draws / 2 : 0)) < 1000);
    CHECK(std::abs(bp::Phase{k}.value<ComplexDouble>() - std::pow(ComplexDouble(0, 1), k)) < 1e-15);
  }
}

TEMPLATE_TEST_CASE("normal draws have the normal moments", "", double, ComplexDouble) {
  const auto draws = bp::Random(2).normal_matrix<TestType>(200'001, 1).array().eval();
  CHECK(std::abs(draws.mean()) < 0.01);
  CHECK(std::abs(draws.abs2().mean() - 1) < 0.015);
  CHECK(std::abs(draws.abs2().square().mean() - (bp::ComplexScalar<TestType> ? 2 : 3)) < 0.1);
}
