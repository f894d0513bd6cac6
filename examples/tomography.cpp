// Quantum state tomography from single shots. Each copy of an unknown state ρ is asked one
// yes-or-no question, "are you |w⟩?", and says yes with probability ⟨w|ρ|w⟩. A learner picks the
// questions.
//
// Two things count: the infidelity 1 − |⟨ψ|estimate⟩|², and the copies that said no, which the
// measurement has thrown far from ψ. BanditEigensolver minimises the first, and BanditPca the
// second.
//
// This suits a device that answers one such question a copy. One that returns all d outcomes of a
// basis needs about d times fewer copies with ordinary tomography.

#include <algorithm>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/baselines/spsa.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/median.hpp>
#include <support/plot.hpp>
#include <support/progress.hpp>
#include "likelihood_tomography.hpp"

namespace bp = bandit_pca;
namespace plot = examples::plot;
using examples::median;
using Complex = std::complex<double>;
using Solver = bp::BanditEigensolver<Complex>;

struct Experiment {
  int qubits = 3, most_shots = 1'000'000, states = 21, seed = 0;
  double depolarised = 0, tolerance = 1e-3;

  [[nodiscard]] bp::Index dimension() const { return bp::Index{1} << qubits; }
};

/// This stands for your apparatus: ρ = (1 − p)·Σ weightᵢ·|ψᵢ⟩⟨ψᵢ| + p·I/d, for random orthogonal
/// ψᵢ.
class Source {
 public:
  Source(const Experiment& experiment, const std::vector<double>& weights, int seed)
      : random_(seed, 1),
        states_(random_.normal_matrix<Complex>(experiment.dimension(), std::ssize(weights))),
        white_(experiment.depolarised / experiment.dimension()) {
    for (bp::Index i = 0; i < states_.cols(); ++i) {
      for (bp::Index j = 0; j < i; ++j) {
        states_.col(i) -= states_.col(j).dot(states_.col(i)) * states_.col(j);
      }
      states_.col(i).normalize();
      weights_.push_back((1 - experiment.depolarised) * weights[i]);
    }
  }

  /// Asks the learner's question of one copy, and tells it −1 for yes and 0 for no.
  bool measure(bp::Learner auto& learner) {
    double chance = white_;
    for (bp::Index i = 0; i < states_.cols(); ++i) {
      chance += weights_[i] * fidelity(learner.predict(), i);
    }
    const bool yes = random_.uniform() < chance;
    learner.update(yes ? -1 : 0);
    return yes;
  }

  [[nodiscard]] double fidelity(const Eigen::VectorXcd& w, bp::Index i = 0) const {
    return std::norm(states_.col(i).dot(w));
  }
  [[nodiscard]] double eigenvalue(bp::Index i) const { return weights_[i] + white_; }

 private:
  bp::Random random_;
  Eigen::MatrixXcd states_;
  std::vector<double> weights_;
  double white_;
};

/// Measures copies until the solver's own estimate of its error is within the tolerance.
Solver solve(Source& source, bp::Index rank, const Experiment& experiment, int seed) {
  Solver solver(experiment.dimension(), rank, {.seed = seed});
  while (solver.error() > experiment.tolerance && solver.rounds() < experiment.most_shots) {
    source.measure(solver);
  }
  if (!solver.health().responds) std::puts("The readings do not respond to the probes.");
  return solver;
}

/// Returns the median number of shots that a pure state took.
int solve_pure_states(const Experiment& experiment) {
  std::vector<double> shots, infidelities;
  int stopped = 0;
  examples::Progress progress("stopping by error()", experiment.states);
  for (int seed = experiment.seed; seed < experiment.seed + experiment.states; ++seed) {
    Source source(experiment, {1}, seed);
    const Solver solver = solve(source, 1, experiment, seed);
    shots.push_back(solver.rounds());
    infidelities.push_back(1 - source.fidelity(solver.best()));
    stopped += solver.error() <= experiment.tolerance ? 1 : 0;
    progress.advance();
  }
  progress.clear();
  std::printf("error() reached %g on %d of %d states of %d qubits.\n", experiment.tolerance,
              stopped, experiment.states, experiment.qubits);
  std::printf("Medians: %.0f shots, true infidelity %.2e. With that many shots each:\n",
              median(shots), median(infidelities));
  return static_cast<int>(median(shots));
}

