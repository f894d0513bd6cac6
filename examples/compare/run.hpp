#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <numeric>
#include <stdexcept>
#include <string>
#include <support/progress.hpp>
#include <vector>
#include "batch_pca.hpp"
#include "learners.hpp"
#include "plan.hpp"
#include "result.hpp"
#include "settings.hpp"

namespace compare {

/// Pass after pass over the rows. With one seed, every learner meets the same rows in one order.
class RowOrder {
 public:
  RowOrder(bp::Index rows, bool shuffled, bp::Seed seed)
      : order_(rows), shuffled_(shuffled), random_(seed, own_stream) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  bp::Index next() {
    const bp::Index rows = std::ssize(order_);
    if (at_ == rows) at_ = 0;
    if (shuffled_) std::swap(order_[at_], order_[at_ + random_.index(rows - at_)]);
    return order_[at_++];
  }

 private:
  static constexpr std::uint64_t own_stream = 0x726f7773;  // Apart from the learner's draws.

  std::vector<bp::Index> order_;
  bool shuffled_;
  bp::Random random_;
  bp::Index at_ = 0;
};

/// The rounds at which the curves have a point: closer at the start, where most happens.
inline std::vector<double> checkpoints_up_to(std::int64_t rounds) {
  std::vector<double> points;
  for (int i = 1; i <= checkpoints; ++i) {
    const double point =
        std::ceil(static_cast<double>(rounds) * std::pow(1.0 * i / checkpoints, 2));
    if (points.empty() || point > points.back()) points.push_back(point);
  }
  return points;
}

/// Processor time, which other programs disturb least.
inline double seconds_since(std::clock_t start) {
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

struct TooSlow : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The plan only estimates, and some learners' time depends on the data.
inline void require_pace(const std::string& name, double seconds, double done,
                         const Settings& settings) {
  constexpr double seconds_to_judge = 5;
  if (seconds < seconds_to_judge) return;
  const std::string cause = excess(seconds / done / 60, 0, settings, "lower --rounds or --runs");
  if (!cause.empty()) throw TooSlow("stopped " + name + ", which " + cause);
}

/// Plays one learner, `settings.runs` times over.
template <class Scalar>
Result run(const Job<Scalar>& job, const Samples<Scalar>& samples, const BatchPca<Scalar>& pca,
           const Settings& settings) {
  const auto n = static_cast<double>(samples.cols());
  Problem problem{samples.rows(), job.k, job.rounds, 0, 0};
  Eigen::VectorXd best_held = Eigen::VectorXd::Zero(samples.cols());
  for (bp::Index row = 0; row < samples.cols(); ++row) {
    const double square = samples.col(row).squaredNorm();
    problem.mean_square += square / n;
    problem.mean_fourth += square * square / n;
    // A bandit learner plays one direction, however many it answers with.
    for (bp::Index j = 0; j < (job.is_bandit() ? 1 : job.k); ++j) {
      best_held[row] += std::norm(pca.directions().col(j).dot(samples.col(row)));
    }
  }

  Result result{job.learner.name, job.is_bandit(), checkpoints_up_to(job.rounds)};
  result.regret = result.share = std::vector<double>(result.rounds.size());
  const double all_rounds = settings.runs * static_cast<double>(job.rounds);
  examples::Progress progress(job.learner.name, all_rounds);
  // Rounds between looks at the clock.
  const auto stride = 1 + static_cast<std::int64_t>(0.02 / job.round_seconds);
  Eigen::ArrayXd regrets = Eigen::ArrayXd::Zero(settings.runs);
  double all_held = 0, all_best_held = 0;
  const std::clock_t first_start = std::clock();

  for (int i = 0; i < settings.runs; ++i) {
    problem.seed = settings.seed + i;
    const auto player = job.learner.make(problem);
    RowOrder order(samples.cols(), !settings.in_order, problem.seed);
    bp::Vector<Scalar> x(samples.rows());
    std::int64_t t = 0;
    for (std::size_t point = 0; point < result.rounds.size(); ++point) {
      const std::clock_t start = std::clock();
      for (const auto end = static_cast<std::int64_t>(result.rounds[point]); t < end;) {
        const std::int64_t count = std::min(stride, end - t);
        for (const std::int64_t stop = t + count; t < stop; ++t) {
          const bp::Index row = order.next();
          x = samples.col(row);
          const double held = player->play(x);
          regrets[i] += best_held[row] - held;
          all_held += held;
          all_best_held += best_held[row];
        }
        progress.advance(static_cast<double>(count));
        require_pace(job.learner.name, seconds_since(first_start),
                     (i * static_cast<double>(job.rounds) + static_cast<double>(t)) / all_rounds,
                     settings);
      }
      result.round_seconds += seconds_since(start) / all_rounds;

      const bp::Matrix<Scalar> best = player->best();
      const double share = pca.share(best);
      result.regret[point] += regrets[i] / settings.runs;
      result.share[point] += share / settings.runs;
      if (t < job.rounds) continue;
      result.worst_share = std::min(result.worst_share, share);
      if (i == 0) result.directions = best.template cast<std::complex<double>>();
    }
  }
  result.regret_deviation =
      std::sqrt((regrets - regrets.mean()).square().sum() / std::max(settings.runs - 1, 1));
  result.played_share = all_best_held > 0 ? all_held / all_best_held : 1;
  return result;
}

}  // namespace compare
