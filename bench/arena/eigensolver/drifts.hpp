#pragma once

#include <Eigen/Jacobi>
#include <arena/eigensolver/lot.hpp>
#include <arena/eigensolver/rig.hpp>
#include <arena/parallel.hpp>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <cstdio>
#include <map>

/// Judges `error()` on matrices whose eigenvectors drift.
namespace arena::eigensolver {

/// An even seed has a job of the lot that ends within 10,000 readings. An odd one has up to three
/// spikes in 16 to 96 dimensions, where the rows alone make the claim.
inline Job drifting_job(int seed) {
  constexpr double most_readings = 10'000;
  bp::Random random(seed, 6);
  while (seed % 2 == 0) {
    Job job = drawn_job(static_cast<int>(random.index(1'000'000'000)));
    if (job.readings <= most_readings) return job;
  }
  const auto d = static_cast<Index>(log_uniform(random, 16, 97));
  const Field field = random.index(2) == 0 ? Field::real : Field::complex;
  Job job{"spikes", field, 1, 0, spikes(d, {1}), Noise::additive, 1};
  const Index count = 1 + random.index(3);
  for (Index j = 1; j < count; ++j) job.gains[j] = job.gains[j - 1] * log_uniform(random, 0.2, 0.9);
  job.rank += random.index(count);
  job.readings = static_cast<std::int64_t>(log_uniform(random, 2000, most_readings));
  job.amount = std::sqrt(3e-4 * static_cast<double>(job.readings) / job.limit());
  return job;
}

/// Turns each two coordinates, steadily or by a random walk, so that the squared angle takes 3% to
/// 70% of the `readings` to reach 0.02. It starts at once, or in their first half. Half of the
/// drifts end within a third of them.
class Drift {
 public:
  Drift(Index dimension, double readings, int seed)
      : random_(seed, 7),
        wanders_(random_.index(2) == 0),
        onset_(random_.index(2) == 0 ? 0 : readings / 2 * random_.uniform()),
        end_(random_.index(2) == 0 ? readings : onset_ + readings / 3 * random_.uniform()),
        pace_(std::sqrt(0.02) /
              std::pow(log_uniform(random_, 0.03, 0.7) * readings, wanders_ ? 0.5 : 1)),
        speeds_(random_.normal_matrix<double>(dimension / 2, 1)),
        angles_(VectorXd::Zero(dimension / 2)),
        turns_(dimension / 2, {1, 0}) {}

  void advance(double round) {
    for (Index p = 0; p < angles_.size() && round >= onset_ && round < end_; ++p) {
      angles_[p] += pace_ * (wanders_ ? random_.normal() : speeds_[p]);
      turns_[p] = {std::cos(angles_[p]), std::sin(angles_[p])};
    }
  }

  /// Into the coordinates in which the matrix stands still.
  template <class Columns>
  [[nodiscard]] Columns turned(Columns columns) const {
    for (Index p = 0; p < angles_.size(); ++p) columns.applyOnTheLeft(2 * p, 2 * p + 1, turns_[p]);
    return columns;
  }

 private:
  bp::Random random_;
  bool wanders_;
  double onset_;
  double end_;
  double pace_;
  VectorXd speeds_;
  VectorXd angles_;
  std::vector<Eigen::JacobiRotation<double>> turns_;
};

/// At a run, which takes four times the readings of its job.
inline constexpr int looks = 200;

/// What they have shown.
struct Drifted {
  std::string name;
  /// Those at which `error()` was under a tenth of a true error of 0.02 or more.
  int low = 0;
};

template <bp::AnyScalar Scalar>
Drifted drift_over(const Job& job, int seed) {
  const std::int64_t stride = 4 * job.readings / looks + 1;
  const std::int64_t readings = looks * stride;
  Drift drift(job.dimension(), static_cast<double>(readings), seed);
  Rig<Scalar> rig(job, 0, seed);
  bp::BanditEigensolver<Scalar> solver(job.dimension(), job.rank, {.seed = seed});
  Drifted run{seed % 2 != 0 ? "spikes" : (job.dimension() < 8 ? "lot, d < 8" : "lot, d >= 8")};
  while (solver.rounds() < readings) {
    drift.advance(static_cast<double>(solver.rounds()));
    solver.update(rig.loss(drift.turned(solver.predict())));
    if (solver.rounds() % stride != 0) continue;
    const double error = rig.error(drift.turned(solver.eigenvectors()));
    run.low += error >= 0.02 && solver.error() < error / 10 ? 1 : 0;
  }
  return run;
}

inline void judge_drifts(int first_seed, int seeds) {
  std::vector<Drifted> runs(seeds);
  in_parallel(runs.size(), [&](std::size_t run) {
    const int seed = first_seed + static_cast<int>(run);
    const Job job = drifting_job(seed);
    runs[run] = job.field == Field::complex ? drift_over<std::complex<double>>(job, seed)
                                            : drift_over<double>(job, seed);
  });
  std::printf("Where error() was under a tenth of a true error of 0.02 or more.\n\n");
  std::printf("%-12s %6s %8s %9s\n", "job", "runs", "of runs", "of looks");
  std::map<std::string, std::vector<Drifted>> groups{{"all", runs}};
  for (const Drifted& run : runs) groups[run.name].push_back(run);
  for (const auto& [name, group] : groups) {
    const double percent = 100 / static_cast<double>(group.size());
    double ever = 0, low = 0;
    for (const Drifted& run : group) {
      ever += run.low > 0 ? percent : 0;
      low += run.low * percent / looks;
    }
    std::printf("%-12s %6zu %7.1f%% %8.2f%%\n", name.c_str(), group.size(), ever, low);
  }
}

}  // namespace arena::eigensolver
