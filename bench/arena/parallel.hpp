#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstdio>
#include <future>
#include <string>
#include <thread>
#include <vector>

namespace arena {

inline int all_cores() {
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

/// Calls `play` on each of 0, …, `runs` − 1, with a progress bar.
template <std::invocable<std::size_t> Play>
void in_parallel(std::size_t runs, Play play, int threads = all_cores()) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t run = next++; run < runs; run = next++) {
      play(run);
      const std::size_t percent = 100 * (run + 1) / runs;
      if (percent == 100 * run / runs) continue;
      std::fprintf(stderr, "\r[%-50s] %3zu%%", std::string(percent / 2, '#').c_str(), percent);
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  std::fprintf(stderr, "\n");
}

}  // namespace arena
