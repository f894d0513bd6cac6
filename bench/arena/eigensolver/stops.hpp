#pragma once

#include <arena/eigensolver/lot.hpp>
#include <arena/eigensolver/play.hpp>
#include <arena/parallel.hpp>
#include <cstdio>
#include <map>
#include <support/median.hpp>

/// Judges the loop that stops by `error()`.
namespace arena::eigensolver {

/// A loop is given this many times the readings that its job calls for.
inline constexpr double longest_loop = 4;

struct Stop {
  bool stopped = false;
  /// With a true error over 10 times the tolerance.
  bool falsely = false;
  /// Over those that the job calls for.
  double readings = 0;
};

template <bp::AnyScalar Scalar>
Stop loop_over(const Job& job, const Conditions& conditions, double tolerance, int seed) {
  using Wide = bp::DoubleOf<Scalar>;
  const double due = job.readings_for(0.3 * tolerance);
  Session session(bp::BanditEigensolver<Scalar>(job.dimension(), job.rank, {.seed = seed}), job,
                  conditions, seed);
  const auto& solver = session.learner;
  const auto readings = [&] { return static_cast<double>(solver.rounds()) / due; };
  while (solver.error() > tolerance && readings() < longest_loop) session.round();
  const bool stopped = solver.error() <= tolerance;
  const double error = session.rig.error(solver.eigenvectors().template cast<Wide>());
  return {stopped, stopped && error > 10 * tolerance, readings()};
}

inline Stop loop(const Job& job, const Conditions& conditions, double tolerance, int seed) {
  const std::array loops{loop_over<double>, loop_over<float>, loop_over<std::complex<double>>,
                         loop_over<std::complex<float>>};
  const int kind = (job.field == Field::complex ? 2 : 0) + (job.single_precision ? 1 : 0);
  return loops[kind](job, conditions, tolerance, seed);
}

inline void print_stops(const std::string& name, const std::vector<Stop>& stops) {
  std::vector<double> readings;
  int falsely = 0, never = 0;
  for (const Stop& stop : stops) {
    readings.push_back(stop.readings);
    falsely += stop.falsely ? 1 : 0;
    never += stop.stopped ? 0 : 1;
  }
  std::printf("%-16s %6zu %6d %6d %8.2f %8.2f\n", name.c_str(), stops.size(), falsely, never,
              examples::median(readings), *std::max_element(readings.begin(), readings.end()));
}

/// Runs each job's loop from each seed. With no jobs, each seed draws one by lot.
inline void judge_stops(const std::vector<Job>& jobs, const Conditions& conditions,
                        double tolerance, int first_seed, int seeds) {
  std::vector<Stop> stops(std::max<std::size_t>(1, jobs.size()) * seeds);
  std::vector<std::string> names(stops.size());
  in_parallel(stops.size(), [&](std::size_t run) {
    const int seed = first_seed + static_cast<int>(run % seeds);
    const Job job = jobs.empty() ? drawn_job(seed) : jobs[run / seeds];
    names[run] = job.name;
    stops[run] = loop(job, conditions, tolerance, seed);
  });
  std::printf(
      "Loops that stop falsely, or not within %g T, and their readings over T. At T the limit is\n"
      "%g; without noise, T is 4 times the matrix's unknowns, plus 80.\n\n",
      longest_loop, 0.3 * tolerance);
  std::printf("%-16s %6s %6s %6s %8s %8s\n", "job", "loops", "false", "never", "median", "most");
  std::map<std::string, std::vector<Stop>> groups;
  for (std::size_t run = 0; run < stops.size(); ++run) groups[names[run]].push_back(stops[run]);
  for (const auto& [name, group] : groups) print_stops(name, group);
  print_stops("all", stops);
  for (std::size_t run = 0; run < stops.size(); ++run) {
    if (stops[run].falsely)
      std::printf("false: %s, seed %zu\n", names[run].c_str(), first_seed + run % seeds);
  }
}

}  // namespace arena::eigensolver
