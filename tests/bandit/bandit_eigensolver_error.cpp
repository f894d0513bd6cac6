#include <algorithm>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <functional>
#include <numbers>
#include <support/catch.hpp>
#include <support/dense.hpp>

namespace eigensolver_error {
namespace {

/// A matrix with these top gains, along random directions, and 0 elsewhere.
template <bp::AnyScalar Scalar = double>
struct Target {
  Target(Index d, std::vector<double> top, int seed)
      : gains(std::move(top)),
        random(seed, 1),
        axes(support::random_orthonormal<Scalar>(d, std::ssize(gains), random)) {}

  [[nodiscard]] double gain(const bp::Vector<Scalar>& w) const {
    double sum = 0;
    for (Index i = 0; i < axes.cols(); ++i) sum += gains[i] * std::norm(axes.col(i).dot(w));
    return sum;
  }

  void play(bp::BanditEigensolver<Scalar>& solver, double noise, Index rounds) {
    while (solver.rounds() < rounds)
      solver.update(noise * random.normal() - gain(solver.predict()));
  }

  [[nodiscard]] double error(const bp::BanditEigensolver<Scalar>& solver) const {
    bp::Matrix<Scalar> rest = solver.eigenvectors();
    for (Index j = 0; j < rest.cols(); ++j) {
      for (Index i = 0; i < rest.cols(); ++i)
        rest.col(j) -= axes.col(i).dot(rest.col(j)) * axes.col(i);
    }
    return rest.squaredNorm();
  }

