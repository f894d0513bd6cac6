#pragma once

#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Follows rare readings that are known to be true, and that carry most of the variance.
///
/// Their sizes spread widely, and the largest are too rare for a test of their own. So while bursts
/// go on, each vouches for others of its sign up to several times its size.
class BurstWatch {
 public:
  /// In deviations: the least size of a reading that counts as rare.
  static constexpr double rare_size = 8;

  /// Takes in an outlier of `size` deviations at reading `now`, and tells whether it is a burst.
  bool add(double residual, double size, bool proven, double now) {
    if (size > rare_size) ++rare_;
    if (!going_on(now)) largest_ = 0;
    const double ratio = largest_ != 0 ? residual / largest_ : 0;
    const bool vouched = ratio > 0 && ratio < vouched_ratio;
    if ((proven || vouched) && size * size > rare_spacing(now)) {
      if (proven) last_ = now;
      if (std::abs(residual) > std::abs(largest_))
        largest_ = proven ? residual : std::sqrt(ratio) * largest_;
    }
    return vouched;
  }

  /// The mean readings from one rare reading to the next, true or not.
  [[nodiscard]] double rare_spacing(double now) const { return now / (rare_ + 1); }

  [[nodiscard]] bool going_on(double now) const {
    return largest_ != 0 && now - last_ < lasting * rare_spacing(now);
  }

 private:
  /// Less would bias a wide spread of sizes, and more would let glitches in with the bursts.
  static constexpr double vouched_ratio = 8;
  /// Bursts have ended if none was proven in this many spacings.
  static constexpr double lasting = 100;

  friend class Archive;
  void fields(Archive& archive) {
    archive(largest_, last_, rare_);
    archive.require(rare_ >= 0);
  }

  double largest_ = 0;
  double last_ = 0;
  double rare_ = 0;
};

}  // namespace bandit_pca::detail
