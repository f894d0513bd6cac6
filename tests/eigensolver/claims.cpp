// What BanditEigensolver claims by error() and eigenvalues().

#include <Eigen/Jacobi>
#include <eigensolver/problem.hpp>

using support::geometric;
using support::Problem;
using support::quantile;
using support::spike;

namespace {

/// How the README's loop ended, over some seeds.
struct Loops {
  int unfinished = 0;
  int wrong = 0;
};

/// `detector` turns a loss into a reading.
template <bp::AnyScalar Scalar = double>
Loops run_loops(int seeds, const Eigen::VectorXd& losses, Index rank, double most,
                const std::function<double(double, bp::Random&)>& detector) {
  Loops loops;
  for (int seed = 0; seed < seeds; ++seed) {
    Problem<Scalar> problem(losses, rank, seed);
    auto solver = problem.solver(seed);
    while (solver.error() > 1e-3 && solver.rounds() < most)
      solver.update(detector(problem.loss(solver.predict()), problem.random));
    loops.unfinished += solver.error() > 1e-3 ? 1 : 0;
    loops.wrong += solver.error() <= 1e-3 && problem.error(solver) > 0.01 ? 1 : 0;
  }
  return loops;
}

}  // namespace

TEMPLATE_TEST_CASE("without noise, a loop stops on the truth within four readings an unknown", "",
                   double, ComplexDouble) {
  const Index d = GENERATE(2, 4, 16);
  const double unknowns = d + bp::real_parts<TestType> * d * (d - 1) / 2.0;
  for (const Eigen::VectorXd& losses : {spike(d), geometric(d, 1000), spike(d, 1000)}) {
    CAPTURE(d, losses[1], losses[d - 1]);
    const Loops loops = run_loops<TestType>(30, losses, 1, 4 * unknowns + 80,
                                            [](double loss, bp::Random&) { return loss; });
    CHECK(loops.unfinished <= 1);
    CHECK(loops.wrong == 0);
  }
}

TEST_CASE("under any noise a loop stops, and all but never on a wrong answer") {
  struct Case {
    const char* name;
    Eigen::VectorXd losses;
    double most;
    double (*detector)(double loss, bp::Random& random);
  };
  Eigen::VectorXd rival = spike(40);
  rival[1] = 0.03;
  const auto cases = std::to_array<Case>({
      {"additive", geometric(16, 1000), 17'000,
       [](double loss, bp::Random& r) { return loss + 0.5 * r.normal(); }},
      {"a close rival", rival, 5000,
       [](double loss, bp::Random& r) { return loss + 0.01 * r.normal(); }},
      {"fading", Eigen::Vector2d(-1, -0.3), 6000,
       [](double loss, bp::Random& r) { return -loss * std::log1p(-r.uniform()); }},
      {"flicker at a null", geometric(8, 1000), 3000,
       [](double loss, bp::Random& r) { return loss * (1 + 0.05 * r.normal()); }},
      {"whole decibels", spike(16).array() - 1.01, 20'000,
       [](double loss, bp::Random&) {
         return -std::pow(10, std::round(10 * std::log10(-loss)) / 10);
       }},
  });
  for (const Case& each : cases) {
    INFO(each.name);
    const Loops loops = run_loops(100, each.losses, 1, each.most, each.detector);
    CHECK(loops.unfinished <= 5);
    CHECK(loops.wrong <= 2);
  }
}

TEST_CASE("a loop stops on the truth with a second spike, and with high losses besides") {
  Eigen::VectorXd losses = spike(GENERATE(64, 128));
  losses[1] = 0.25;
  if (losses.size() == 128) losses.tail(2) << 300, 1000;
  const Loops loops =
      run_loops(losses.size() == 128 ? 12 : 100, losses, 1, 40'000,
                [](double loss, bp::Random& r) { return loss + 1e-3 * r.normal(); });
  CHECK(loops.unfinished == 0);
  CHECK(loops.wrong <= 1);
}

TEST_CASE("nothing is claimed of a wide spectrum that is too large to read") {
  Problem problem(geometric(150, 1000), 1, 0);
  auto solver = problem.solver(0);
  double least = 1;
  for (int t = 1; t <= 8000; ++t) {
    problem.play(solver, 0, t);
    least = std::min(least, solver.error());
  }
  CHECK(least == 1);
}

