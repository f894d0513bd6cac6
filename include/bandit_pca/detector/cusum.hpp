#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>

namespace bandit_pca::detail {

/// Page's cumulative sum: the evidence for a change, since the last moment that there was none.
///
/// The sum stops at the threshold, so evidence against the change can undo it as fast as it came.
/// The alarm sounds from when the sum reaches the threshold until it is back at 0. If the steps are
/// log-likelihood ratios, it sounds by chance at most once in e^threshold steps.
class Cusum {
 public:
  /// Returns whether the sum is at the threshold.
  bool add(double step, double threshold) {
    sum_ = (std::max)(0.0, (std::min)(sum_ + step, threshold));
    alarm_ = sum_ >= threshold || (alarm_ && sum_ > 0);
    return sum_ >= threshold;
  }

  [[nodiscard]] double sum() const { return sum_; }
  [[nodiscard]] bool alarm() const { return alarm_; }

 private:
  friend class Archive;
  void fields(Archive& archive) {
    archive(sum_, alarm_);
    archive.require(sum_ >= 0);
  }

  double sum_ = 0;
  bool alarm_ = false;
};

}  // namespace bandit_pca::detail
