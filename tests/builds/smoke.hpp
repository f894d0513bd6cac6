#pragma once

#include <vector>

namespace smoke {

/// Each translation unit adds its checks here as the program starts.
inline std::vector<void (*)()> suites;

/// Counts one check, and prints it if it failed.
void check(bool passed, const char* learner, const char* scalar, const char* claim);

}  // namespace smoke
