#pragma once

#include <Eigen/Core>
#include <concepts>
#include <cstddef>

namespace support {

/// Calls of `operator new` since the program began.
std::size_t allocations_so_far();

/// How often `work` calls `operator new`. If Eigen allocates, which it does with `malloc`, an
/// assertion aborts the test.
template <std::invocable Work>
std::size_t allocations_in(Work work) {
  const std::size_t before = allocations_so_far();
  Eigen::internal::set_is_malloc_allowed(false);
  work();
  Eigen::internal::set_is_malloc_allowed(true);
  return allocations_so_far() - before;
}

}  // namespace support
