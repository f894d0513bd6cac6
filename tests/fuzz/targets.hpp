#pragma once

#include <functional>
#include <string>
#include <vector>

namespace fuzz {

/// One learner class over one scalar type.
struct Target {
  /// Real saved states, to start mutating from.
  std::vector<std::string> seeds;
  /// Loads a state and, unless that is refused, runs the learner and saves it again.
  std::function<void(const std::string&)> exercise;
};

/// Each translation unit adds the function that lists its targets here, as the program starts.
inline std::vector<std::vector<Target> (*)()> target_lists;

}  // namespace fuzz
