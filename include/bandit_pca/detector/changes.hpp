#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <cmath>
#include <limits>
#include <utility>

namespace bandit_pca::detail {

/// Readings that differ by less are the same. Its square is still far from underflow.
inline constexpr double least_change = 1e-150;

/// Watches the changes from one reading to the next, which tell of the detector whatever the probe.
class Changes {
 public:
  /// What is this many times smaller is negligible. Less sees a smaller fall of the gain, and takes
  /// more of a learner's progress for one.
  static constexpr double fine = 16;

  /// Starts after this `reading`. `step` is a change that was seen without noise, and `jump` any
  /// large one, or 0.
  explicit Changes(double reading = 0, double step = 0, double jump = 0)
      : last_(reading), step_(step), jump_(jump), largest_(jump) {}

  /// Returns whether the reading stood still: it changed far less than is usual, or not at all.
  /// One that is not `trusted` teaches nothing. See `Expected` for the `variation`.
  EIGEN_ALWAYS_INLINE bool add(double reading, double deviation, bool trusted,
                               double variation = (std::numeric_limits<double>::max)()) {
    const double change = std::abs(reading - std::exchange(last_, reading));
    if (change <= usual_ / fine || !trusted || count_ < 3 || change > far_rung * largest_)
      return add_unusual(change, deviation, trusted) &&
             (std::max)(fine * change, 4 * step_) < variation;
    learn(change);
    return false;
  }

  /// Whether any reading has differed from the one before.
  [[nodiscard]] bool varied() const { return step_ > 0; }

  /// The readings since the last change, and the changes since the start.
  [[nodiscard]] double unchanged() const { return unchanged_; }
  [[nodiscard]] double count() const { return count_; }

  /// Whether the readings are far finer than this deviation.
  [[nodiscard]] bool analogue(double deviation) const { return varied() && 4 * step_ < deviation; }
  /// Whether most of this deviation is due to a few large changes, and not to the usual ones.
  [[nodiscard]] bool dwarfed_by(double deviation) const { return deviation > 2 * fine * usual_; }

  /// The least recent change: one count of a counter, and next to nothing on an analogue detector.
  [[nodiscard]] double step() const { return step_; }

  /// The same for a counter that is read with a little noise: the least change that is not
  /// noise. It could be a glitch's size, if it exceeds the signal's `range`.
  [[nodiscard]] double coarse_step(double range) const {
    return jump_ < 2 * range ? (std::max)(jump_, step_) : step_;
  }

 private:
  /// Lets the step recover from a change that was small by chance.
  static constexpr double step_growth = 1.02;
  /// With these steps, up and down, `usual_` settles where a fifth of the changes are below it.
  static constexpr std::array<double, 2> usual_steps{1.01, 0.961};
  /// A change this many times smaller than the jump is noise. On an analogue detector there are
  /// changes of every size, and the jump climbs down them to nothing.
  static constexpr double rung = 3;
  /// The same for a change far above the usual ones. One this many times the largest so far starts
  /// the climb again.
  static constexpr double far_rung = 8;

  EIGEN_ALWAYS_INLINE void learn(double change) {
    unchanged_ = 0;
    ++count_;
    if (change < jump_ && (change > fine * usual_ ? far_rung : rung) * change > jump_)
      jump_ = change;
    step_ = (std::min)(step_growth * step_, change);
    usual_ *= usual_steps[static_cast<int>(change < usual_)];
  }

  [[gnu::noinline]] bool add_unusual(double change, double deviation, bool trusted) {
    // A detector that is nearly as coarse as its noise stands still by right.
    const bool lively = analogue(deviation);
    unchanged_ = change < least_change ? unchanged_ + 1 : 0;
    if (change < least_change) return lively;
    const bool still = lively && fine * change < usual_ && !dwarfed_by(deviation);
    if (!trusted) return still;
    if (change > far_rung * largest_) jump_ = largest_ = change;
    if (count_ >= 3) {
      learn(change);
      return still;
    }
    // One glitch makes two changes, so until the third they may not exceed the deviation.
    usual_ = ++count_ == 1 ? change : (std::min)(usual_, change);
    step_ = count_ < 3 && deviation > 0 ? (std::min)(usual_, deviation) : usual_;
    return false;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(last_, step_, unchanged_, count_, usual_, jump_, largest_);
    archive.require(step_ >= 0 && usual_ >= 0);
  }

  double last_;
  double step_;
  double jump_;
  double largest_;
  double unchanged_ = 0;
  double count_ = 0;
  double usual_ = 0;
};

}  // namespace bandit_pca::detail
