#pragma once

#include <nanobind/nanobind.h>
#include <chrono>
#include <mutex>

namespace bandit_pca::python {

/// Recursive, because a signal handler may use the learner whose call it interrupts.
class Mutex {
 public:
  /// Needs the GIL, and gives it up while it waits. Ctrl-C ends the wait.
  void lock();
  void unlock();
  /// Whether this thread has it.
  [[nodiscard]] bool is_mine();

 private:
  std::recursive_timed_mutex mutex_;
  int depth_ = 0;
};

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
/// cannot deadlock.
class Access {
 public:
  Access(Mutex& mutex, Gil gil) : lock_(mutex), release_(gil) {}
  /// Frees the learner before it queues for the GIL.
  ~Access() { lock_.unlock(); }

 private:
  std::unique_lock<Mutex> lock_;
  GilRelease release_;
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
