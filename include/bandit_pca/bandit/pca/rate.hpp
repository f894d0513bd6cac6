#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Counts the evidence, and from it and the noise sets how boldly to learn and how much to explore.
/// Every rule is a ratio of losses, so shifting or scaling them changes nothing.
template <AnyScalar Scalar>
class Rate {
 public:
  explicit Rate(Index dimension, double evidence = 0, double age = 0)
      : dimension_(static_cast<double>(dimension)), evidence_(evidence), age_(age) {}

  /// n: the rounds that the cumulative loss stands for, which forgetting reduces.
  [[nodiscard]] double evidence() const { return evidence_; }
  /// The rounds since the last restart.
  [[nodiscard]] double age() const { return age_; }
  /// 1/η, in units of loss.
  [[nodiscard]] double temperature() const { return temperature_; }

  void count(double rounds) {
    evidence_ += rounds;
    age_ += rounds;
  }

  void scale_evidence(double factor) { evidence_ *= factor; }
  void restart() { age_ = evidence_; }

  /// η = sharpness/(σ√(νn)). Each weak direction's weight is then about the variance of the hub's
  /// error along it, which balances the regret of exploring against that of not knowing.
  void set(double deviation, double gap) {
    const double maturity = evidence_ / (evidence_ + maturing * dimension_);
    const double sharpness = first_sharpness + (last_sharpness - first_sharpness) * maturity;
    temperature_ = (std::max)(std::sqrt(real_parts<Scalar> * evidence_) * deviation / sharpness,
                              least_temperature * gap * (evidence_ + 1) / (age_ + 1));
  }

  /// Limits an entry of the estimate to a step that the log-det geometry can take at once. `scale`
  /// is 1/√(λᵢλⱼ).
  [[nodiscard]] double clip(double entry, double scale) const {
    const double limit = largest_step * temperature_ * scale;
    return std::clamp(entry, -limit, limit);
  }

  /// Rounds until the next refresh. The weights change ever more slowly as evidence grows.
  [[nodiscard]] Index period() const {
    const double settled =
        std::clamp(evidence_ / 32, dimension_ / 4, (std::max)(128.0, 4 * dimension_));
    const double rounds = (std::min)(settled, age_ / 4);
    return rounds >= 1 ? 1 + static_cast<Index>(rounds) : 1;
  }

 private:
  /// Sharper explores less. It starts low, while there are rivals to find, and rises over
  /// `maturing`·d rounds to a little under the 2√2 that is best for a lone rank-one target.
  static constexpr double first_sharpness = 1.5;
  static constexpr double last_sharpness = 2.2;
  static constexpr double maturing = 150;
  /// Keeps a little exploration, about d·ln t/200 rounds in all, even with no noise.
  static constexpr double least_temperature = 0.005;
  /// Larger steps learn faster from a rare large reading, and are thrown further by one.
  static constexpr double largest_step = 1;

  friend class Archive;
  void fields(Archive& archive) {
    archive(evidence_, age_);
    archive.working([&] { archive(temperature_); });
    archive.require(evidence_ >= 0 && evidence_ < 1e20 && age_ >= 0 && temperature_ >= 0);
  }

  double dimension_;
  double evidence_;
  double age_;
  double temperature_ = 0;
};

}  // namespace bandit_pca::detail
