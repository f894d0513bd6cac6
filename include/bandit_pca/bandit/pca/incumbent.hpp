#pragma once

#include <algorithm>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/readings/running_mean.hpp>
#include <cmath>

namespace bandit_pca::detail {

/// Holds the answer over a restart, until the hub is a better one. A blocked beam looks like a
/// target that has moved, and must not cost the user what was learned.
///
/// While it holds, a share of the probes play the old answer, to compare it with the hub.
template <AnyScalar Scalar>
class Incumbent {
 public:
  explicit Incumbent(Index dimension) : direction_(filled(dimension, Scalar{})) {}

  [[nodiscard]] bool holds() const { return holds_; }
  /// Whether to play the old answer this round.
  bool due(Random& random) const {
    const bool close = leads_[0].exceeds(promising) || leads_[1].exceeds(promising);
    return holds_ && random.uniform() < (close ? deciding_share : share);
  }
  /// The last answer that was held, and the rounds that it rests on.
  [[nodiscard]] const Vector<Scalar>& direction() const { return direction_; }
  [[nodiscard]] double evidence() const { return evidence_; }
  [[nodiscard]] const RunningMean& loss() const { return loss_; }

  /// Takes the hub, whose squared error is about `error`, unless it holds an answer already or
  /// the hub has not settled.
  void hold(const Scalar* hub, double error, double evidence) {
    compare_anew();
    if (holds_ || error > 0.5 || direction_.size() == 1) return;
    std::copy_n(hub, direction_.size(), direction_.data());
    error_ = error;
    evidence_ = evidence;
    holds_ = true;
  }

  void compare_anew() {
    loss_ = {};
    hub_loss_.reset();
    leads_ = {};
  }

  /// Takes in a reading of the hub. A tilt only counts against the hub.
  void hub_read(double loss) { hub_loss_ = loss; }

  /// Takes in a reading of the old answer, and tells whether that has proved the better of the two.
  /// It is set against the hub's last reading, not against a prediction, which could lag.
  bool add(double loss, double hub_deviation) {
    if (!hub_loss_) return false;
    const double excess = loss - *std::exchange(hub_loss_, std::nullopt);
    loss_.add(loss);
    loss_.close_batch(loss_window);
    if (excess == 0) return false;
    const double clipped = excess / (std::max)(std::abs(excess), clip * hub_deviation);
    if (leads_[0].add(clipped)) holds_ = false;
    return leads_[1].add(-clipped);
  }

  void release() { holds_ = false; }

  /// Lets go if the hub has found the same direction again, and knows it about as well.
  void review(const Scalar* hub, double error) {
    if (holds_ && error < 2 * error_ && overlap(hub) > (std::max)(least_overlap, 1 - 8 * error_))
      holds_ = false;
  }

  [[nodiscard]] double overlap(const Scalar* hub) const {
    return std::norm(dot(direction_.size(), direction_.data(), hub));
  }

 private:
  /// Of the probes. More decides sooner, and takes readings from the hub.
  static constexpr double share = 0.1;
  /// The same while either leads by so many deviations.
  static constexpr double deciding_share = 0.4;
  static constexpr double promising = 1.9;
  /// In deviations. A beam may stay blocked for millions of rounds, each a chance of a false lead.
  static constexpr double significance = 5;
  /// In deviations. Less gives glitches less weight, and rare clicks too.
  static constexpr double clip = 8;
  /// With a hub that is the same direction, however rough the old answer was.
  static constexpr double least_overlap = 0.85;
  static constexpr double loss_window = 32;

  /// A sum since it was last negative. It needs no scale, so it shows a lead however small.
  struct Lead {
    bool add(double step) {
      sum += step;
      squares += step * step;
      if (sum < 0) *this = {};
      return exceeds(significance);
    }
    [[nodiscard]] bool exceeds(double deviations) const {
      return sum * sum > deviations * deviations * squares;
    }
    void fields(Archive& archive) { archive(sum, squares); }

    double sum = 0;
    double squares = 0;
  };

  friend class Archive;
  void fields(Archive& archive) {
    archive(holds_, direction_, error_);
    archive.working([&] { archive(evidence_, loss_, hub_loss_, leads_); });
    archive.require(evidence_ >= 0 && evidence_ < 1e20);
    archive.require(!holds_ ||
                    std::abs(squared_norm(direction_.size(), direction_.data()) - 1) < 0.01);
  }

  bool holds_ = false;
  Vector<Scalar> direction_;
  double error_ = 0;
  double evidence_ = 0;
  RunningMean loss_;
  std::optional<double> hub_loss_;
  /// The hub's over the old answer, and the old answer's over the hub.
  std::array<Lead, 2> leads_{};
};

}  // namespace bandit_pca::detail
