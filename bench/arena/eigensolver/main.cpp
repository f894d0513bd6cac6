// Compares the error of the final answer with the limit of pair probes. See docs/eigensolver.md.

#include <arena/eigensolver/drifts.hpp>
#include <arena/eigensolver/stops.hpp>
#include <arena/parallel.hpp>
#include <cstdio>
#include <support/command_line.hpp>
#include <support/median.hpp>
#include <support/plot.hpp>

namespace arena::eigensolver {
namespace {

namespace plot = examples::plot;

/// For each player, a run a seed, or none.
struct Result {
  Job job;
  std::array<std::vector<Run>, player_names.size()> runs{};
};

/// A group, or one job of any group.
std::vector<Job> jobs_named(const std::string& name) {
  std::string known = "main, wide, awkward, held-out, quiet";
  for (const auto& [group, jobs] : {std::pair{"main", main_jobs()},
                                    {"wide", wide_jobs()},
                                    {"awkward", awkward_jobs()},
                                    {"held-out", held_out_jobs()},
                                    {"quiet", quiet_jobs()}}) {
    if (name == group) return jobs;
    for (const Job& job : jobs) {
      if (name == job.name) return {job};
      known += ", " + job.name;
    }
  }
  throw std::invalid_argument("--jobs must be one of " + known);
}

std::vector<double> errors_at(const std::vector<Run>& runs, std::size_t point) {
  std::vector<double> errors;
  errors.reserve(runs.size());
  for (const Run& run : runs) errors.push_back(run.errors[point]);
  return errors;
}

/// The share of all checkpoints at which the truth is over 3 times `error()`.
double too_low(const std::vector<Run>& runs) {
  double bold = 0, all = 0;
  for (const Run& run : runs) {
    for (std::size_t point = 0; point < run.errors.size(); ++point, ++all)
      bold += run.errors[point] > 3 * run.estimates[point] ? 1 : 0;
  }
  return bold / all;
}

void print_table(const std::vector<Result>& results) {
  std::printf(
      "Median error over the limit or, where that is 0, the error itself. Of the solver:\n");
  std::printf("its worst seed, and how often error() is 3 times too low.\n\n");
  std::printf("%-14s %8s", "job", "limit");
  for (const char* name : player_names) std::printf(" %17s", name);
  std::printf(" %8s %5s\n", "worst", "low");
  double logs = 0;
  for (const auto& [job, runs] : results) {
    const std::size_t last = checkpoints(job).size() - 1;
    const double limit = job.limit() / static_cast<double>(job.readings);
    const double unit = limit > 0 ? limit : 1;
    std::printf("%-14s %8.2g", job.name.c_str(), limit);
    for (const std::vector<Run>& seeds : runs) {
      if (seeds.empty()) {
        std::printf(" %17s", "-");
      } else {
        std::printf(" %17.3g", examples::median(errors_at(seeds, last)) / unit);
      }
    }
    const std::vector<double> errors = errors_at(runs[0], last);
    std::printf(" %8.2g %4.0f%%\n", *std::max_element(errors.begin(), errors.end()) / unit,
                100 * too_low(runs[0]));
    logs += std::log(examples::median(errors) / unit);
  }
  std::printf("%-23s %17.3g\n", "geometric mean",
              std::exp(logs / static_cast<double>(results.size())));
}

plot::Chart chart_of(const Result& result) {
  const std::vector<double> readings = checkpoints(result.job);
  plot::Chart chart{result.job.name, {.log = true}, {.log = true, .high = 2.0 * result.job.rank}};
  for (int player = 0; player < std::ssize(player_names); ++player) {
    if (result.runs[player].empty()) continue;
    plot::Series& series = chart.series.emplace_back(plot::Series{.x = readings, .colour = player});
    for (std::size_t point = 0; point < readings.size(); ++point) {
      series.y.push_back(examples::median(errors_at(result.runs[player], point)));
    }
  }
  plot::Series limit{"", readings, {}, plot::Style::dashed, {}, std::ssize(player_names)};
  const double product = result.job.limit();
  for (const double count : readings) limit.y.push_back(product / count);
  chart.series.push_back(limit);
  return chart;
}

/// The first panel also has the labels and the key.
void draw(const std::string& picture, const std::vector<Result>& results) {
  std::vector<plot::Panel> panels;
  panels.reserve(results.size());
  for (const Result& result : results) {
    plot::Chart chart = chart_of(result);
    chart.key = plot::Key::bottom_left;
    if (panels.empty() || !result.runs.back().empty()) {
      for (plot::Series& series : chart.series) {
        const std::size_t player = series.colour.value_or(0);
        if (!panels.empty() && player + 1 != player_names.size()) continue;
        series.name = player < player_names.size() ? player_names[player] : "limit";
      }
    }
    if (panels.empty()) {
      chart.x.label = "readings";
      chart.y.label = "error";
      // Leaves room for the key.
      if (const double limit = chart.series.back().y.back(); limit > 0) chart.y.low = limit / 50;
    }
    panels.emplace_back(chart);
  }
  const int count = static_cast<int>(panels.size());
  const int columns = std::min(count, 5);
  plot::save(picture, panels, {columns, 340 * columns, 320 * ((count + columns - 1) / columns)});
}

}  // namespace
}  // namespace arena::eigensolver

