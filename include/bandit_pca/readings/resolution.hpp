#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca::detail {

/// Watches the changes from one reading to the next, which tell of the detector whatever the probe.
class Resolution {
 public:
  /// `deviation` is that of the reading, or 0 if it is not known.
  void add(double reading, double deviation = 0) {
    const double change = std::abs(reading - std::exchange(last_, reading));
    ++unchanged_;
    if (change == 0) return;
    unchanged_ = 0;
    ++changes_;
    if (rung * change > jump_) jump_ = (std::min)(jump_, change);
    if (changes_ <= 3) return start(change, deviation);
    step_ = (std::min)(step_growth * step_, change);
    if (!shrunk()) fine_run_ = (fine_run_ + 1) * static_cast<int>(fine_share * usual_ > change);
    usual_ *= usual_steps[static_cast<int>(change < usual_)];
  }

  /// Starts again, after this reading. `step` is a change that was seen without noise, and `jump`
  /// any large one, or 0.
  void restart(double reading, double step = 0, double jump = 0) {
    *this = {};
    step_ = step;
    jump_ = jump;
    last_ = reading;
  }

  /// Whether any reading has differed from the one before.
  [[nodiscard]] bool varied() const { return step_ > 0; }

  /// The readings since the last change, and the changes since the start.
  [[nodiscard]] double unchanged() const { return unchanged_; }
  [[nodiscard]] double changes() const { return changes_; }

  /// The least recent change: one count of a counter, and next to nothing on an analogue detector.
  [[nodiscard]] double step() const { return step_; }

  /// The same for a counter that is read with a little noise: the least change that is not
  /// noise. It could be a glitch's size, if it exceeds the signal's `swing`.
  [[nodiscard]] double coarse_step(double swing) const {
    return jump_ < 2 * swing ? (std::max)(jump_, step_) : step_;
  }

  /// Whether the changes have for long been far finer than usual, as when the gain has fallen.
  [[nodiscard]] bool shrunk() const { return fine_run_ >= lasting_run; }

 private:
  /// Lets the step recover from a change that was small by chance.
  static constexpr double step_growth = 1.02;
  /// With these steps, up and down, `usual_` settles where a fifth of the changes are below it. So
  /// a run of fine changes has a chance under 5^−`lasting_run`, whatever their distribution.
  static constexpr std::array<double, 2> usual_steps{1.01, 0.961};
  static constexpr double fine_share = 0.25;
  static constexpr int lasting_run = 16;
  /// A change this many times smaller than the jump is noise. On an analogue detector there are
  /// changes of every size, and the jump climbs down them to nothing.
  static constexpr double rung = 8;

  /// One glitch makes two changes, so until the third they may not exceed the deviation.
  void start(double change, double deviation) {
    usual_ = changes_ == 1 ? change : (std::min)(usual_, change);
    step_ = changes_ < 3 && deviation > 0 ? (std::min)(usual_, deviation) : usual_;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(last_, step_, unchanged_, changes_, usual_, jump_, fine_run_);
    archive.require(step_ >= 0 && usual_ >= 0 && fine_run_ >= 0 && fine_run_ <= lasting_run);
  }

  double last_ = 0;
  double step_ = 0;
  double unchanged_ = 0;
  double changes_ = 0;
  double usual_ = 0;
  double jump_ = 0;
  int fine_run_ = 0;
};

}  // namespace bandit_pca::detail
