// How LogDetOmd's regret grows, as its theorems tune it.

#include <algorithm>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/bandit/log_det_omd.hpp>
#include <bandit_pca/sampling/dense_sampler.hpp>
#include <bandit_pca/simulation/lower_bound.hpp>
#include <bandit_pca/simulation/regret.hpp>
#include <cstdio>
#include "measure.hpp"

namespace claims {
namespace {

/// L = −uu* + s·VV*, for r random orthonormal columns [u, V] and a fresh sign s each round. So
/// ‖L‖ = 1 and ‖L‖²_F = r, and the mean of L does not depend on r.
class FlickeringRank {
 public:
  FlickeringRank(Index d, Index r, int seed)
      : random_(seed, 1), basis_(random_.normal_matrix(d, r)), parts_(r) {
    bp::detail::gram_schmidt(basis_, 0, r);
  }

  bp::Response<double> respond(const Eigen::VectorXd& w) {
    for (Index j = 0; j < parts_.size(); ++j) parts_[j] = basis_.col(j).dot(w);
    const double gain = parts_[0] * parts_[0];
    ++rounds_;
    return {random_.phase<double>().sign() * (parts_.squaredNorm() - gain) - gain, -gain};
  }

  [[nodiscard]] double best_loss() const { return -rounds_; }

 private:
  bp::Random random_;
  bp::Matrix<double> basis_;
  Eigen::VectorXd parts_;
  double rounds_ = 0;
};

/// L = I − uu*, or I in a random `share` of the rounds. So 0 ⪯ L ⪯ I, and u loses that share.
class Outages {
 public:
  Outages(Index d, double share, int seed)
      : random_(seed, 1), target_(random_.unit_vector(d)), share_(share) {}

  bp::Response<double> respond(const Eigen::VectorXd& w) {
    const bool out = random_.uniform() < share_;
    const double loss = out ? 1 : 1 - std::norm(target_.dot(w));
    outages_ += out ? 1 : 0;
    return {loss, loss};
  }

  [[nodiscard]] double best_loss() const { return outages_; }

 private:
  bp::Random random_;
  Eigen::VectorXd target_;
  double share_;
  double outages_ = 0;
};

template <bp::Sampler Sampler = bp::SparseSampler, bp::Environment<Eigen::VectorXd> E>
double log_det_regret(Index d, bp::LogDetOmdOptions options, E rig, double horizon, int seed) {
  options.seed = seed;
  bp::LogDetOmd<double, Sampler> learner(d, options);
  return bp::regret(learner, rig, std::llround(horizon));
}

struct Problem {
  double d, r, horizon;
  /// For the lower bound's instance: its gap ε over the paper's.
  double widening = 1;

