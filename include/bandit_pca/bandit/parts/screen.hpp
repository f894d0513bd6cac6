#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cstdint>

namespace bandit_pca::detail {

/// Learns the range of the losses, and picks out wild readings.
///
/// A loss within one width of the range widens it. One further out is a *suspect*. It widens the
/// range only if another came shortly before, only as far as the nearer of the two, and by at most
/// two widths.
class Screen {
 public:
  Screen(Index dimension, double low, double high)
      : recall_((std::max<Index>)(64, 8 * dimension)), low_(low), high_(high) {}

  [[nodiscard]] double width() const { return high_ - low_; }

  /// Takes in the loss of `round`. False if it is a suspect.
  bool admits(double loss, std::int64_t round) {
    return (loss >= low_ && loss <= high_) || widen(loss, round);
  }

 private:
  [[nodiscard]] double distance(double loss) const {
    return (std::max)({low_ - loss, loss - high_, 0.0});
  }

  bool widen(double loss, std::int64_t round) {
    double allowed = width();
    const bool suspect = distance(loss) > allowed;
    if (suspect) {
      // Until the loss has varied there is no scale, so any earlier suspect vouches, without limit.
      const bool vouched =
          suspect_round_ >= 0 && (width() == 0 || round - suspect_round_ <= recall_);
      allowed = vouched ? distance(suspect_) : 0;
      if (width() > 0) allowed = (std::min)(allowed, 2 * width());
      suspect_ = loss;
      suspect_round_ = round;
    }
    const double believed = std::clamp(loss, low_ - allowed, high_ + allowed);
    low_ = (std::min)(low_, believed);
    high_ = (std::max)(high_, believed);
    return !suspect;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(low_, high_, suspect_, suspect_round_);
    archive.require(low_ <= high_ && suspect_round_ >= -1);
  }

  /// For how many rounds a suspect vouches for the next.
  std::int64_t recall_;
  double low_;
  double high_;
  double suspect_ = 0;
  std::int64_t suspect_round_ = -1;
};

}  // namespace bandit_pca::detail
