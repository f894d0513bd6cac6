// Judges the three rig learners on faults drawn by lot. See docs/arena.md.

#include <CLI/CLI.hpp>
#include <arena/faults/report.hpp>
#include <arena/parallel.hpp>
#include <set>
#include <support/command_line.hpp>

namespace arena::faults {
namespace {

struct Choices {
  int seeds = 1000;
  int first_seed = 0;
  int faults = 1;
  int threads = all_cores();
  int replay = -1;
  bool further = false;
  std::vector<std::string> learners;
  std::vector<std::string> kinds;
};

std::vector<std::string> further_kinds(const Entrant& entrant) {
  std::vector<std::string> names = kind_names(true);
  names.insert(names.end(), entrant.rig_faults.begin(), entrant.rig_faults.end());
  return names;
}

/// Those to draw from.
std::vector<std::string> kinds_of(const Entrant& entrant, const Choices& choices) {
  std::vector<std::string> usual = kind_names(false);
  std::vector<std::string> further = further_kinds(entrant);
  if (choices.kinds.empty()) return choices.further ? further : usual;
  usual.insert(usual.end(), further.begin(), further.end());
  std::erase_if(usual, [&](const std::string& name) { return !among(choices.kinds, name); });
  return usual;
}

void run(const Entrant& entrant, const Choices& choices) {
  const std::vector<std::string> names = kinds_of(entrant, choices);
  if (names.empty()) return;
  const bool replay = choices.replay >= 0;
  std::vector<Entry> entries;
  for (int k = 0; k < (replay ? 1 : choices.seeds); ++k) {
    const int seed = replay ? choices.replay : choices.first_seed + k;
    entries.push_back({seed, draw_names(names, choices.faults, seed)});
  }
  const auto play = [&](std::size_t k) {
    entries[k].outcome = entrant.judge(entries[k].seed, entries[k].names, replay);
  };
  replay ? play(0) : in_parallel(entries.size(), play, choices.threads);
  print_table(entrant.name, names, entries);
}

}  // namespace
}  // namespace arena::faults

int main(int argc, char** argv) try {
  using namespace arena::faults;
  const std::vector entrants{pca_entrant(), eigensolver_entrant(), beamformer_entrant()};
  std::set<std::string> learners;
  std::set<std::string> kinds;
  for (const std::string& name : kind_names(false)) kinds.insert(name);
  for (const Entrant& entrant : entrants) {
    learners.insert(entrant.name);
    for (const std::string& name : further_kinds(entrant)) kinds.insert(name);
  }

  Choices choices;
  examples::CommandLine line(
      "Draws a rig and its faults by lot, and counts the runs that fail or are slow. The columns "
      "clean and faulty are typical final errors.");
  line.number("--seeds", choices.seeds, 1, 10'000'000, "Runs of each learner");
  line.number("--first-seed", choices.first_seed, 0, 1'000'000'000, "The seed of the first run");
  line.number("--faults", choices.faults, 1, 2, "Faults in each run");
  line.number("--threads", choices.threads, 1, 1024, "Runs at once");
  line.number("--replay", choices.replay, -1, 2'000'000'000,
              "Trace the run of this seed, with the other options as they were");
  line.flag("--further", choices.further, "Draw from the rarer kinds, and the rig's own");
  CLI::App& app = line.app();
  app.add_option("--learners", choices.learners, "Only these")
      ->delimiter(',')
      ->check(CLI::IsMember(learners));
  app.add_option("--kinds", choices.kinds, "Draw only from these")
      ->delimiter(',')
      ->check(CLI::IsMember(kinds));
  line.parse(argc, argv);
  for (const Entrant& entrant : entrants) {
    if (choices.learners.empty() || among(choices.learners, entrant.name)) run(entrant, choices);
  }
} catch (const std::exception& error) {
  return examples::report(error);
}
