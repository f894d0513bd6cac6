#pragma once

#include <bandit_pca/bandit/beamformer/block.hpp>
#include <bandit_pca/core/learner.hpp>

namespace bandit_pca::detail {

/// Whether element k is among the `share` that are played against the beam, to dim it. At the
/// golden stride they spread evenly, from any `start` in [0, 1).
inline bool is_dimmed(Index k, double share, double start) {
  if (share <= 0) return false;
  const double place = start + static_cast<double>(k) * (std::numbers::phi - 1);
  return place - std::floor(place) < share;
}

/// The least loss that a saturating detector can show.
class Ceiling {
 public:
  [[nodiscard]] std::optional<double> loss() const { return loss_; }
  /// The share of the ceiling's light that probes may have.
  [[nodiscard]] double headroom() const { return headroom_; }
  /// How many readings were at a ceiling.
  [[nodiscard]] std::int64_t saturated() const { return saturated_; }

  [[nodiscard]] bool saturates(double loss) const { return loss_ && loss <= *loss_ + width_; }

  /// A reading beyond the ceiling shows that there is none.
  void add(double loss) {
    if (loss_ && loss < *loss_ - 2 * width_) clear();
  }

  /// After readings that were all at this loss, but for noise of this deviation. A beam that is
  /// better than was believed reads so too. Probes keep under it, but it counts only once
  /// confirmed.
  void suspect(double loss, double deviation) {
    loss_ = loss;
    width_ = reach * deviation;
    headroom_ = (std::max)(headroom_ / step, least_headroom);
  }

  /// After so many readings that were at the ceiling for certain.
  void confirm(Index readings) {
    confirmed_ = loss_.has_value();
    if (confirmed_) saturated_ += readings;
  }

  /// After a beam that read as it would with no ceiling.
  void dismiss() {
    if (!confirmed_) clear();
  }

  /// Noisy readings that no dimming brings down were at no ceiling. Tells whether that is so.
  bool give_up() {
    if (width_ == 0 || headroom_ > hopeless) return false;
    clear();
    return true;
  }

  /// Tells how many of a block's readings are saturated. Noise and counts thin out towards the
  /// brightest reading, and saturated ones pile up there. So do all, unless the detector is `fine`
  /// beside what the toggles do.
  Index screen(const Block& block, bool fine) {
    std::array<double, 2> least{2 * max_loss, 2 * max_loss};
    std::array<Index, 2> count{};
    for (Index place = 0; place < block.issued; ++place) {
      const double loss = block.loss(place).value_or(4 * max_loss);
      if (loss < least[0]) {
        least = {loss, least[0]};
        count = {0, count[0]};
      } else if (loss > least[0] && loss < least[1]) {
        least[1] = loss;
        count[1] = 0;
      }
      for (int k = 0; k < 2; ++k) count[k] += static_cast<Index>(loss == least[k]);
    }
    add(least[0]);
    if (fine && block.toggles() > 0 && count[0] > pile * (count[1] + 1)) {
      loss_ = least[0];
      width_ = 0;
      confirmed_ = true;
    }
    Index saturated = 0;
    for (Index place = 0; loss_ && place < block.issued; ++place)
      saturated += static_cast<Index>(saturates(block.loss(place).value_or(4 * max_loss)));
    headroom_ = std::clamp(headroom_ * (spoils(saturated, block) ? 1 / step : std::sqrt(step)),
                           least_headroom, 1.0);
    if (confirmed_) saturated_ += saturated;
    return saturated;
  }

  /// Whether so many saturated readings are too many to be taken at their value.
  static bool spoils(Index saturated, const Block& block) { return 3 * saturated > block.ended; }

  void fields(Archive& archive) {
    archive(loss_, confirmed_, headroom_, saturated_);
    archive.working([&] { archive(width_); });
    archive.require(width_ >= 0 && headroom_ > 0 && headroom_ <= 1 && is_count(saturated_));
  }

 private:
  /// The brightest value is this many times as frequent as the next. Lower takes counts for it.
  static constexpr Index pile = 2;
  /// The factor by which a spoiled block lowers the headroom.
  static constexpr double step = 1.4;
  static constexpr double least_headroom = 1e-3;
  /// In deviations of the noise after the ceiling. More keeps further from it.
  static constexpr double reach = 3;
  /// A headroom. Lower keeps to a false ceiling for longer, and higher gives up a true one.
  static constexpr double hopeless = 0.2;

  void clear() {
    loss_.reset();
    confirmed_ = false;
    width_ = 0;
    headroom_ = 1;
  }

  std::optional<double> loss_;
  bool confirmed_ = false;
  /// A reading so near is saturated.
  double width_ = 0;
  double headroom_ = 1;
  std::int64_t saturated_ = 0;
};

}  // namespace bandit_pca::detail
