// Every saveable learner over SCALAR. A fault is whatever a sanitizer or one of Eigen's assertions
// catches, an exception of the wrong type, a hang, or a large allocation.

#include <builds/learners.hpp>
#include <fuzz/targets.hpp>
#include <map>

namespace {

using Scalar = SCALAR;

/// Enough to cross the learners' refreshes and block ends at the seeds' sizes.
constexpr int rounds_after_load = 24;

/// A forged state may make a learner refuse a call, as long as it does so in the documented way.
template <std::invocable Call>
void allow_refusal(Call call) {
  try {
    call();
  } catch (const std::logic_error&) {
    return;
  }
}

template <bp::Learner L>
void run(L& learner, int rounds) {
  bp::Random random(rounds, 2);
  for (int t = 0; t < rounds; ++t) {
    allow_refusal(
        [&] { learners::play(learner, random.unit_vector<Scalar>(learner.dimension())); });
  }
}

template <bp::Learner L>
void inspect(const L& learner) {
  allow_refusal([&] {
    (void)learner.best();
    if constexpr (requires { learner.weights(); }) (void)learner.weights();
    if constexpr (requires { learner.density(); }) (void)learner.density();
    if constexpr (requires { learner.best_loss(); }) (void)learner.best_loss();
    if constexpr (requires { learner.eigenvalues(); }) (void)learner.eigenvalues();
    if constexpr (requires { learner.regret_bound(); }) (void)learner.regret_bound();
    if constexpr (requires { learner.explained_variance(); }) (void)learner.explained_variance();
    if constexpr (
        requires { learner.mean_projector(); } || requires { learner.components(); }) {
      (void)learner.expected_loss(bp::Vector<Scalar>::Ones(learner.dimension()).eval());
    }
    if constexpr (requires { learner.mean_projector(); }) {
      // The state holds d×k numbers, so a d×d result may rightly pass the allocation cap.
      if (learner.dimension() <= 64) (void)learner.mean_projector();
    }
  });
}

/// Leaves two more probes in flight, with a freed slot between them.
template <bp::Learner L>
void ask(L& learner, std::vector<bp::Ticket>& tickets) {
  if constexpr (requires { learner.ask(); }) {
    tickets.push_back(learner.ask().ticket);
    const bp::Ticket failed = learner.ask().ticket;
    tickets.push_back(learner.ask().ticket);
    learner.discard(failed);
  }
}

/// Answers the tickets of the seeds, which a mutated state may still know, and some new ones.
template <bp::Learner L>
void tell(L& learner, const std::vector<bp::Ticket>& known) {
  if constexpr (requires { learner.ask(); }) {
    std::vector<bp::Ticket> tickets = known;
    allow_refusal([&] { ask(learner, tickets); });
    for (const bp::Ticket ticket : tickets) allow_refusal([&] { learner.tell(ticket, -0.5); });
  }
}

template <bp::Learner L>
void exercise(const std::string& bytes, const std::vector<bp::Ticket>& tickets) {
  std::optional<L> learner;
  try {
    learner = support::loaded<L>(bytes);
  } catch (const std::runtime_error&) {
    return;
  }
  const std::string again = support::saved(*learner);
  if (support::saved(support::loaded<L>(again)) != again) {
    throw std::logic_error("a state that was accepted changes when it is saved and loaded");
  }
  inspect(*learner);
  tell(*learner, tickets);
  run(*learner, rounds_after_load);
  inspect(*learner);
  (void)support::saved(*learner);
}

/// Beamformers on a grid: one that still searches for the light, and one that fits its waves.
template <bp::AnyScalar S, std::copy_constructible AddSeeds>
void add_grid_seeds(AddSeeds add_seeds) {
  if constexpr (bp::ComplexScalar<S>) {
    for (const int rounds : {0, 30}) {
      bp::BlindBeamformer<S> beam(36, {.settings = bp::phase_levels(4), .grid = {6, 6}});
      while (beam.rounds() < rounds) beam.update(-std::norm(beam.predict().sum()));
      add_seeds("BlindBeamformer", beam);
    }
  }
}

std::vector<fuzz::Target> list_targets() {
  std::map<std::string, fuzz::Target> targets;
  const auto add_seeds = [&]<bp::Learner L>(const char* name, L learner) {
    fuzz::Target& target = targets[name];
    std::vector<bp::Ticket> tickets;
    for (const int rounds : {0, 3, 200}) {
      run(learner, rounds);
      if (rounds > 0) {
        (void)learner.predict();
        ask(learner, tickets);
      }
      target.seeds.push_back(support::saved(learner));
    }
    target.seeds.push_back(support::without_working(support::saved(learner)));
    target.exercise = [tickets](const std::string& bytes) { exercise<L>(bytes, tickets); };
  };
  for (const learners::Settings& settings : {
           learners::Settings{.dimension = 1, .rank = 1},
           {.dimension = 2, .rank = 2, .eta = 0.1, .memory = 50},
           {.dimension = 4, .rank = 2, .eta = 0.2, .share = 0.01, .center = true, .guess = true},
           {.dimension = 7, .rank = 1},
       }) {
    learners::for_each_saveable<Scalar>(settings, add_seeds);
    learners::for_each_beamformer<Scalar>(settings, add_seeds);
  }
  add_grid_seeds<Scalar>(add_seeds);
  std::vector<fuzz::Target> list;
  list.reserve(targets.size());
  for (auto& entry : targets) list.push_back(std::move(entry.second));
  return list;
}

[[maybe_unused]] const auto registered = fuzz::target_lists.emplace_back(list_targets);

}  // namespace
