// The parts of BanditEigensolver, against plain formulas.

#include <eigensolver/problem.hpp>
#include <map>

namespace detail = bp::detail;

TEMPLATE_TEST_CASE("a matrix estimate turns its basis to the leading eigenvectors", "", double,
                   ComplexDouble) {
  constexpr Index d = 9;
  bp::Random random(1);
  const Eigen::VectorXd gains = support::geometric(d, 1000).reverse();
  const auto axes = support::random_orthonormal<TestType>(d, d, random);
  detail::MatrixEstimate<TestType> matrix(2);
  matrix.resize(d);
  matrix.reset(0, 1e-20);
  for (Index i = 0; i < d; ++i) {
    for (Index j = i; j < d; ++j) {
      TestType entry = 0;
      for (Index l = 0; l < d; ++l)
        entry += gains[l] * axes(j, l) * Eigen::numext::conj(axes(i, l));
      matrix.add(i, j, 0, std::real(entry));
      if (i != j && bp::ComplexScalar<TestType>) matrix.add(i, j, 1, std::imag(entry));
    }
  }
  bp::Eigensystem<TestType> basis(d);
  matrix.diagonalise(basis);
  for (Index i = 0; i < 2; ++i) {
    CHECK(std::abs(matrix.gain(i) - gains[i]) < 1e-9);
    CHECK(std::norm(axes.col(i).dot(basis.vector(i))) > 1 - 1e-12);
  }
  CHECK(std::abs(matrix.gain(2) - gains[2]) < 0.1 * (gains[1] - gains[2]));
}

TEST_CASE("a matrix estimate's error and doubts are the sums that define them") {
  detail::MatrixEstimate<double> matrix(1);
  matrix.resize(3);
  matrix.reset(0, 0.01);
  matrix.add(0, 0, 0, 1);
  matrix.add(2, 2, 0, 3);
  bp::Eigensystem<> basis(3);
  matrix.diagonalise(basis);
  CHECK(basis.vector(0) == Eigen::Vector3d::Unit(2));
  CHECK(std::abs(matrix.error() - (1.5 * 0.01 / 4 + 0.01 / 9)) < 1e-15);
  CHECK(std::abs(matrix.largest_doubt() - (4 * 0.01 / 4 + 0.01 / 6)) < 1e-15);
}

TEST_CASE("a tally's estimate is unbiased with the variance that it states, whatever the signs") {
  const int plus = GENERATE(1, 3);
  const int minus = GENERATE(0, 3);
  bp::Random random(2);
  double squares = 0;
  for (int run = 0; run < 4000; ++run) {
    const double offset = 5 + 2 * random.normal();
    detail::Tally tally;
    for (int n = 0; n < plus + minus; ++n) {
      const double slope = n < plus ? 0.8 : -0.8;
      const double residual = offset + slope * 7 + random.normal();
      tally.add({.slope = slope, .gain = residual, .residual = residual, .screened = residual});
    }
    const auto [value, variance] = tally.error(1, {5, 4});
    squares += (value - 7) * (value - 7) / variance / 4000;
  }
  CHECK(std::abs(squares - 1) < 0.08);
}

TEST_CASE("a tally believes outliers only if they recur") {
  const auto mean_with = [](int outliers) {
    detail::Tally tally;
    for (int n = 0; n < 4; ++n) {
      const double residual = n < outliers ? 100 : 0;
      tally.add({0, residual, residual, n < outliers, residual, n < outliers});
    }
    return tally.mean();
  };
  CHECK(mean_with(1) == 0);
  CHECK(mean_with(3) == 75);
}