  std::vector<double> gains;
  bp::Random random;
  bp::Matrix<Scalar> axes;
};

double median_of(int seeds, const std::function<double(int)>& run) {
  std::vector<double> values(seeds);
  for (int seed = 0; seed < seeds; ++seed) values[seed] = run(seed);
  std::sort(values.begin(), values.end());
  return values[seeds / 2];
}

}  // namespace

TEMPLATE_TEST_CASE("BanditEigensolver ends near the limit, and knows its error", "", ALL_SCALARS) {
  constexpr Index d = 16;
  constexpr Index rounds = 10'000;
  const double sum = bp::real_parts<TestType> * 0.05 * (d - 2) * (1 + 1 / 0.5);
  const double limit = sum * sum / rounds;
  const double typical = median_of(5, [&](int seed) {
    CAPTURE(seed);
    Target<TestType> target(d, {1, 0.5}, seed);
    bp::BanditEigensolver<TestType> solver(d, 2, {.seed = seed});
    for (const Index stop : {Index{50}, rounds / 4, rounds}) {
      target.play(solver, 0.05, stop);
      CHECK(target.error(solver) < 3 * solver.error());
    }
    CHECK(target.error(solver) > solver.error() / 10);
    for (Index i = 0; i < 2; ++i) {
      const bp::LossEstimate loss = solver.eigenvalues()[i];
      CHECK(std::abs(loss.mean + target.gains[i]) < 4 * loss.standard_error);
      CHECK(loss.standard_error < 0.03);
      CHECK(std::norm(target.axes.col(i).dot(solver.eigenvectors().col(i))) > 0.99);
    }
    return target.error(solver);
  });
  CHECK(typical < 1.7 * limit);
}

TEST_CASE("without noise, BanditEigensolver converges in a few readings a dimension") {
  const auto error_after = [](Index d, const std::vector<double>& gains, Index rounds) {
    return median_of(9, [&](int seed) {
      Target target(d, gains, seed);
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
  Target target(5, {1, 0.8, 0.5, 0.3, 0}, 0);
  bp::BanditEigensolver<> solver(5, 5);
  target.play(solver, 0.02, 5000);
  for (Index i = 0; i < 5; ++i) {
    CHECK(std::norm(target.axes.col(i).dot(solver.eigenvectors().col(i))) > 0.99);
    CHECK(std::abs(solver.eigenvalues()[i].mean + target.gains[i]) < 0.03);
  }
  CHECK(solver.error() == 0);
}

TEST_CASE("BanditEigensolver claims no answer on noise or at a tie") {
  const auto [k, gains] = GENERATE(std::pair<Index, std::vector<double>>{1, {0}},
                                   std::pair<Index, std::vector<double>>{1, {1, 1}},
                                   std::pair<Index, std::vector<double>>{2, {1, 0.5, 0.5}});
  CHECK(median_of(5, [k = k, &gains = gains](int seed) {
          Target target(16, gains, seed);
          bp::BanditEigensolver<> solver(16, k, {.seed = seed});
          double least = 1;
          for (Index t = 1; t <= 10'000; ++t) {
            target.play(solver, 0.1, t);
            least = std::min(least, solver.error());
          }
          CHECK(solver.error() > 0.2);
          return least;
        }) > 0.05);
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
    int allowed = 1;
  };
  const auto cases = std::to_array<Case>({
      {.name = "a close rival", .dimension = 16, .rank = 1, .gains = {1, 0.97}},
      {.name = "a tie", .dimension = 16, .rank = 1, .gains = {1, 1}, .allowed = 6},
      {.name = "two dimensions", .dimension = 2, .rank = 1, .gains = {1}, .noise = 0.05},
      {.name = "a weak second", .dimension = 16, .rank = 2, .gains = {1, 0.01}, .noise = 1e-4},
      {.name = "large batches", .dimension = 8, .rank = 1, .gains = {1}, .batch = 1000},
      {.name = "on axes", .dimension = 16, .rank = 1, .gains = {1, 0.7}, .on_axes = true},
  });
  for (const Case& each : cases) {
    INFO(each.name);
    const Index d = each.dimension;
    int wrong = 0;
    for (int seed = 0; seed < 60; ++seed) {
      Target target(d, each.gains, seed);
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
          solver.tell(ticket, each.noise * target.random.normal() - target.gain(direction));
      }
      wrong += solver.error() <= 1e-3 && target.error(solver) > 0.02 ? 1 : 0;
    }
    CHECK(wrong <= each.allowed);
  }
}

TEST_CASE("a good guess helps BanditEigensolver, and a wrong one is outgrown") {
  const auto error_after = [](Index rounds, double right, double wrong) {
    return median_of(9, [=](int seed) {
      Target target(32, {1, 0}, seed);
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
  CHECK(median_of(9, [](int seed) {
          bp::BanditEigensolver<> solver(bp::in_basis(Eigen::MatrixXd::Identity(32, 32)));
          const Index axis = 3 * Index{seed} + 2;
          while (solver.rounds() < 64) solver.update(-std::norm(solver.predict()[axis]));
          return 1 - std::norm(solver.best()[axis]);
        }) < 1e-10);
}

TEST_CASE("late and lost answers cost BanditEigensolver little") {
  const auto error_with = [](std::size_t in_flight, bool shuffled) {
    return median_of(9, [=](int seed) {
      Target target(32, {1}, seed);
      bp::BanditEigensolver<> solver(32, 1, {.seed = seed});
      std::vector<bp::BanditEigensolver<>::Probe> flying;
      while (solver.rounds() < 4000) {
        while (flying.size() < in_flight) flying.push_back(solver.ask());
        const auto next = flying.begin() + (shuffled ? target.random.index(std::ssize(flying)) : 0);
        const double loss = 0.1 * target.random.normal() - target.gain(next->direction);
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

TEST_CASE("BanditEigensolver counts rare clicks over faint read noise in full", "[long]") {
  CHECK(median_of(3, [](int seed) {
          Target target(16, {0.01}, seed);
          bp::BanditEigensolver<> solver(16, 1, {.seed = seed});
          while (solver.rounds() < 1'000'000) {
            const bool click = target.random.uniform() < target.gain(solver.predict());
            solver.update(1e-6 * target.random.normal() - (click ? 1 : 0));
          }
          const bp::LossEstimate loss = solver.eigenvalues()[0];
          CHECK(std::abs(loss.mean + 0.01) < 4 * loss.standard_error);
          return target.error(solver);
        }) < 0.04);
}

TEST_CASE("BanditEigensolver converges whatever the detector", "[long]") {
  /// The loss for the powers p and q along two directions, in round t.
  using Loss = double (*)(double p, double q, double t, bp::Random& random);
  struct Case {
    const char* name;
    Index dimension;
    int rounds;
    double allowed;
    Loss loss;
  };
  // With noise of deviation 0.1 alone, the limit in 16 dimensions after 40,000 rounds is 5.6e-5.
  const auto cases = std::to_array<Case>({
      {"glitches", 16, 40'000, 1.2e-4,
       [](double p, double, double, bp::Random& r) {
         return 0.1 * r.normal() - p + (r.index(100) == 0 ? std::pow(1e6, r.uniform()) : 0);
       }},
      {"dropouts", 16, 40'000, 1.2e-4,
       [](double p, double, double, bp::Random& r) {
         return r.index(300) == 0 ? 0 : 0.1 * r.normal() - p - 100;
       }},
      {"runs of dropouts", 16, 40'000, 1.2e-4,
       [](double p, double, double t, bp::Random& r) {
         return std::fmod(t, 5000) > 4900 ? 0 : 0.1 * r.normal() - p - 100;
       }},
      {"the gain falls", 16, 40'000, 3e-4,
       [](double p, double, double t, bp::Random& r) {
         return (0.1 * r.normal() - p) * (t < 10'000 ? 1 : 1e-8);
       }},
      {"a blocked beam", 16, 22'000, 0.01,
       [](double p, double, double t, bp::Random& r) {
         return 0.1 * r.normal() - (t < 20'000 ? p : 0);
       }},
      {"a new target", 16, 40'000, 1e-3,
       [](double p, double q, double t, bp::Random& r) {
         return 0.1 * r.normal() - (t < 10'000 ? q : p);
       }},
      {"hum", 16, 40'000, 1e-3,
       [](double p, double, double t, bp::Random& r) {
         return 0.01 * r.normal() - p + 5 * std::cos(std::numbers::pi * t / 100);
       }},
      {"whole counts", 32, 20'000, 2e-3,
       [](double p, double, double, bp::Random&) { return -std::round(3 * p); }},
      {"clicks", 16, 300'000, 0.1,
       [](double p, double, double, bp::Random& r) { return r.uniform() < 0.01 * p ? -1.0 : 0; }},
      {"clicks with read noise", 16, 500'000, 0.15,
       [](double p, double, double,
          bp::Random& r) { return 0.01 * r.normal() - (r.uniform() < 0.01 * p ? 1 : 0); }},
      {"bursts", 8, 600'000, 0.1,
       [](double p, double q, double,
          bp::Random& r) { return r.uniform() < 0.003 ? -4 / 0.003 * p : -q; }},
  });
  for (const Case& each : cases) {
    INFO(each.name);
    CHECK(median_of(5, [&](int seed) {
            Target target(each.dimension, {1, 0}, seed);
            bp::BanditEigensolver<> solver(each.dimension, 1, {.seed = seed});
            for (int t = 0; t < each.rounds; ++t) {
              const Eigen::VectorXd& w = solver.predict();
              const double other = std::norm(target.axes.col(1).dot(w));
              solver.update(each.loss(target.gain(w), other, t, target.random));
            }
            return target.error(solver);
          }) < each.allowed);
  }
}

}  // namespace eigensolver_error
