#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>

namespace bandit_pca::detail {

/// A mean over a recent window, taken in batches, so that a round pays only for two additions.
class RunningMean {
 public:
  void add(double value) {
    batch_sum_ += value;
    ++batch_count_;
  }

  /// Closes the batch. All that came before counts as at most `window` values.
  void close_batch(double window) {
    count_ = (std::min)(count_, window) + batch_count_;
    if (batch_count_ > 0) mean_ += batch_excess() / count_;
    batch_sum_ = 0;
    batch_count_ = 0;
  }

  /// The mean of the closed batches, and how many values it rests on.
  [[nodiscard]] double mean() const { return mean_; }
  [[nodiscard]] double count() const { return count_; }

  /// By how much, in all, the values of the open batch lie above `mean() + margin`.
  [[nodiscard]] double batch_excess(double margin = 0) const {
    return batch_sum_ - batch_count_ * (mean_ + margin);
  }

  [[nodiscard]] bool never_negative() const { return mean_ >= 0 && batch_sum_ >= 0; }

 private:
  friend class Archive;
  void fields(Archive& archive) {
    archive(mean_, count_, batch_sum_, batch_count_);
    archive.require(count_ >= 0 && batch_count_ >= 0);
  }

  double mean_ = 0;
  double count_ = 0;
  double batch_sum_ = 0;
  double batch_count_ = 0;
};

}  // namespace bandit_pca::detail
