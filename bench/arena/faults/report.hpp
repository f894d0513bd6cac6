#pragma once

#include <arena/faults/lottery.hpp>

namespace arena::faults {

/// One run of the lottery.
struct Entry {
  int seed;
  std::vector<std::string> names;
  Outcome outcome = {};
};

/// How a run went wrong, in a letter, or nothing.
inline std::string letters(const Outcome& outcome) {
  return std::string(outcome.wrong() ? "w" : "") + (outcome.faulty.relapsed ? "r" : "") +
         (outcome.faulty.overclaimed ? "c" : "") + (outcome.slow() ? "s" : "");
}

/// A row for the runs that have the fault `name`, or for "all".
inline void print_row(const std::vector<Entry>& entries, const std::string& name) {
  constexpr double most_seeds = 10;
  double runs = 0;
  double failed = 0;
  double slow = 0;
  double clean_logs = 0;
  double faulty_logs = 0;
  std::string seeds;
  for (const Entry& entry : entries) {
    if (name != "all" && !among(entry.names, name)) continue;
    const Outcome& outcome = entry.outcome;
    ++runs;
    failed += outcome.failed() ? 1 : 0;
    slow += outcome.slow() ? 1 : 0;
    clean_logs += std::log(outcome.clean.error + 1e-3);
    faulty_logs += std::log(outcome.faulty.error + 1e-3);
    if (name != "all" && !letters(outcome).empty() && failed + slow <= most_seeds)
      seeds.append(" ").append(std::to_string(entry.seed)).append(letters(outcome));
  }
  if (runs == 0) return;
  std::printf("%-14s %6.0f %6.1f%% %6.1f%% %8.4f %8.4f %s\n", name.c_str(), runs,
              100 * failed / runs, 100 * slow / runs, std::exp(clean_logs / runs) - 1e-3,
              std::exp(faulty_logs / runs) - 1e-3, seeds.c_str());
}

inline void print_table(const std::string& learner, const std::vector<std::string>& names,
                        const std::vector<Entry>& entries) {
  std::printf("\n%s\n%-14s %6s %7s %7s %8s %8s  %s\n", learner.c_str(), "fault", "runs", "failed",
              "slow", "clean", "faulty", "seeds (wrong, relapsed, claimed too much, slow)");
  for (const std::string& name : names) print_row(entries, name);
  print_row(entries, "all");
}

}  // namespace arena::faults
