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

  /// A reading beyond the ceiling shows that there is none.
  void add(double loss) {
    if (!loss_ || loss >= *loss_) return;
    loss_.reset();
    headroom_ = 1;
  }

  /// Tells how many of a block's readings are saturated. Noise and counts thin out towards the
  /// brightest reading, and saturated ones pile up there.
  Index screen(const Block& block) {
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
    if (block.toggles() > 0 && count[0] > pile * (count[1] + 1)) loss_ = least[0];
    const Index saturated = loss_ == least[0] ? count[0] : 0;
    headroom_ =
        std::clamp(headroom_ * (spoils(saturated, block) ? 1 / step : std::sqrt(step)), 1e-3, 1.0);
    saturated_ += saturated;
    return saturated;
  }

  /// Whether so many saturated readings are too many to be taken at their value.
  static bool spoils(Index saturated, const Block& block) { return 3 * saturated > block.ended; }

  void fields(Archive& archive) {
    archive(loss_, headroom_, saturated_);
    archive.require(headroom_ > 0 && headroom_ <= 1 && is_count(saturated_));
  }

 private:
  /// The brightest value is this many times as frequent as the next. Lower takes counts for it.
  static constexpr Index pile = 2;
  /// The factor by which a spoiled block lowers the headroom.
  static constexpr double step = 1.4;

  std::optional<double> loss_;
  double headroom_ = 1;
  std::int64_t saturated_ = 0;
};

}  // namespace bandit_pca::detail
