#include "access.hpp"
#include <thread>

namespace bandit_pca::python {
namespace {

/// A shorter one answers Ctrl-C sooner, and queues for the GIL more often.
constexpr std::chrono::milliseconds signal_period(50);

void run_signal_handlers() {
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

}  // namespace

void Mutex::lock() {
  for (bool locked = mutex_.try_lock(); !locked;) {
    run_signal_handlers();
    const GilRelease release;
    locked = mutex_.try_lock_for(signal_period);
  }
  ++depth_;
}

void Mutex::unlock() {
  --depth_;
  mutex_.unlock();
}

bool Mutex::is_mine() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && depth_ > 0;
}

GilRelease::~GilRelease() {
  if (thread_ == nullptr) return;
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python is exiting, and ends this daemon thread by unwinding it, which would abort the process
    // here. From 3.14 on, Python itself parks the thread instead.
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

void Interrupts::poll() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < signal_period) return;
  last_ = now;
  if (const nanobind::gil_scoped_acquire gil; gil) run_signal_handlers();
}

}  // namespace bandit_pca::python