/// Learns the same states with `make(seed)`, and adds a curve of medians to each chart.
void compare(const char* name, auto make, int shots, const Experiment& experiment,
             plot::Chart& error, plot::Chart& cost) {
  std::vector<double> stages{1.0 * shots};
  while (stages.front() >= 20) stages.insert(stages.begin(), std::floor(stages.front() / 2));
  std::vector<std::vector<double>> infidelities(stages.size()), noes(stages.size());

  examples::Progress progress(name, experiment.states);
  for (int seed = experiment.seed; seed < experiment.seed + experiment.states; ++seed) {
    Source source(experiment, {1}, seed);
    auto learner = make(seed);
    for (std::size_t stage = 0, no_count = 0; stage < stages.size(); ++stage) {
      while (learner.rounds() < stages[stage]) no_count += source.measure(learner) ? 0 : 1;
      infidelities[stage].push_back(1 - source.fidelity(learner.best()));
      noes[stage].push_back(no_count);
    }
    progress.advance();
  }
  progress.clear();

  error.series.push_back({name, stages});
  cost.series.push_back({name, stages});
  for (const auto& stage : infidelities) error.series.back().y.push_back(median(stage));
  for (const auto& stage : noes) cost.series.back().y.push_back(median(stage));
  std::printf("%-18s infidelity %.2e, copies that said no %6.0f\n", name,
              median(infidelities.back()), median(noes.back()));
}

void solve_mixed_state(const Experiment& experiment) {
  Source source(experiment, {0.7, 0.3}, experiment.seed);
  const Solver solver = solve(source, 2, experiment, experiment.seed);
  std::printf("A state of rank two, after %lld shots, with error() at %.2g:\n",
              static_cast<long long>(solver.rounds()), solver.error());
  for (bp::Index i = 0; i < 2; ++i) {
    const bp::LossEstimate loss = solver.eigenvalues()[i];
    std::printf("weight %.3f ± %.3f (true %.3f), infidelity %.2e\n", -loss.mean,
                loss.standard_error, source.eigenvalue(i),
                1 - source.fidelity(solver.eigenvectors().col(i), i));
  }
}

int main(int argc, char** argv) try {
  Experiment experiment;
  std::string picture = "tomography.png";
  examples::CommandLine line("Learns unknown quantum states from single yes-or-no shots.");
  line.number("--qubits", experiment.qubits, 1, 8, "A state has 2^qubits amplitudes");
  line.number("--tolerance", experiment.tolerance, 0, 0.5, "The infidelity at which to stop");
  line.number("--shots", experiment.most_shots, 10, 1'000'000'000, "The most copies of a state");
  line.number("--states", experiment.states, 1, 10'000, "How many random states to learn");
  line.number("--depolarised", experiment.depolarised, 0, 1, "The share of white noise in a state");
  line.seed(experiment.seed);
  line.picture(picture);
  line.parse(argc, argv);

  const int shots = solve_pure_states(experiment);
  const plot::Axis axis{.label = "shots", .log = true};
  plot::Chart error{
      "Error of the estimate", axis, {"infidelity", true}, {}, plot::Key::bottom_left};
  plot::Chart cost{
      "Cost of learning", axis, {"copies that said no", true}, {}, plot::Key::top_left};
  const auto run = [&](const char* name, auto make) {
    compare(name, make, shots, experiment, error, cost);
  };
  const bp::Index d = experiment.dimension();
  run("BanditEigensolver", [&](int seed) { return Solver(d, 1, {.seed = seed}); });
  // Its fit takes O(shots·d²), and it keeps every probe.
  if (static_cast<double>(shots) * d * d <= 1e8) {
    run("max. likelihood",
        [&](int seed) { return LikelihoodTomography(d, experiment.depolarised, seed); });
  } else {
    std::puts("max. likelihood    left out: its fit would take too long");
  }
  run("BanditPca", [&](int seed) { return bp::BanditPca<Complex>(d, {.seed = seed}); });
  run("Spsa", [&](int seed) { return bp::Spsa<Complex>(d, {.seed = seed}); });
  // With one qubit, two directions are all that there are.
  if (d > 2) solve_mixed_state(experiment);
  plot::save(picture, {error, cost}, {.height = 400});
  std::printf("The picture is in %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
