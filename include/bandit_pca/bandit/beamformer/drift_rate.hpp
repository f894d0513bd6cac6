#pragma once

#include <algorithm>
#include <bandit_pca/core/archive.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// The derivative of a log-likelihood by some parameter, and its Fisher information.
struct Score {
  double score = 0;
  double information = 0;

  void operator+=(Score more) {
    score += more.score;
    information += more.information;
  }

  void fields(Archive& archive) { archive(score, information); }
};

/// Estimates 1/τ, the rate at which the gains lose their correlation with their past.
///
/// Beside the filter runs a second one, of *short memory*. How much better or worse that one
/// predicts each measurement is a finite difference for the score of the rate, and a Kalman filter
/// on the rate takes it in.
class DriftRate {
 public:
  explicit DriftRate(Index dimension) : elements_(static_cast<double>(dimension)) {
    variance_ = scale() * scale();
  }

  /// The estimate, shrunk to 0 unless it is significant.
  [[nodiscard]] double rate() const {
    const double needed = significance * (1 + few_elements / elements_);
    return (std::max)(0.0, estimate_ - needed * variance_ / (estimate_ + 1e-100));
  }
  [[nodiscard]] double short_memory_rate() const { return rate() + margin_; }

  /// For a parameter that is 0 at the filter and 1 at the second one.
  void add(Score more) { found_ += more; }

  /// Takes in what was added in these rounds.
  void refit(double rounds) {
    age_ += rounds;
    variance_ += scale() * scale() * (std::min)(1.0, wander * rounds * scale());
    if (found_.information > 1e-30 && margin_ > 0) {
      const double miss = rate() + margin_ * found_.score / found_.information - estimate_;
      const double error = margin_ * margin_ / found_.information;
      watch_for_change(miss, 1 / (error + variance_ + 1e-100), rounds);
      const double gain = variance_ / (variance_ + error + 1e-100);
      estimate_ = std::clamp(estimate_ + gain * miss, 0.0, fastest / elements_);
      variance_ *= 1 - gain;
    }
    found_ = {};
    margin_ = scale() - rate() / 2;
  }

 private:
  /// In variances. Higher spares a steady rig, and is slower to follow a faint drift.
  static constexpr double significance = 4;
  /// So few need twice that, as they share the error of their reference.
  static constexpr double few_elements = 25;
  /// The rate's own relative variance grows by this in one τ.
  static constexpr double wander = 0.05;
  /// A drift that loses less than this over all the readings so far is as good as none.
  static constexpr double negligible = 0.05;
  /// Times 1/d. Nothing faster can be followed.
  static constexpr double fastest = 0.5;
  /// Misses of this many variances, over about so many times d rounds, are a change of the rate.
  static constexpr double change = 25;
  static constexpr double change_window = 4;

  [[nodiscard]] double scale() const { return rate() + negligible / (age_ + elements_); }

  void watch_for_change(double miss, double weight, double rounds) {
    const double kept = std::exp(-rounds / (change_window * elements_));
    misses_ = kept * misses_ + weight * miss;
    weights_ = kept * weights_ + weight;
    misses_variance_ = kept * kept * misses_variance_ + weight;
    if (misses_ * misses_ <= change * misses_variance_) return;
    variance_ += (misses_ / weights_) * (misses_ / weights_);
    misses_ = weights_ = misses_variance_ = 0;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(estimate_, variance_, margin_, age_);
    archive.working([&] { archive(found_, misses_, weights_, misses_variance_); });
    archive.require(estimate_ >= 0 && variance_ >= 0 && margin_ >= 0 && age_ >= 0);
  }

  double elements_;
  double estimate_ = 0;
  double variance_ = 0;
  double margin_ = 0;
  double age_ = 0;
  Score found_;
  /// Recent misses of the estimate, summed by weight.
  double misses_ = 0;
  double weights_ = 0;
  double misses_variance_ = 0;
};

}  // namespace bandit_pca::detail
