// What KernelCappedGd's budget costs. See docs/kernel.md.

#include <Eigen/Eigenvalues>
#include <bandit_pca/full_information/kernel_capped_gd.hpp>
#include <support/ratio.hpp>
#include "measure.hpp"

namespace claims {
namespace {

/// Samples around eight random centres in eight dimensions, and batch kernel PCA's loss on them.
struct Clusters {
  static constexpr Index rank = 4;
  static constexpr double width = 2;

  Clusters(double horizon, int seed) : labels(std::lround(horizon)) {
    bp::Random random(seed, 2);
    const bp::Matrix<double> centres = random.normal_matrix(8, 8);
    samples = random.normal_matrix(8, std::lround(horizon)) / 2;
    for (Index t = 0; t < samples.cols(); ++t)
      samples.col(t) += centres.col(labels[t] = random.index(8));
    const bp::Matrix<double> gram =
        bp::Matrix<double>::NullaryExpr(samples.cols(), samples.cols(), [&](Index i, Index j) {
          return bp::GaussianKernel(width)(samples.col(i), samples.col(j));
        });
    const Eigen::SelfAdjointEigenSolver<bp::Matrix<double>> solver(gram, Eigen::EigenvaluesOnly);
    best_loss = solver.eigenvalues().head(samples.cols() - rank).sum();
  }

  [[nodiscard]] bp::KernelCappedGd<> learner(double budget) const {
    return bp::KernelCappedGd<>(samples.rows(), rank, bp::GaussianKernel(width),
                                {.budget = std::lround(budget)});
  }

  /// The share of batch kernel PCA's variance in `components()`, if the clusters come in turn.
  [[nodiscard]] double share_when_sorted(double budget) const {
    auto sorted = learner(budget);
    for (Index label = 0; label < 8; ++label) {
      for (Index t = 0; t < samples.cols(); ++t) {
        if (labels[t] == label) sorted.update(samples.col(t));
      }
    }
    const auto components = sorted.components();
    double held = 0;
    for (const auto& x : samples.colwise()) held += components.project(x).squaredNorm();
    return held / (static_cast<double>(samples.cols()) - best_loss);
  }

  bp::Vector<Index> labels;
  bp::Matrix<double> samples;
  double best_loss;
};

}  // namespace

void kernel(const Settings& settings) {
  constexpr double largest_budget = 1000;
  const int seeds = settings.seeds(8);
  const double horizon = settings.rounds(1000);
  std::vector<Clusters> streams;
  streams.reserve(seeds);
  for (int seed = 0; seed < seeds; ++seed) streams.emplace_back(horizon, seed);

  Sweep sweep("Eight clusters", "budget", {10, 25, 50, 100, 200, largest_budget},
              "regret, variance and time");
  sweep.add("regret", seeds, [&](double budget, int seed) {
    auto learner = streams[seed].learner(budget);
    double loss = 0;
    for (const auto& x : streams[seed].samples.colwise()) {
      loss += learner.expected_loss(x);
      learner.update(x);
    }
    return loss - streams[seed].best_loss;
  });
  sweep.add("% held, sorted", seeds,
            [&](double budget, int seed) { return 100 * streams[seed].share_when_sorted(budget); });
  Sample dropped;
  sweep.add("µs an update", seeds, [&](double budget, int seed) {
    auto learner = streams[seed].learner(budget);
    const double start = bench::nanoseconds();
    for (const auto& x : streams[seed].samples.colwise()) learner.update(x);
    if (budget == largest_budget) dropped.values.push_back(static_cast<double>(learner.dropped()));
    return (bench::nanoseconds() - start) / (1000 * horizon);
  });
  sweep.print();
  const auto gain = [&](int seed) { return horizon - streams[seed].best_loss; };
  std::printf("\nBatch kernel PCA gains %s\n", over_seeds(seeds, gain).text().c_str());
  std::printf("The largest budget drops %s samples\n", dropped.text().c_str());
}

}  // namespace claims
