#pragma once

#include <bandit_pca/readings/ask_and_tell.hpp>
#include <limits>
#include "rigs.hpp"

/// Plays a beamformer on a rig, and scores it.
namespace arena::beams {

/// A rig and its meter, round by round.
class Bench {
 public:
  Bench(const Setup& setup, int seed)
      : rig(setup.rig(seed)), meter_(setup.meter), random_(seed, 6) {}

  double loss(const Rig::Action& pattern) {
    return -meter_(rig, -rig.respond(pattern).loss, round_++, random_);
  }

  template <bp::Learner Learner>
  void play(Learner& learner, Index rounds) {
    for (Index t = 0; t < rounds; ++t) learner.update(loss(learner.predict()));
  }

  /// Uploads `count` patterns at a time, and gives their readings back in reverse.
  template <bp::AskTellLearner Learner>
  void play_sequence(Learner& learner, Index count) {
    std::vector<std::pair<bp::Ticket, double>> answers;
    for (const auto& probe : learner.ask(count))
      answers.emplace_back(probe.ticket, loss(probe.direction));
    for (; !answers.empty(); answers.pop_back())
      learner.tell(answers.back().first, answers.back().second);
  }

  Rig rig;

 private:
  Meter meter_;
  bp::Random random_;
  double round_ = 0;
};

/// The readings over d until `best()` has 0.9 of the most power, to within 2%, or else infinity.
template <bp::Learner Learner>
double readings_to_focus(Learner& learner, Bench& bench, double most) {
  const auto d = static_cast<double>(learner.dimension());
  while (bench.rig.share(learner.best()) < 0.9) {
    if (learner.rounds() > most * d) return std::numeric_limits<double>::infinity();
    bench.play(learner, 1 + learner.rounds() / 50);
  }
  return learner.rounds() / d;
}

/// Shares of the moment's best power.
struct Shares {
  double best = 0;
  double played = 0;
};

/// The means over `rounds` rounds, after half as many to settle.
template <bp::Learner Learner>
Shares track(Learner& learner, Bench& bench, Index rounds) {
  // A prime, so that it keeps step with no block or pass.
  constexpr Index stride = 61;
  bench.play(learner, rounds / 2);
  const Index samples = rounds / stride;
  Shares mean;
  for (Index k = 0; k < samples; ++k) {
    bench.play(learner, stride);
    mean.best += bench.rig.share(learner.best()) / samples;
    mean.played += bench.rig.share(learner.predict()) / samples;
  }
  return mean;
}

/// The brightest by its reading of the d Fourier beams, rounded to four phases.
inline Rig::Action sweep_winner(Bench& bench) {
  const Index d = bench.rig.dimension();
  const bp::Settings phases = bp::phase_levels(4);
  Rig::Action winner;
  double least = std::numeric_limits<double>::infinity();
  for (Index j = 0; j < d; ++j) {
    Rig::Action beam(d);
    for (Index k = 0; k < d; ++k) beam[k] = phases[(4 * j * k + d / 2) / d % 4];
    const double loss = bench.loss(beam);
    if (loss >= least) continue;
    least = loss;
    winner = beam;
  }
  return winner;
}

}  // namespace arena::beams
