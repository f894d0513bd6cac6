#pragma once

#include <arena/eigensolver/every_entry.hpp>
#include <arena/eigensolver/rig.hpp>
#include <array>
#include <bandit_pca/bandit/bandit_eigensolver.hpp>
#include <bandit_pca/bandit/bandit_pca.hpp>
#include <bandit_pca/baselines/phase_retrieval.hpp>
#include <bandit_pca/baselines/phase_stepping.hpp>
#include <deque>
#include <likelihood_tomography.hpp>

/// One run of one learner on one job.
namespace arena::eigensolver {

enum class Player { eigensolver, every_entry, bandit_pca, stepping, retrieval, likelihood };
inline constexpr std::array player_names{"BanditEigensolver", "every entry",    "BanditPca",
                                         "PhaseStepping",     "PhaseRetrieval", "max. likelihood"};

/// Faults of the rig. Learners without `ask` always have one probe in flight.
struct Conditions {
  double glitches = 0;
  int in_flight = 1;
};

/// The error, and the learner's own estimate if it has one, at each of `checkpoints`.
struct Run {
  std::vector<double> errors;
  std::vector<double> estimates;
};

/// By factors of two, up to all the readings.
inline std::vector<double> checkpoints(const Job& job) {
  std::vector<double> points;
  for (std::int64_t t = job.readings; t >= 16 && points.size() < 9; t /= 2) {
    points.insert(points.begin(), static_cast<double>(t));
  }
  return points;
}

inline bool can_play(Player player, const Job& job) {
  if (player == Player::eigensolver || player == Player::every_entry) return true;
  if (player == Player::likelihood) {
    return job.rank == 1 && job.noise == Noise::shots && job.amount == 1;
  }
  // PhaseRetrieval takes O(d³) at every checkpoint.
  return job.rank == 1 && (player != Player::retrieval || job.dimension() <= 256);
}

/// A learner on its rig.
template <bp::Learner L>
struct Session {
  Session(L player, const Job& job, const Conditions& conditions, int seed)
      : learner(std::move(player)),
        rig(job, conditions.glitches, seed),
        in_flight(conditions.in_flight) {}

  void round() {
    if constexpr (bp::AskTellLearner<L>) {
      while (in_flight > 1 && std::ssize(flying) < in_flight) {
        const auto probe = learner.ask();
        flying.emplace_back(probe.ticket, rig.loss(probe.direction));
      }
      if (!flying.empty()) {
        learner.tell(flying.front().first, flying.front().second);
        return flying.pop_front();
      }
    }
    learner.update(rig.loss(learner.predict()));
  }

  L learner;
  Rig<bp::DoubleOf<typename L::Scalar>> rig;
  int in_flight;
  std::deque<std::pair<bp::Ticket, double>> flying;
};

template <bp::Learner L>
Run follow(Session<L> session, const Job& job) {
  const L& learner = session.learner;
  Run run;
  for (const double point : checkpoints(job)) {
    while (static_cast<double>(learner.rounds()) < point) session.round();
    if constexpr (requires { learner.eigenvectors(); }) {
      run.errors.push_back(session.rig.error(learner.eigenvectors()));
    } else {
      run.errors.push_back(session.rig.error(learner.best()));
    }
    if constexpr (requires { learner.error(); }) run.estimates.push_back(learner.error());
  }
  return run;
}

template <bp::AnyScalar Scalar>
Run play_over(Player player, const Job& job, const Conditions& conditions, int seed) {
  const Index d = job.dimension();
  const auto with = [&](auto learner) {
    return follow(Session(std::move(learner), job, conditions, seed), job);
  };
  switch (player) {
    case Player::eigensolver:
      return with(bp::BanditEigensolver<Scalar>(d, job.rank, {.seed = seed}));
    case Player::every_entry:
      return with(EveryEntry<Scalar>(d, job.rank));
    case Player::bandit_pca:
      return with(bp::BanditPca<Scalar>(d, {.seed = seed}));
    case Player::stepping:
      return with(bp::PhaseStepping<Scalar>(d, {.seed = seed}));
    case Player::retrieval:
      return with(bp::PhaseRetrieval<Scalar>(d, {.seed = seed}));
    default:
      return with(LikelihoodTomography(d, job.gains[d - 1] * static_cast<double>(d), seed));
  }
}

inline Run play(Player player, const Job& job, const Conditions& conditions, int seed) {
  return job.field == Field::complex
             ? play_over<std::complex<double>>(player, job, conditions, seed)
             : play_over<double>(player, job, conditions, seed);
}

}  // namespace arena::eigensolver