  [[nodiscard]] Index dimension() const { return std::lround(d); }
  [[nodiscard]] bp::LogDetOmdOptions tuning() const {
    return bp::sparse_tuning(dimension(), std::llround(horizon), r);
  }
};

/// Adds the curves of `growth`, where `at` gives the problem for each x.
Sweep growth_curves(Sweep sweep, int seeds, const std::function<Problem(double)>& at) {
  sweep.add("measured", seeds, [&](double x, int seed) {
    const Problem p = at(x);
    const FlickeringRank rig(p.dimension(), std::lround(p.r), seed);
    return log_det_regret(p.dimension(), p.tuning(), rig, p.horizon, seed);
  });
  std::size_t point = 0;
  sweep.add("less exploration", [&](double x) {
    const Problem p = at(x);
    Sample rest = sweep.curve(0).points[point++];
    for (double& regret : rest.values) {
      regret -= p.tuning().gamma.value_or(0) * p.horizon * (1 - 1 / p.d);
    }
    return rest;
  });
  sweep.add_exact("upper bound", [&](double x) {
    const Problem p = at(x);
    const double eta = p.tuning().eta.value_or(0);
    return p.d * std::log(p.horizon) / eta + (2 + 8 * p.r) * eta * p.d * p.horizon + 2;
  });
  sweep.add_exact("no learning", [&](double x) { return at(x).horizon * (1 - 1 / at(x).d); });
  return sweep;
}

/// The least factor by which the upper bound of `growth_curves` exceeds the measured regret.
double room_under_bound(const Sweep& sweep) {
  const std::vector<Sample>&measured = sweep.curve(0).points, &bound = sweep.curve(2).points;
  double least = bound[0].mean() / measured[0].mean();
  for (std::size_t k = 1; k < bound.size(); ++k) {
    least = std::min(least, bound[k].mean() / measured[k].mean());
  }
  return least;
}

/// The curves of `lower_bound`, whose noise adds d to r.
Sweep lower_bound_curves(Sweep sweep, int seeds, const std::function<Problem(double)>& at) {
  const auto rig = [&](double x, int seed) {
    const Problem p = at(x);
    const bp::LowerBound<> paper(p.dimension(), std::llround(p.horizon), seed);
    return bp::SampleStream<>(std::sqrt(p.widening) * paper.samples(), {.noise = 1, .seed = seed});
  };
  const auto gap = [&](double x) { return rig(x, 0).samples().squaredNorm(); };
  sweep.add("LogDetOmd", seeds, [&](double x, int seed) {
    Problem p = at(x);
    p.r = p.d + gap(x) * gap(x);
    return log_det_regret(p.dimension(), p.tuning(), rig(x, seed), p.horizon, seed);
  });
  sweep.add("BanditPca", seeds, [&](double x, int seed) {
    bp::BanditPca<> learner(at(x).dimension(), {.seed = seed});
    auto environment = rig(x, seed);
    return bp::regret(learner, environment, std::llround(at(x).horizon));
  });
  sweep.add_exact("no learning",
                  [&](double x) { return gap(x) * at(x).horizon * (1 - 1 / at(x).d); });
  return sweep;
}

/// The regret against `Outages` at d = 3, where u loses `best_loss` in all.
template <bp::Sampler Sampler>
double outage_regret(const bp::LogDetOmdOptions& options, double best_loss, double horizon,
                     int seed) {
  return log_det_regret<Sampler>(3, options, Outages(3, best_loss / horizon, seed), horizon, seed);
}

/// The curves of `small_loss`, where `at` gives L* and T.
Sweep small_loss_curves(Sweep sweep, int seeds,
                        const std::function<std::pair<double, double>(double)>& at) {
  sweep.add("dense, tuned to L*", seeds, [&](double x, int seed) {
    const auto [loss, horizon] = at(x);
    return outage_regret<bp::DenseSampler>(bp::small_loss_tuning(3, std::llround(horizon), loss),
                                           loss, horizon, seed);
  });
  sweep.add("dense, tuned to T", seeds, [&](double x, int seed) {
    const auto [loss, horizon] = at(x);
    return outage_regret<bp::DenseSampler>(bp::dense_tuning(3, std::llround(horizon)), loss,
                                           horizon, seed);
  });
  sweep.add("sparse", seeds, [&](double x, int seed) {
    const auto [loss, horizon] = at(x);
    return outage_regret<bp::SparseSampler>(
        bp::sparse_tuning(3, std::llround(horizon), 2 + loss / horizon), loss, horizon, seed);
  });
  return sweep;
}

std::string with_horizon(const std::string& text, double horizon) {
  return text + "T = " + std::to_string(std::llround(horizon));
}

}  // namespace

void growth(const Settings& settings) {
  const int seeds = settings.seeds(8);
  const double horizon = settings.rounds(1e6);
  const Sweep by_d =
      growth_curves({with_horizon("r = 1, ", horizon), "d", ladder(2, 2, 8)}, seeds, [=](double d) {
        return Problem{d, 1, horizon};
      });
  by_d.print(8, 64);
  const Sweep by_r = growth_curves({with_horizon("d = 16, ", horizon), "r", ladder(1, 2, 5)}, seeds,
                                   [=](double r) {
                                     return Problem{16, r, horizon};
                                   });
  by_r.print(1, 16);
  const Sweep by_t =
      growth_curves({"d = 8, r = 1", "T", settings.horizons(100, 1e7)}, seeds, [](double t) {
        return Problem{8, 1, t};
      });
  by_t.print(1e4, 1e7);
  // The claim is an upper bound, so slower growth than the bound's is no failure.
  const double room =
      std::min({room_under_bound(by_d), room_under_bound(by_r), room_under_bound(by_t)});
  std::printf("\nThe upper bound %s: at its closest it is %.1f times the regret.\n",
              room >= 1 ? "holds" : "FAILS", room);
  draw(settings, "growth", {by_d, by_r, by_t});
}

void lower_bound(const Settings& settings) {
  const int seeds = settings.seeds(16);
  const double horizon = settings.rounds(1e5);
  const Sweep by_d =
      lower_bound_curves({with_horizon("", horizon), "d", ladder(2, 2, 6)}, seeds, [=](double d) {
        return Problem{d, 1, horizon};
      });
  by_d.print(8, 64);
  const Sweep by_t =
      lower_bound_curves({"d = 8", "T", settings.horizons(1e3, 1e6)}, seeds, [](double t) {
        return Problem{8, 1, t};
      });
  by_t.print(1e3, 1e6);
  const Sweep by_gap =
      lower_bound_curves({with_horizon("d = 8, ", horizon), "ε over the paper's", ladder(1, 2, 8)},
                         seeds, [=](double factor) {
                           return Problem{8, 1, horizon, factor};
                         });
  by_gap.print();
  draw(settings, "lower-bound", {by_d, by_t, by_gap});
}

void small_loss(const Settings& settings) {
  const int seeds = settings.seeds(8);
  const double horizon = settings.rounds(5e5);
  Numbers losses{1e-3, 4e-3, 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4};
  for (double& loss : losses) loss *= horizon;
  Sweep by_loss =
      small_loss_curves({with_horizon("d = 3, ", horizon), "L*", losses}, seeds, [=](double loss) {
        return std::pair{loss, horizon};
      });
  by_loss.add("dense, η = 1/(4d²)", seeds, [=](double loss, int seed) {
    return outage_regret<bp::DenseSampler>({.eta = 1.0 / 36}, loss, horizon, seed);
  });
  by_loss.print(losses[2], losses.back());
  const Sweep by_t =
      small_loss_curves({"d = 3, L* = 0", "T", settings.horizons(1e3, 1e6)}, seeds, [](double t) {
        return std::pair{0.0, t};
      });
  by_t.print(1e4, 1e6);
  draw(settings, "small-loss", {by_loss, by_t});
}

}  // namespace claims
