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
  bool due(Random& random) const { return holds_ && random.uniform() < share; }
  /// The last answer that was held.
  [[nodiscard]] const Vector<Scalar>& direction() const { return direction_; }
  [[nodiscard]] const RunningMean& loss() const { return loss_; }

  /// Takes the hub, whose squared error is about `error`, unless it holds an answer already or
  /// the hub has not settled.
  void hold(const Scalar* hub, double error) {
    loss_ = {};
    hub_loss_.reset();
    lead_ = squares_ = count_ = 0;
    if (holds_ || error > 0.5 || direction_.size() == 1) return;
    std::copy_n(hub, direction_.size(), direction_.data());
    error_ = error;
    holds_ = true;
  }

  /// Takes in a reading of the hub. A tilt only counts against the hub.
  void hub_read(double loss) { hub_loss_ = loss; }

  /// Takes in a reading of the old answer. It is set against the hub's last, not against a
  /// prediction, which could lag.
  void add(double loss, double hub_deviation) {
    if (!hub_loss_) return;
    const double excess = loss - *std::exchange(hub_loss_, std::nullopt);
    loss_.add(loss);
    loss_.close_batch(loss_window);
    lead_ += excess;
    squares_ += excess * excess;
    ++count_;
    if (lead_ < 0) lead_ = squares_ = count_ = 0;
    const double variance = (std::max)(squares_, 2 * count_ * hub_deviation * hub_deviation);
    if (lead_ > significance * std::sqrt(variance)) holds_ = false;
  }

  void release() { holds_ = false; }

  /// Lets go if the hub has found the same direction again, and knows it about as well.
  void review(const Scalar* hub, double error) {
    if (holds_ && error < 2 * error_ && overlap(hub) > 1 - 8 * error_) holds_ = false;
  }

  [[nodiscard]] double overlap(const Scalar* hub) const {
    return std::norm(dot(direction_.size(), direction_.data(), hub));
  }

 private:
  /// Of the probes. More decides sooner, and takes readings from the hub.
  static constexpr double share = 0.1;
  /// In deviations. A beam may stay blocked for millions of rounds, each a chance of a false lead.
  static constexpr double significance = 5;
  static constexpr double loss_window = 32;

  friend class Archive;
  void fields(Archive& archive) {
    archive(holds_, direction_, error_);
    archive.working([&] { archive(loss_, hub_loss_, lead_, squares_, count_); });
    archive.require(!holds_ ||
                    std::abs(squared_norm(direction_.size(), direction_.data()) - 1) < 0.01);
  }

  bool holds_ = false;
  Vector<Scalar> direction_;
  double error_ = 0;
  RunningMean loss_;
  std::optional<double> hub_loss_;
  /// Since the sum was last negative: the sum of the excesses, of their squares, and their number.
  double lead_ = 0;
  double squares_ = 0;
  double count_ = 0;
};

}  // namespace bandit_pca::detail
