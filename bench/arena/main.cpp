// Compares the bandit learners' regret. See docs/arena.md.

#include <CLI/CLI.hpp>
#include <arena/parallel.hpp>
#include <arena/report.hpp>
#include <fstream>
#include <set>
#include <support/command_line.hpp>

namespace arena {
namespace {

struct Choices {
  bool quick = false;
  int seeds = 16;
  int first_seed = 0;
  int threads = all_cores();
  std::vector<std::string> scenarios;
  std::vector<std::string> learners;
  std::string csv = "build/arena.csv";
};

bool chosen(const std::vector<std::string>& list, const std::string& name) {
  return std::find(list.begin(), list.end(), name) != list.end();
}

/// Unless asked for by name, the costly contenders play only where they finish in minutes.
bool plays(const Contender& contender, const Scenario& scenario, const Choices& choices) {
  if (!choices.learners.empty()) return chosen(choices.learners, contender.name);
  const bool stationary = scenario.group == "stationary";
  switch (contender.kind) {
    case Kind::dense_theorem:
      return !choices.quick && scenario.setting.dimension <= 8;
    case Kind::phase_retrieval:
      return stationary || (!choices.quick && !scenario.is_long);
    case Kind::spsa_grid:
      return stationary ||
             (!choices.quick && (scenario.group == "changing" || scenario.group == "further") &&
              !scenario.is_long);
    default:
      return true;
  }
}

/// Fills in every figure.
void play(std::vector<Cell>& cells, const Choices& choices) {
  std::vector<std::pair<Cell*, int>> runs;
  for (Cell& cell : cells) {
    for (int k = 0; k < std::ssize(cell.figures); ++k) runs.emplace_back(&cell, k);
  }
  in_parallel(
      runs.size(),
      [&](std::size_t run) {
        const auto [cell, k] = runs[run];
        cell->figures[k] = cell->scenario->run(cell->contender, choices.first_seed + k);
      },
      choices.threads);
}

void run(const Choices& choices) {
  std::vector<Scenario> selected = scenarios();
  std::erase_if(selected, [&](const Scenario& scenario) {
    if (choices.scenarios.empty()) return choices.quick && scenario.is_long;
    return !chosen(choices.scenarios, scenario.name) && !chosen(choices.scenarios, scenario.group);
  });
  std::vector<Cell> cells;
  std::vector<std::string> names;
  for (const Contender& contender : contenders()) {
    for (const Scenario& scenario : selected) {
      if (!plays(contender, scenario, choices)) continue;
      const int seeds =
          scenario.setting.horizon > 3'000'000 ? std::max(2, choices.seeds / 4) : choices.seeds;
      cells.push_back({&scenario, contender, std::vector<double>(seeds)});
      if (!chosen(names, contender.name)) names.push_back(contender.name);
    }
  }
  // Opened to append first, so that a bad path shows now, and a run cut short loses no old results.
  if (!std::ofstream(choices.csv, std::ios::app))
    throw std::runtime_error("cannot write " + choices.csv);
  play(cells, choices);
  print_table(cells, selected, names);
  print_stationary_means(cells, selected, names);
  std::ofstream csv(choices.csv);
  write_csv(csv, cells);
  if (!csv.flush()) throw std::runtime_error("cannot write " + choices.csv);
  std::printf("Wrote %s\n", choices.csv.c_str());
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) try {
  std::set<std::string> scenarios;
  std::set<std::string> learners;
  for (const auto& scenario : arena::scenarios()) scenarios.insert({scenario.group, scenario.name});
  for (const auto& contender : arena::contenders()) learners.insert(contender.name);

  arena::Choices choices;
  examples::CommandLine line(
      "Compares the bandit learners: means and standard errors over seeds. Lower is better.");
  CLI::App& app = line.app();
  app.add_flag("--quick", choices.quick, "Two seeds, and no long scenarios: under a minute");
  line.number("--seeds", choices.seeds, 2, 10'000, "Runs of each learner in each scenario");
  line.number("--first-seed", choices.first_seed, 0, 1'000'000'000, "The seed of the first run");
  line.number("--threads", choices.threads, 1, 1024, "Runs at once");
  app.add_option("--scenarios", choices.scenarios, "Only these scenarios or groups")
      ->delimiter(',')
      ->check(CLI::IsMember(scenarios));
  app.add_option("--learners", choices.learners, "Only these, but in every scenario chosen")
      ->delimiter(',')
      ->check(CLI::IsMember(learners));
  app.add_option("--csv", choices.csv, "Where to write every result")->capture_default_str();
  line.parse(argc, argv);
  if (choices.quick && app.count("--seeds") == 0) choices.seeds = 2;
  arena::run(choices);
} catch (const std::exception& error) {
  return examples::report(error);
}
