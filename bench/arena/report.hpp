#pragma once

#include <algorithm>
#include <arena/scenarios.hpp>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <ostream>

/// Turns the runs' figures into a table, a summary and CSV.
namespace arena {

/// One contender's figures in one scenario, a seed each.
struct Cell {
  const Scenario* scenario;
  Contender contender;
  std::vector<double> figures;

  [[nodiscard]] double mean() const { return values().mean(); }

  [[nodiscard]] double standard_error() const {
    const auto count = static_cast<double>(figures.size());
    return std::sqrt((values() - mean()).square().sum() / (count - 1) / count);
  }

 private:
  [[nodiscard]] Eigen::Map<const Eigen::ArrayXd> values() const {
    return {figures.data(), std::ssize(figures)};
  }
};

/// The cell of that name with the lowest mean, which for SPSA's grid is the choice in hindsight.
inline const Cell* best_cell(const std::vector<Cell>& cells, const Scenario& scenario,
                             const std::string& name) {
  const Cell* best = nullptr;
  for (const Cell& cell : cells) {
    if (cell.scenario != &scenario || cell.contender.name != name) continue;
    if (best == nullptr || cell.mean() < best->mean()) best = &cell;
  }
  return best;
}

inline void print_table(const std::vector<Cell>& cells, const std::vector<Scenario>& scenarios,
                        const std::vector<std::string>& names) {
  std::printf("%-16s %-10s", "scenario", "measure");
  for (const std::string& name : names) std::printf(" %18s", name.c_str());
  for (const Scenario& scenario : scenarios) {
    std::printf("\n%-16s %-10s", scenario.name.c_str(), scenario.measure.c_str());
    for (const std::string& name : names) {
      const Cell* cell = best_cell(cells, scenario, name);
      if (cell == nullptr) {
        std::printf(" %18s", "-");
        continue;
      }
      const double size = std::abs(cell->mean());
      const int decimals = size < 1 ? 4 : size < 100 ? 1 : 0;
      std::printf(" %9.*f ±%7.*f", decimals, cell->mean(), decimals, cell->standard_error());
    }
  }
  std::printf("\n");
}

/// The first contender's regret over each other's: the geometric mean over the stationary
/// scenarios.
inline void print_stationary_means(const std::vector<Cell>& cells,
                                   const std::vector<Scenario>& scenarios,
                                   const std::vector<std::string>& names) {
  for (std::size_t k = 1; k < names.size(); ++k) {
    double logs = 0;
    int count = 0;
    for (const Scenario& scenario : scenarios) {
      const Cell* first = best_cell(cells, scenario, names[0]);
      const Cell* other = best_cell(cells, scenario, names[k]);
      if (scenario.group != "stationary" || first == nullptr || other == nullptr) continue;
      logs += std::log(first->mean() / other->mean());
      ++count;
    }
    if (count == 0) continue;
    std::printf("%s over %s, mean of %d stationary scenarios: %.3f\n", names[0].c_str(),
                names[k].c_str(), count, std::exp(logs / count));
  }
}

/// A row a cell, every setting of SPSA's grid included. No field needs quoting.
inline void write_csv(std::ostream& out, const std::vector<Cell>& cells) {
  out << "group,scenario,measure,learner,a,c,t0_over_d2,seeds,mean,standard_error\n";
  for (const Cell& cell : cells) {
    const auto& [name, kind, a, c, t0] = cell.contender;
    out << cell.scenario->group << ',' << cell.scenario->name << ',' << cell.scenario->measure
        << ',' << name << ',';
    if (kind == Kind::spsa_grid) {
      out << a << ',' << c << ',' << t0;
    } else {
      out << ",,";
    }
    out << ',' << cell.figures.size() << ',' << cell.mean() << ',' << cell.standard_error() << '\n';
  }
}

}  // namespace arena