TEST_CASE("a scatter curve finds each law of noise, down to a null") {
  using Law = double (*)(double power);
  const auto law = GENERATE(
      as<Law>{}, [](double) { return 0.3; }, [](double p) { return p; },
      [](double p) { return p * p; }, [](double p) { return p * (1.001 - p); });
  bp::Random random(3);
  detail::ScatterCurve curve;
  curve.set_range(-1, -1e-3);
  const auto powers = std::to_array({1e-3, 1e-2, 0.1, 0.5, 0.9, 1.0});
  for (int fit = 0; fit < 30; ++fit) {
    for (const double power : powers)
      curve.add(-power, {law(power) * random.normal_matrix(20, 1).squaredNorm(), 20});
    curve.refit(0);
  }
  for (const double power : powers) CHECK(std::abs(std::log(curve(-power) / law(power))) < 0.3);
}

TEST_CASE("an epoch plays each visit with both signs of each part") {
  detail::Epoch<2> epoch;
  epoch.resize(3);
  epoch.push(0, 0, 0).visits = 2;
  epoch.push(0, 1, 0.5).visits = 0;
  epoch.push(1, 2, 0.25).visits = 3;
  epoch.start({});
  bp::Random random;
  std::map<int, int> phases;
  int alone = 0;
  while (!epoch.complete()) {
    const detail::PairProbe probe = epoch.next(random);
    REQUIRE(probe.valid(3, 2));
    (void)epoch.answer(probe);
    ++(probe.alone() ? alone : phases[probe.pair.phase.quarter_turns]);
    CHECK(probe.sin == (probe.alone() ? 0 : 0.5));
  }
  CHECK(alone == 2);
  CHECK(phases == std::map<int, int>{{0, 3}, {1, 3}, {2, 3}, {3, 3}});
}

TEST_CASE("a good answer is held against a worse, until that is established or long has a signal") {
  const Eigen::MatrixXd axes = Eigen::MatrixXd::Identity(2, 2);
  using Trust = detail::KeptAnswer<double>::Trust;
  const auto gives_way = [&](double error, const detail::KeptAnswer<double>::Standing& standing) {
    detail::KeptAnswer<double> answer(2, 1);
    answer.offer([&](Index) { return &axes(0, 0); }, {.error = error, .now = 1000});
    answer.offer([&](Index) { return &axes(0, 1); }, standing);
    CHECK(answer.holds() == (answer.vectors()(1, 0) == 0));
    return !answer.holds();
  };
  CHECK(gives_way(0.2, {.error = 0.2, .now = 1500}));
  CHECK(!gives_way(0.2, {.error = 0.4, .now = 1500}));
  CHECK(gives_way(0.9, {.error = 2, .now = 1500}));
  CHECK(gives_way(1e-4, {.error = 0.01, .now = 1500}));
  CHECK(gives_way(1e-4, {.error = 0.1, .trust = Trust::established, .now = 1500}));
  CHECK(!gives_way(1e-4, {.error = 0.01, .trust = Trust::rough, .now = 1500}));
  CHECK(gives_way(1e-4, {.now = 5000}));
  CHECK(!gives_way(1e-4, {.now = 1e9, .signal = false}));
}

TEST_CASE("a wrong guess at the bulk's level does not move a gain that pairs have tied to it") {
  constexpr Index d = 12;
  detail::Gains gains(d, 2);
  gains.reset(1, -10);
  const auto read = [&](const detail::Gains::Blend& blend, double truth) {
    gains.learn(blend, truth - gains.mean(blend), 1, 1);
  };
  for (Index t = 0; t < 5000; ++t) {
    read({0, 2 + t % (d - 2), 0.8}, -8);
    if (t % 50 == 0) read({0, 0, 0}, 0);
  }
  gains.review(1, 1e-9, 1e9);
  const double level = gains.level();
  for (Index j = 2; j < d; ++j) gains.move(j, -2, 0, 0);
  gains.review(1, 1e-9, 1e9);
  REQUIRE(gains.level() < level - 1.9);
  for (Index t = 0; t < 5000; ++t) read({2 + t % (d - 2), 2 + t % (d - 2), 0}, -10);
  CHECK(std::abs(gains[0]) < 0.2);
}
