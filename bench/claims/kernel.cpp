// What KernelCappedGd's budget costs. See docs/kernel.md.

#include <Eigen/Eigenvalues>
#include <bandit_pca/full_information/kernel_capped_gd.hpp>
#include <support/ratio.hpp>
#include "measure.hpp"

namespace claims {
namespace {

struct ClusterShape {
  Index dimension = 8;
  Index rank = 4;
  /// The standard deviation within a cluster.
  double spread = 0.5;
  double width = 2;
};

/// Samples around eight random centres, and batch kernel PCA's loss on them.
struct Clusters : ClusterShape {
  Clusters(double horizon, int seed, const ClusterShape& shape = {})
      : ClusterShape(shape), labels(std::lround(horizon)) {
    bp::Random random(seed, 2);
    const bp::Matrix<double> centres = random.normal_matrix(dimension, 8);
    samples = spread * random.normal_matrix(dimension, std::lround(horizon));
    for (Index t = 0; t < samples.cols(); ++t)
      samples.col(t) += centres.col(labels[t] = random.index(8));
    const bp::Matrix<double> gram =
        bp::Matrix<double>::NullaryExpr(samples.cols(), samples.cols(), [&](Index i, Index j) {
          return bp::GaussianKernel(width)(samples.col(i), samples.col(j));
        });
    const Eigen::SelfAdjointEigenSolver<bp::Matrix<double>> solver(gram, Eigen::EigenvaluesOnly);
    best_loss = solver.eigenvalues().head(samples.cols() - rank).sum();
  }

  [[nodiscard]] bp::KernelCappedGd<> learner(std::optional<double> budget) const {
    bp::KernelCappedGdOptions options;
    if (budget) options.budget = std::lround(*budget);
    return bp::KernelCappedGd<>(samples.rows(), rank, bp::GaussianKernel(width), options);
  }

  /// A learner that has seen the clusters in turn.
  [[nodiscard]] bp::KernelCappedGd<> trained_in_turn(std::optional<double> budget) const {
    auto sorted = learner(budget);
    for (Index label = 0; label < 8; ++label) {
      for (Index t = 0; t < samples.cols(); ++t) {
        if (labels[t] == label) sorted.update(samples.col(t));
      }
    }
    return sorted;
  }

  /// The share of batch kernel PCA's variance in `components()`.
  [[nodiscard]] double share(const bp::KernelCappedGd<>& trained) const {
    const auto components = trained.components();
    double held = 0;
    for (const auto& x : samples.colwise()) held += components.project(x).squaredNorm();
    return held / (static_cast<double>(samples.cols()) - best_loss);
  }

  bp::Vector<Index> labels;
  bp::Matrix<double> samples;
  double best_loss;
};

/// What the default budget grows to, and gains over a fixed one, as the kernel narrows.
void default_budget(int seeds, double horizon) {
  std::printf("\nEight wide clusters in turn\n");
  for (const double width : {8.0, 4.0, 3.0}) {
    Sample fixed, held, kept, time;
    for (int seed = 0; seed < seeds; ++seed) {
      const Clusters stream(horizon, seed,
                            {.dimension = 30, .rank = 8, .spread = 1, .width = width});
      fixed.values.push_back(100 * stream.share(stream.trained_in_turn(100)));
      const double start = bench::nanoseconds();
      const auto learner = stream.trained_in_turn(std::nullopt);
      time.values.push_back((bench::nanoseconds() - start) / (1000 * horizon));
      held.values.push_back(100 * stream.share(learner));
      kept.values.push_back(static_cast<double>(learner.kept()));
    }
    std::printf("width %g: %% held %s (%s with a budget of 100), kept %s, µs an update %s\n", width,
                held.text().c_str(), fixed.text().c_str(), kept.text().c_str(),
                time.text().c_str());
  }
}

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
  sweep.add("% held, sorted", seeds, [&](double budget, int seed) {
    return 100 * streams[seed].share(streams[seed].trained_in_turn(budget));
  });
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
  default_budget(seeds, horizon);
}

}  // namespace claims