TEST_CASE("an eigenvalue that lies off the diagonal of a given basis is found") {
  for (int seed = 0; seed < 10; ++seed) {
    bp::BanditEigensolver<> solver(bp::in_basis(Eigen::MatrixXd::Identity(40, 40)), 1,
                                   {.seed = seed});
    bp::Random random(seed, 1);
    while (solver.error() > 1e-3 && solver.rounds() < 20'000) {
      const Eigen::VectorXd& w = solver.predict();
      solver.update(0.01 * random.normal() - w[0] * w[0] - 4 * w[20] * w[30]);
    }
    CHECK(solver.error() <= 1e-3);
    CHECK(std::norm(solver.best()[20] + solver.best()[30]) / 2 > 0.99);
  }
}

TEST_CASE("the claim is withdrawn when the target turns, and made again") {
  const Index d = GENERATE(6, 16);
  int kept = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Problem problem(spike(d), 1, seed);
    auto solver = problem.solver(seed);
    problem.play(solver, 0.1, 20'000);
    REQUIRE(solver.error() < 1e-3);
    const Eigen::VectorXd old = problem.axes.col(0);
    const Eigen::VectorXd other = problem.random.unit_vector(d);
    problem.axes.col(0) =
        std::cos(0.2) * old + std::sin(0.2) * (other - old.dot(other) * old).normalized();
    problem.play(solver, 0.1, 21'000);
    kept += solver.error() < problem.error(solver) / 10 ? 1 : 0;
    problem.play(solver, 0.1, 40'000);
    CHECK(solver.error() < 1e-3);
    CHECK(problem.error(solver) < 3e-3);
  }
  CHECK(kept <= 1);
}

TEST_CASE("the claim widens while the eigenvectors drift") {
  const bool wide = GENERATE(false, true);
  const double pace = GENERATE(1e-4, 2e-4);
  CAPTURE(wide, pace);
  const Index d = wide ? 16 : 48;
  int low = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Problem problem(wide ? geometric(d, 100) : spike(d), 1, seed);
    auto solver = problem.solver(seed);
    const Eigen::JacobiRotation<double> turn(std::cos(20 * pace), std::sin(20 * pace));
    for (int t = 20; t <= 16'000; t += 20) {
      problem.play(solver, wide ? 0.2 : 0.03, t);
      const double error = problem.error(solver);
      low += error >= 0.02 && solver.error() < error / 10 ? 1 : 0;
      for (Index i = 0; i < d; i += 2) problem.axes.applyOnTheLeft(i, i + 1, turn);
    }
  }
  // Of 16,000 looks. A drift can outrun the readings that would show it, but not for long.
  CHECK(low <= 160);
}

TEST_CASE("after the matrix jumps, the old answer is soon given up and never vouched for") {
  const bool tie = GENERATE(false, true);
  CAPTURE(tie);
  const Eigen::VectorXd losses =
      tie ? support::spikes(16, {1, 1}) : Eigen::VectorXd(Eigen::VectorXd::LinSpaced(16, 0, 1));
  CHECK(quantile(0.95, 20, [&](int seed) {
          Problem problem(losses, 1, seed);
          auto solver = problem.solver(seed);
          Problem(losses, 1, seed + 100).play(solver, 0.05, 20'000);
          problem.play(solver, 0.05, 26'000);
          const double loss = problem.loss(solver.best());
          CHECK(std::abs(solver.best_loss().mean - loss) <
                0.05 + 6 * solver.best_loss().standard_error);
          return loss - losses[0];
        }) < 0.05);
}

TEST_CASE("an eigenvalue lies within three standard errors") {
  enum class Rig { plain, rounding, batches, changed, shifted };
  const Rig rig = GENERATE(Rig::plain, Rig::rounding, Rig::batches, Rig::changed, Rig::shifted);
  CAPTURE(static_cast<int>(rig));
  const Eigen::VectorXd losses = Eigen::VectorXd::LinSpaced(16, 0, 1);
  const double shift = rig == Rig::shifted ? 0.05 : 0;
  CHECK(quantile(0.95, 40, [&](int seed) {
          Problem problem(losses, 1, seed);
          auto solver = problem.solver(seed);
          if (rig == Rig::changed) Problem(losses, 1, seed + 100).play(solver, 0.001, 5000);
          if (rig == Rig::shifted) problem.play(solver, 0.001, 5000);
          while (solver.rounds() < 10'000) {
            for (const auto& [direction, ticket] : solver.ask(rig == Rig::batches ? 500 : 1)) {
              const double loss = shift + problem.read(direction, 0.001);
              solver.tell(ticket, rig == Rig::rounding ? std::round(200 * loss + 0.3) / 200 - 0.0015
                                                       : loss);
            }
          }
          const bp::LossEstimate lowest = solver.best_loss();
          CHECK(lowest.standard_error < 0.03);
          return std::abs(lowest.mean - shift) / lowest.standard_error;
        }) < 3);
}
