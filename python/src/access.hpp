#pragma once

#include <nanobind/nanobind.h>
#include <chrono>
#include <mutex>

namespace bandit_pca::python {

/// Recursive, because a signal handler may use the learner whose call it interrupts.
using Mutex = std::recursive_timed_mutex;

enum class Gil { keep, release };

/// Lets other Python threads run while it lives.
class GilRelease {
 public:
  explicit GilRelease(Gil gil = Gil::release)
      : thread_(gil == Gil::release ? PyEval_SaveThread() : nullptr) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* thread_;
};

/// One thread's turn with a learner. No thread waits for the mutex while it has the GIL, so the two
/// cannot deadlock, and Ctrl-C ends the wait.
class Access {
 public:
  Access(Mutex& mutex, Gil gil);

 private:
  // In this order, so that the learner is free before the thread queues for the GIL.
  GilRelease release_;
  std::lock_guard<Mutex> lock_;

  Access(Mutex& mutex, Gil gil, std::adopt_lock_t locked) : release_(gil), lock_(mutex, locked) {}
};

/// Lets Ctrl-C stop a loop, with or without the GIL.
class Interrupts {
 public:
  /// Now and then runs Python's signal handlers, and throws what they raise.
  void poll();

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace bandit_pca::python
