#pragma once

#include <algorithm>
#include <bandit_pca/bandit/pca/hub_probe.hpp>
#include <bandit_pca/core/loops.hpp>
#include <bandit_pca/detector/changes.hpp>
#include <utility>

namespace bandit_pca::detail {

/// A predicted loss mᵢ for each direction, above a common zero. They serve as the diagonal of the
/// estimate, and taking them from a reading leaves only the off-diagonal entry and the noise.
class Diagonal {
 public:
  explicit Diagonal(Index dimension)
      : losses_(filled(dimension, 0.0)), counts_(filled(dimension, least_count)) {}

  [[nodiscard]] const Vector<double>& losses() const { return losses_; }
  [[nodiscard]] double zero() const { return zero_; }

  /// Weak direction i's loss at the most, if a reading of it has this deviation. The second term is
  /// Bernstein's, for noise that comes as rare clicks, each of size deviation²/gap.
  [[nodiscard]] double upper_bound(Index i, double deviation, double gap) const {
    const double error = deviation / std::sqrt(counts_[i]);
    return losses_[i] + confidence * error * (1 + error / (std::max)(gap, 1e-9 * error + 1e-300));
  }

  /// Starts again from these predictions.
  void start(const Vector<double>& losses) {
    std::copy_n(losses.data(), losses.size(), losses_.data());
  }

  /// Predicts `own` for the hub, and `others` for the rest.
  void start(Index hub, double own, double others) {
    std::fill_n(losses_.data(), losses_.size(), others - own);
    losses_[hub] = 0;
    zero_ = own;
    hub_at_scout_ = own;
    scout_reading_ = others;
    // A zero that wandered still does, and the few scouts of a settled hub would be slow to tell.
    if (!zero_wanders_) scouts_ = changes_ = changes_less_hub_ = 0;
    std::fill_n(counts_.data(), counts_.size(), least_count);
  }

  [[nodiscard]] double loss(Index i) const { return zero_ + losses_[i]; }
  [[nodiscard]] double range() const { return most(losses_) - least(losses_); }

  [[nodiscard]] double predict(const HubProbe& probe) const {
    const double first = losses_[probe.pair.i];
    return zero_ + first + probe.tilt * (losses_[probe.pair.j] - first);
  }

  /// Sets the noise of the hub, and how many readings a weak direction's prediction may rest on. A
  /// informative reading comes every `spacing` rounds.
  void tune(double hub_deviation, double count, double spacing = 1) {
    bounds_.least = least_hub_gain / spacing;
    inverse_deviation_ = hub_deviation > least_change ? 1 / hub_deviation : 0;
    most_count_ = (std::max)(usual_count, count);
  }

  void learn_from_hub(const HubProbe& probe, double residual) {
    track_hub(probe.pair.i, zero_wanders_ ? residual : (1 - probe.tilt) * residual);
    average(probe.pair.j, probe.tilt, residual);
  }

  void learn_from_scout(const HubProbe& probe, double residual, Index hub) {
    judge_zero(predict(probe) + residual, loss(hub));
    if (zero_wanders_) {
      // The zero has then taken up the hub's own progress too, which only scouts can tell from it.
      residual /= 2;
      zero_ += residual;
      losses_[hub] -= residual;
    }
    average(probe.pair.i, 1 - probe.tilt, residual);
    average(probe.pair.j, probe.tilt, residual);
  }

  /// Follows a rotation of the pair's columns.
  void rotate(const Pair& pair, double sin_squared) {
    const double moved = sin_squared * (losses_[pair.j] - losses_[pair.i]);
    losses_[pair.i] += moved;
    losses_[pair.j] -= moved;
  }

 private:
  /// The readings that a weak direction's prediction rests on, at first and at low noise. More are
  /// steadier, and slower to follow a direction that is improving.
  static constexpr double least_count = 0.25;
  static constexpr double usual_count = 2.5;
  /// The hub's least gain for each informative reading, and how fast the gain moves.
  static constexpr double least_hub_gain = 0.015;
  static constexpr double hub_gain_rate = 0.04;
  /// The gain falls slowly unless the residuals keep it up.
  static constexpr double gain_kept = 0.999;
  /// In deviations.
  static constexpr double confidence = 2;
  /// The zero wanders if that explains the last `zero_window` scouts this many times better.
  static constexpr double zero_margin = 1.5;
  static constexpr double zero_window = 16;

  /// Least squares, for a direction that made up `share` of the probe.
  void average(Index i, double share, double residual) {
    counts_[i] = (std::min)(counts_[i] + share * share, most_count_);
    losses_[i] += share / counts_[i] * residual;
  }

  /// Residuals that keep their sign mean that the prediction lags, and ones that alternate mean
  /// that it chases noise. So it follows a fading signal or a wandering zero, and is steady
  /// otherwise.
  void track_hub(Index hub, double residual) {
    (zero_wanders_ ? zero_ : losses_[hub]) += hub_gain_ * residual;
    const double standard = inverse_deviation_ * residual;
    const double agreement = hub_gain_rate * last_residual_ * standard;
    // Clamps to constants would compile to branches, which are toss-ups.
    const double change = (std::min)((std::max)(agreement, -bounds_.change), bounds_.change);
    hub_gain_ =
        (std::min)((std::max)(hub_gain_ * (gain_kept + change), bounds_.least), bounds_.most);
    last_residual_ = (std::min)((std::max)(standard, -bounds_.residual), bounds_.residual);
  }

  /// Asks whether the scouts' readings move with the hub's, or stay where they were.
  void judge_zero(double reading, double hub_loss) {
    const double change = reading - scout_reading_;
    const double less_hub = change - (hub_loss - hub_at_scout_);
    scout_reading_ += change / zero_window;
    hub_at_scout_ += (hub_loss - hub_at_scout_) / zero_window;
    changes_ += change * change - changes_ / zero_window;
    changes_less_hub_ += less_hub * less_hub - changes_less_hub_ / zero_window;
    zero_wanders_ = ++scouts_ >= zero_window / 2 && zero_margin * changes_less_hub_ < changes_;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(losses_, zero_);
    archive.working([&] {
      archive(bounds_.least, counts_, most_count_, inverse_deviation_, hub_gain_, last_residual_,
              scout_reading_, hub_at_scout_, scouts_, changes_, changes_less_hub_, zero_wanders_);
    });
    archive.require(least(counts_) > 0 && most_count_ > 0 && bounds_.least > 0 && hub_gain_ > 0 &&
                    hub_gain_ <= 1);
  }

  /// On the hub's gain, on its relative change in a round, and on a residual in deviations, which
  /// keeps its product with another finite.
  struct {
    double least = least_hub_gain;
    double most = 1;
    double change = 0.5;
    double residual = 1e20;
  } bounds_;

  Vector<double> losses_;
  double zero_ = 0;
  Vector<double> counts_;
  double most_count_ = usual_count;
  double inverse_deviation_ = 0;
  double hub_gain_ = 0.5;
  double last_residual_ = 0;
  /// The recent means of the scouts' readings and of the hub's loss at those times, and the sums of
  /// the readings' squared changes from that mean, without and with the hub's taken off.
  double scout_reading_ = 0;
  double hub_at_scout_ = 0;
  double scouts_ = 0;
  double changes_ = 0;
  double changes_less_hub_ = 0;
  bool zero_wanders_ = false;
};

}  // namespace bandit_pca::detail
