#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/core/learner.hpp>
#include <bandit_pca/core/magnitude.hpp>
#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/kernels/add_scaled.hpp>
#include <cmath>
#include <cstdint>
#include <optional>

namespace bandit_pca {

struct SpsaOptions {
  /// The first step size, per unit of loss.
  double a = 0.1;
  /// The first size of the perturbation.
  double c = 0.4;
  /// The readings after which the gains start to decay; d² if left out. 1e100 keeps them constant.
  std::optional<double> t0 = std::nullopt;
  Seed seed = 0;
};

/// Simultaneous perturbation stochastic approximation on the unit sphere, in O(d) time and memory.
///
/// It keeps a unit vector v, draws a unit z ⊥ v from random signs, plays (v ± δz)/√(1+δ²) in two
/// rounds, and steps against the slope: v ← normalise(v − α·(ℓ₊−ℓ₋)(1+δ²)/(2δ)·z). After t readings
/// α = a/k^¾ and δ = c/k^¼, with k = 1 + t/t₀. The gains must suit the scale of the losses.
template <AnyScalar S = double>
class Spsa {
 public:
  using Scalar = S;
  using Action = Vector<Scalar>;
  using Feedback = double;
  using Options = SpsaOptions;

  explicit Spsa(Index dimension, const Options& options = {})
      : a_(detail::require_between("a", detail::require_positive("a", options.a), 0, 1e100)),
        c_(detail::require_between("c", options.c, 1e-12, 1e12)),
        t0_(options.t0 ? detail::require_between("t0", *options.t0, 1e-12, 1e300)
                       : std::pow(static_cast<double>(dimension), 2)),
        random_(options.seed),
        centre_(random_.unit_vector<Scalar>(dimension)),
        tangent_(Action::Zero(dimension)),
        action_(centre_) {}

  const Action& predict() {
    if (pending_.start()) {
      if (first_of_pair()) start_pair();
      const double side = first_of_pair() ? width_ : -width_;
      combine(action_, side);
    }
    return action_;
  }

  void update(double loss) {
    pending_.answer(loss);
    if (first_of_pair()) {
      first_loss_ = loss;
    } else {
      const double slope = (first_loss_ - loss) * (1 + width_ * width_) / (2 * width_);
      combine(centre_, std::clamp(-step_ * slope, -quarter_turn, quarter_turn));
      detail::reals(centre_) *= 1 / detail::reals(centre_).norm();
    }
    ++rounds_;
  }

  /// Drops the pending probe. The second of a pair is played again, as the first needs its partner.
  void discard() { pending_.discard(); }

  /// v.
  [[nodiscard]] Action best() const { return centre_; }

  [[nodiscard]] Index dimension() const { return centre_.size(); }
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 private:
  using Real = RealOf<Scalar>;

  /// A step along z that leaves nothing of v, and whose square does not overflow.
  static constexpr double quarter_turn = 1e17;
  /// Signs that lie along v leave no tangent. At d = 2 up to half of all draws do.
  static constexpr int most_draws = 64;

  [[nodiscard]] bool first_of_pair() const { return rounds_ % 2 == 0; }

  /// `target` ← (v + amount·z)/√(1 + amount²).
  void combine(Action& target, double amount) {
    const double along = tangent_scale_ > 0 ? 1 / std::sqrt(1 + amount * amount) : 1;
    detail::reals(target) =
        static_cast<Real>(along) * detail::reals(centre_) +
        static_cast<Real>(along * amount * tangent_scale_) * detail::reals(tangent_);
  }

  void start_pair() {
    const double decay = 1 / std::sqrt(std::sqrt(1 + static_cast<double>(rounds_) / t0_));
    width_ = c_ * decay;
    step_ = a_ * decay * decay * decay;
    tangent_scale_ = 0;
    for (int draw = 0; draw < most_draws && dimension() > 1 && tangent_scale_ == 0; ++draw) {
      draw_signs();
      detail::add_scaled(tangent_, -centre_.dot(tangent_), centre_);
      const double square = detail::squared_length(tangent_);
      if (square > 0.01) tangent_scale_ = 1 / std::sqrt(square);
    }
  }

  /// ±1 in every real part, so a complex entry takes one of four phases. A bit gives a sign.
  void draw_signs() {
    static constexpr auto patterns = [] {
      std::array<std::array<Real, 4>, 16> table{};
      for (unsigned k = 0; k < 64; ++k) table[k / 4][k % 4] = ((k / 4) >> (k % 4)) % 2 ? -1 : 1;
      return table;
    }();
    auto signs = detail::reals(tangent_);
    std::uint64_t bits = 0;
    for (Index k = 0; k < signs.size(); k += 4, bits >>= 4U) {
      if (k % 64 == 0) bits = random_.bits();
      const Real* pattern = patterns[bits % 16].data();
      if (k + 4 <= signs.size()) {
        std::copy_n(pattern, 4, &signs[k]);
      } else {
        std::copy_n(pattern, signs.size() - k, &signs[k]);
      }
    }
  }

  double a_;
  double c_;
  double t0_;
  Random random_;
  Action centre_;
  /// z is `tangent_scale_` times `tangent_`. The scale is 0 where there is no tangent, as at d = 1.
  Action tangent_;
  double tangent_scale_ = 0;
  Action action_;
  /// α and δ of this pair.
  double step_ = 0;
  double width_ = 0;
  double first_loss_ = 0;
  detail::Pending pending_;
  std::int64_t rounds_ = 0;
};

}  // namespace bandit_pca
