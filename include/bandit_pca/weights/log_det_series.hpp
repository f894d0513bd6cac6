#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/archive.hpp>
#include <bandit_pca/weights/log_det.hpp>
#include <cmath>
#include <utility>

namespace bandit_pca::detail {

/// The log-det weights μᵢ = 1/(aᵢ + β), kept summing to 1 in O(1) when two of the aᵢ change.
///
/// An *anchor* adds β to a, in O(d). While β stays small, the weights of all but the heaviest
/// direction sum to the series Σₘ Pₘ(−β)ᵐ⁻¹, with Pₘ = Σᵢ aᵢ⁻ᵐ, and a changed aᵢ only swaps its own
/// powers. The heaviest direction, the *hub*, stays outside the series: once it has won, it moves β
/// every round, and would leave the series no radius.
class LogDetSeries {
 public:
  explicit LogDetSeries(Index dimension) : values_(dimension), inverses_(dimension) {}

  [[nodiscard]] Index size() const { return values_.size(); }
  [[nodiscard]] Index hub() const { return hub_; }

  /// 1/μᵢ.
  [[nodiscard]] double value(Index i) const { return values_[i] + shift_; }

  /// All the μᵢ, to rounding, in O(d).
  [[nodiscard]] Vector<double> weights() const {
    Vector<double> weights = (values_.array() + shift_).inverse();
    // β is within `tolerance`, so a first-order step leaves only rounding.
    const double step = (weights.sum() - 1) / weights.squaredNorm();
    weights -= step * weights.cwiseAbs2();
    return weights;
  }

  /// What μᵢ cannot pass, for i other than the hub, until aᵢ changes or the next anchor.
  [[nodiscard]] double weight_bound(Index i) const { return 1 / (1 - radius) * inverses_[i]; }

  /// Starts again from `values`, and adds their β to them.
  void anchor(Vector<double>& values) {
    renormalise_log_det(values);
    values_ = values;
    inverses_ = values_.cwiseInverse();
    hub_ = least_index(values_);
    shift_ = 0;
    // This keeps |β| ≤ d even if the hub has all the weight, or aₕ + β would lose digits.
    double top = radius / static_cast<double>(size());
    Powers sums{};
    for (Index i = 0; i < size(); ++i) {
      const double inverse = i == hub_ ? 0 : inverses_[i];
      const Powers added = powers(inverse);
#pragma GCC unroll 6
      for (std::size_t m = 0; m < sums.size(); ++m) sums[m] += added[m];
      top = (std::max)(top, inverse);
    }
    sums_ = sums;
    top_ = top;
  }

  /// Takes in new aᵢ and aⱼ, where j may be i. False if only an anchor can follow them.
  [[nodiscard]] EIGEN_ALWAYS_INLINE bool follow(Index i, double first, Index j, double second) {
    return replace(i, first) && replace(j, second) && solve();
  }

 private:
  using Powers = std::array<double, 6>;
  /// The largest |β|/aᵢ. Six terms then leave a relative error of 10⁻¹².
  static constexpr double radius = 0.01;
  /// The relative error allowed in a weight. It does not build up, as β is found anew each round.
  /// Less would take a second pass in many rounds, and cost a fifth more at small d.
  static constexpr double tolerance = 1e-9;

  static Powers powers(double x) {
    const double square = x * x;
    const double cube = square * x;
    return {x, square, cube, square * square, cube * square, cube * cube};
  }

  EIGEN_ALWAYS_INLINE void swap_powers(double old, double now) {
    const Powers removed = powers(old);
    const Powers added = powers(now);
    for (std::size_t m = 0; m < sums_.size(); ++m) sums_[m] = sums_[m] - removed[m] + added[m];
    top_ = (std::max)(top_, now);
  }

  EIGEN_ALWAYS_INLINE bool replace(Index i, double value) {
    values_[i] = value;
    if (i == hub_) return true;
    if (!(value > 0.5)) return false;
    const double inverse = 1 / value;
    swap_powers(std::exchange(inverses_[i], inverse), inverse);
    return true;
  }

  /// Halley's method on (1 − series)·(aₕ + β) = 1, which is nearly straight however heavy the hub.
  /// One pass is nearly always enough.
  EIGEN_ALWAYS_INLINE bool solve() {
    const auto [p1, p2, p3, p4, p5, p6] = sums_;
    for (int pass = 0; pass < 4; ++pass) {
      const double x = -shift_;
      const double x2 = x * x;
      const double hub_weight = (1 - p1 - x * p2) - x2 * ((p3 + x * p4) + x2 * (p5 + x * p6));
      const double slope = (p2 + 2 * x * p3) + x2 * (3 * p4 + 4 * x * p5);
      const double bend = p3 + 3 * x * p4;
      const double miss = 1 - hub_weight * value(hub_);
      const double first = hub_weight + slope * value(hub_);
      const double second = slope - bend * value(hub_);
      const double step = miss * first / (first * first + miss * second);
      shift_ += step;
      if (!(std::abs(shift_) * top_ <= radius)) return false;
      // Over twice the relative error that a step of this size can leave in a weight.
      const double scaled = step * (std::max)(top_, hub_weight);
      if (std::abs(step) * top_ * scaled * scaled < tolerance) return value(hub_) > 0.5;
    }
    return false;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(values_, inverses_, sums_, top_, shift_, hub_);
    archive.require(hub_ >= 0 && hub_ < size() && top_ > 0);
    if (!archive.loading()) return;
    const auto shifted = values_.array() + shift_;
    archive.require(shifted.minCoeff() > 0.5 && std::abs(shifted.inverse().sum() - 1) < 1e-6);
  }

  Vector<double> values_;
  /// 1/aᵢ, but for the hub.
  Vector<double> inverses_;
  /// P₁ … P₆, without the hub.
  Powers sums_{};
  /// At least every 1/aᵢ that has been in `sums_` since the anchor.
  double top_ = 0;
  /// β.
  double shift_ = 0;
  Index hub_ = 0;
};

}  // namespace bandit_pca::detail
