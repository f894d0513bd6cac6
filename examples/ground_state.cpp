// Finds the ground state and the first gap of an Ising chain from noisy energies. A reading
// prepares a trial state w, and measures ⟨w|H|w⟩ with some noise.
//
// The energies spread some thirty times wider than the gap, which is hard for any method that only
// descends. BanditEigensolver needs no more than a loop that stops by error().

#include <Eigen/Eigenvalues>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/plot.hpp>

namespace bp = bandit_pca;
namespace plot = examples::plot;
using Eigen::MatrixXd;

/// H = −Σ ZᵢZᵢ₊₁ − field·Σ Xᵢ, on an open chain. Bit i of a state is spin i.
MatrixXd ising_chain(int spins, double field) {
  const int states = 1 << spins;
  MatrixXd hamiltonian = MatrixXd::Zero(states, states);
  for (int state = 0; state < states; ++state) {
    for (int i = 0; i < spins; ++i) {
      hamiltonian(state ^ (1 << i), state) = -field;
      if (i > 0) hamiltonian(state, state) += ((state >> i ^ state >> (i - 1)) & 1) == 0 ? -1 : 1;
    }
  }
  return hamiltonian;
}

int main(int argc, char** argv) try {
  int spins = 6, most_readings = 1'000'000, seed = 0;
  double field = 1, noise = 0.1, tolerance = 1e-3;
  std::string picture = "ground_state.png";
  examples::CommandLine line("Finds an Ising chain's ground state and gap from noisy energies.");
  line.number("--spins", spins, 2, 9, "A state has 2^spins amplitudes");
  line.number("--field", field, 0, 100, "The transverse field, over the coupling");
  line.number("--noise", noise, 0, 100, "The deviation of a measured energy");
  line.number("--tolerance", tolerance, 0, 0.5,
              "The error of the two lowest states at which to stop");
  line.number("--readings", most_readings, 10, 1'000'000'000, "The most energies to measure");
  line.seed(seed);
  line.picture(picture);
  line.parse(argc, argv);

  const MatrixXd hamiltonian = ising_chain(spins, field);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> exact(hamiltonian);
  const MatrixXd lowest = exact.eigenvectors().leftCols(2);
  bp::Random random(seed, 1);
  bp::BanditEigensolver<double> solver(hamiltonian.rows(), /*rank=*/2, {.seed = seed});

  plot::Chart chart{.title = "The two lowest states",
                    .x = {"energies measured", true},
                    .y = {"error", true},
                    .series = {{"truth"}, {"error()"}}};
  const auto record = [&] {
    const MatrixXd found = solver.eigenvectors();
    for (plot::Series& series : chart.series) series.x.push_back(solver.rounds());
    chart.series[0].y.push_back((found - lowest * (lowest.transpose() * found)).squaredNorm());
    chart.series[1].y.push_back(solver.error());
  };
  for (double next = 10; solver.error() > tolerance && solver.rounds() < most_readings;) {
    const Eigen::VectorXd& w = solver.predict();
    solver.update(w.dot(hamiltonian * w) + noise * random.normal());
    if (solver.rounds() < next) continue;
    record();
    next *= 1.05;
  }
  record();

  if (!solver.health().responds) std::puts("The readings do not respond to the probes.");
  const std::vector<bp::LossEstimate> energies = solver.eigenvalues();
  std::printf("%s after %lld readings, with error() at %.2g and in truth %.2g.\n",
              solver.error() <= tolerance ? "Stopped" : "Ran out",
              static_cast<long long>(solver.rounds()), solver.error(), chart.series[0].y.back());
  std::printf("ground energy %.3f ± %.3f (exact %.3f)\n", energies[0].mean,
              energies[0].standard_error, exact.eigenvalues()[0]);
  std::printf("first gap      %.3f ± %.3f (exact %.3f)\n", energies[1].mean - energies[0].mean,
              std::hypot(energies[0].standard_error, energies[1].standard_error),
              exact.eigenvalues()[1] - exact.eigenvalues()[0]);
  std::printf("ground state's fidelity %.4f\n", std::norm(lowest.col(0).dot(solver.best())));
  plot::save(picture, {chart}, {.width = 640, .height = 420});
  std::printf("The picture is in %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
