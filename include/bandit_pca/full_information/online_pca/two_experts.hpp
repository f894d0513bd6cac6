#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>
#include <numbers>

namespace bandit_pca::detail {

/// AdaHedge on two experts: Hedge at the rate ln 2/Δ, where Δ sums the mixability gaps.
class TwoExperts {
 public:
  /// Ends a round in which the first expert gained this much more than the second.
  void update(double advantage) {
    const double before = soft_lead();
    lead_ += advantage;
    gaps_ += (std::max)(0.0, soft_lead() - before - first_weight_ * advantage);
    weigh();
  }

  [[nodiscard]] double first_weight() const { return first_weight_; }
  /// The first expert's total gain less the second's.
  [[nodiscard]] double lead() const { return lead_; }
  /// On the expected regret against the better expert.
  [[nodiscard]] double regret_bound() const { return 2 * gaps_; }

 private:
  /// The weight of the expert that is behind, over that of the one ahead.
  [[nodiscard]] double odds() const {
    constexpr double most_halvings = 200;
    if (std::abs(lead_) < most_halvings * gaps_) return std::exp2(-std::abs(lead_) / gaps_);
    return lead_ == 0 ? 1 : 0;
  }

  /// ln(1 + exp(η·lead))/η.
  [[nodiscard]] double soft_lead() const {
    return (std::max)(lead_, 0.0) + gaps_ * std::log1p(odds()) / std::numbers::ln2;
  }

  void weigh() { first_weight_ = (lead_ < 0 ? odds() : 1) / (1 + odds()); }

  friend class Archive;
  void fields(Archive& archive) {
    archive(lead_, gaps_);
    archive.require(std::abs(lead_) <= 1e250 && gaps_ >= 0 && gaps_ <= 1e250);
    if (archive.loading()) weigh();
  }

  double lead_ = 0;
  double gaps_ = 0;
  double first_weight_ = 0.5;
};

}  // namespace bandit_pca::detail