int main(int argc, char** argv) try {
  using namespace arena::eigensolver;
  std::string jobs = "main", picture = "build/eigensolver.png";
  int seeds = 15, first_seed = 0;
  bool alone = false, stops = false, noiseless = false;
  double tolerance = 1e-3;
  Conditions conditions;
  examples::CommandLine line("Compares the error of the final answer with the limit.");
  line.text("--jobs", jobs, "main, wide, awkward, held-out, quiet, lot, drifts, or one job");
  line.number("--seeds", seeds, 1, 10'000, "Runs of each learner on each job");
  line.seed(first_seed);
  line.flag("--alone", alone, "Only BanditEigensolver plays");
  line.flag("--stops", stops, "Judge loops that stop by error(), as --jobs lot always does");
  line.number("--tolerance", tolerance, 1e-9, 0.1, "The error() at which they stop");
  line.flag("--noiseless", noiseless, "Take the noise away from named jobs");
  line.number("--glitches", conditions.glitches, 0, 1, "The share of readings that are wild");
  line.number("--in-flight", conditions.in_flight, 1, 65'536, "Probes that await their answers");
  line.picture(picture);
  line.parse(argc, argv);

  if (jobs == "drifts") {
    judge_drifts(first_seed, seeds);
    return 0;
  }
  std::vector<Job> named = jobs == "lot" ? std::vector<Job>() : jobs_named(jobs);
  for (Job& job : named) job = noiseless ? job.without_noise() : job;
  if (stops || named.empty()) {
    judge_stops(named, conditions, tolerance, first_seed, seeds);
    return 0;
  }

  std::vector<Result> results;
  results.reserve(named.size());
  for (const Job& job : named) results.push_back({job});
  std::vector<std::pair<Result*, std::size_t>> cells;
  for (Result& result : results) {
    for (std::size_t player = 0; player < (alone ? 1 : player_names.size()); ++player) {
      if (!can_play(static_cast<Player>(player), result.job)) continue;
      result.runs[player].resize(seeds);
      cells.emplace_back(&result, player);
    }
  }
  arena::in_parallel(cells.size() * seeds, [&](std::size_t run) {
    const auto [result, player] = cells[run / seeds];
    const auto seed = static_cast<int>(run % seeds);
    result->runs[player][seed] =
        play(static_cast<Player>(player), result->job, conditions, first_seed + seed);
  });
  print_table(results);
  draw(picture, results);
  std::printf("Wrote %s\n", picture.c_str());
} catch (const std::exception& error) {
  return examples::report(error);
}
