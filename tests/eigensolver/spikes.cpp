#include <eigensolver/problem.hpp>

namespace support {

TEMPLATE_TEST_CASE("BanditEigensolver ends near the limit, and knows its error", "", ALL_SCALARS) {
  constexpr Index d = 16;
  constexpr Index rounds = 10'000;
  const double worse = quantile(0.9, 10, [&](int seed) {
    CAPTURE(seed);
    Problem<TestType> target(spikes(d, {1, 0.5}), 2, seed);
    bp::BanditEigensolver<TestType> solver(d, 2, {.seed = seed});
    for (const Index stop : {Index{50}, rounds / 4, rounds}) {
      target.play(solver, 0.05, stop);
      CHECK(target.error(solver) < 3 * solver.error());
    }
    CHECK(target.error(solver) > solver.error() / 10);
    for (Index i = 0; i < 2; ++i) {
      const bp::LossEstimate loss = solver.eigenvalues()[i];
      CHECK(std::abs(loss.mean - target.losses[i]) < 4 * loss.standard_error);
      CHECK(loss.standard_error < 0.03);
      CHECK(std::norm(target.axes.col(i).dot(
                solver.eigenvectors().col(i).template cast<bp::DoubleOf<TestType>>())) > 0.99);
    }
    return target.error(solver) * rounds / target.limit(0.05);
  });
  CHECK(worse < 2.5);
}

TEST_CASE("without noise, BanditEigensolver converges in a few readings a dimension") {
  const auto error_after = [](Index d, const std::vector<double>& gains, Index rounds) {
    return quantile(0.9, 30, [&](int seed) {
      Problem target(spikes(d, gains), std::ssize(gains), seed);
      bp::BanditEigensolver<> solver(d, std::ssize(gains), {.seed = seed});
      target.play(solver, 0, rounds);
      return target.error(solver);
    });
  };
  CHECK(error_after(128, {1}, 256) < 0.02);
  CHECK(error_after(128, {1}, 1024) < 1e-10);
  CHECK(error_after(16, {1, 1, 0.3}, 1500) < 1e-10);
}

TEST_CASE("BanditEigensolver sorts out every direction when k is d") {
  Problem target(spikes(5, {1, 0.8, 0.5, 0.3}), 5, 0);
  bp::BanditEigensolver<> solver(5, 5);
  target.play(solver, 0.02, 5000);
  for (Index i = 0; i < 5; ++i) {
    CHECK(std::norm(target.axes.col(i).dot(solver.eigenvectors().col(i))) > 0.99);
    CHECK(std::abs(solver.eigenvalues()[i].mean - target.losses[i]) < 0.03);
  }
  CHECK(solver.error() == 0);
}

TEST_CASE("BanditEigensolver claims no answer on noise or at a tie") {
  const auto [k, gains] = GENERATE(std::pair<Index, std::vector<double>>{1, {0}},
                                   std::pair<Index, std::vector<double>>{1, {1, 1}},
                                   std::pair<Index, std::vector<double>>{2, {1, 0.5, 0.5}});
  CHECK(quantile(0.9, 20, [k = k, &gains = gains](int seed) {
          Problem target(spikes(16, gains), k, seed);
          bp::BanditEigensolver<> solver(16, k, {.seed = seed});
          double least = 1;
          for (Index t = 1; t <= 10'000; ++t) {
            target.play(solver, 0.1, t);
            least = std::min(least, solver.error());
          }
          CHECK(solver.error() > 0.2);
          return 1 - least;
        }) < 0.95);
}

TEST_CASE("a loop that stops by BanditEigensolver's error seldom stops on a wrong answer") {
  struct Case {
    const char* name;
    Index dimension;
    Index rank;
    std::vector<double> gains;
    double noise = 0;
    int batch = 1;
    bool on_axes = false;
    /// Of 60 loops: the most that may stop on a wrong answer, and the fewest that must stop.
    int allowed = 1;
    int stopping = 57;
  };
  const auto cases = std::to_array<Case>({
      {.name = "a close rival", .dimension = 16, .rank = 1, .gains = {1, 0.97}},
      {.name = "a tie", .dimension = 16, .rank = 1, .gains = {1, 1}, .allowed = 6, .stopping = 0},
      {.name = "two dimensions", .dimension = 2, .rank = 1, .gains = {1}, .noise = 0.05},
      {.name = "a weak second", .dimension = 16, .rank = 2, .gains = {1, 0.01}, .noise = 1e-4},
      {.name = "large batches", .dimension = 8, .rank = 1, .gains = {1}, .batch = 1000},
      {.name = "on axes", .dimension = 16, .rank = 1, .gains = {1, 0.7}, .on_axes = true},
  });
  for (const Case& each : cases) {
    INFO(each.name);
    const Index d = each.dimension;
    int wrong = 0;
    int stopped = 0;
    for (int seed = 0; seed < 60; ++seed) {
      Problem target(spikes(d, each.gains), each.rank, seed);
      bp::BanditEigensolver<> solver(d, each.rank, {.seed = seed});
      if (each.on_axes) {
        target.axes.setZero();
        target.axes(seed % d, 0) = target.axes((seed + 5 + seed / d) % d, 1) = 1;
        solver = bp::BanditEigensolver<>(bp::in_basis(Eigen::MatrixXd::Identity(d, d)));
      }
      std::vector<bp::BanditEigensolver<>::Probe> probes(each.batch);
      while (solver.error() > 1e-3 && solver.rounds() < 3000) {
        for (auto& probe : probes) probe = solver.ask();
        for (const auto& [direction, ticket] : probes)
          solver.tell(ticket, target.read(direction, each.noise));
      }
      stopped += solver.error() <= 1e-3 ? 1 : 0;
      wrong += solver.error() <= 1e-3 && target.error(solver) > 0.02 ? 1 : 0;
    }
    CHECK(wrong <= each.allowed);
    CHECK(stopped >= each.stopping);
  }
}

TEST_CASE("a good guess helps BanditEigensolver, and a wrong one is outgrown") {
  const auto error_after = [](Index rounds, double right, double wrong) {
    return quantile(0.9, 30, [=](int seed) {
      Problem target(spikes(32, {1, 1e-12}), 1, seed);
      const Eigen::VectorXd start = right * target.axes.col(0) + wrong * target.axes.col(1);
      auto solver = start.isZero() ? bp::BanditEigensolver<>(32, 1, {.seed = seed})
                                   : bp::BanditEigensolver<>(bp::guess(start), 1, {.seed = seed});
      target.play(solver, 0.1, rounds);
      return target.error(solver);
    });
  };
  CHECK(error_after(300, 1, 0.1) < error_after(300, 0, 0) / 2);
  CHECK(error_after(4000, 0, 1) < 2 * error_after(4000, 0, 0));
}

TEST_CASE("BanditEigensolver finds a column of its starting basis") {
  CHECK(quantile(0.9, 30, [](int seed) {
          bp::BanditEigensolver<> solver(bp::in_basis(Eigen::MatrixXd::Identity(32, 32)));
          const Index axis = Index{seed} + 2;
          while (solver.rounds() < 64) solver.update(-std::norm(solver.predict()[axis]));
          return 1 - std::norm(solver.best()[axis]);
        }) < 1e-10);
}

TEST_CASE("late and lost answers cost BanditEigensolver little") {
  const auto error_with = [](std::size_t in_flight, bool shuffled) {
    return quantile(0.9, 30, [=](int seed) {
      Problem target(spikes(32, {1}), 1, seed);
      bp::BanditEigensolver<> solver(32, 1, {.seed = seed});
      std::vector<bp::BanditEigensolver<>::Probe> flying;
      while (solver.rounds() < 4000) {
        while (flying.size() < in_flight) flying.push_back(solver.ask());
        const auto next = flying.begin() + (shuffled ? target.random.index(std::ssize(flying)) : 0);
        const double loss = target.read(next->direction, 0.1);
        if (!shuffled || target.random.index(20) > 0) solver.tell(next->ticket, loss);
        flying.erase(next);
      }
      return target.error(solver);
    });
  };
  const double prompt = error_with(1, false);
  CHECK(error_with(32, false) < 1.4 * prompt);
  CHECK(error_with(32, true) < 1.5 * prompt);
}

}  // namespace support
