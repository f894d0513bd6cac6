#pragma once

#include <arena/contenders.hpp>
#include <functional>

namespace arena {

struct Scenario {
  std::string group;
  std::string name;
  /// What the figure is, such as "regret". Lower is always better.
  std::string measure;
  Setting setting;
  /// One run's figure.
  std::function<double(const Contender&, int seed)> run;
  /// The quick form leaves long scenarios out.
  bool is_long = false;
};

/// Every scenario, as docs/arena.md describes them.
std::vector<Scenario> scenarios();

}  // namespace arena
