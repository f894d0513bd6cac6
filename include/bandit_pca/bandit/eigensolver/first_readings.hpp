#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/readings/median.hpp>
#include <cmath>
#include <cstdint>

namespace bandit_pca::detail {

/// The level and scale of the losses, as a few readings tell them. They give the units of *gain*,
/// in which the leading column starts at 0, higher is better, and those readings had variance 1.
struct Calibration {
  [[nodiscard]] double gain(double loss) const {
    return std::clamp(origin - loss, -largest_gain * unit, largest_gain * unit) / unit;
  }
  [[nodiscard]] double loss(double gain) const { return origin - gain * unit; }

  /// Keeps every power of a gain that is used finite. Readings beyond it soon count as a shift.
  static constexpr double largest_gain = 1e20;

  double origin = 0;
  double unit = 1;
  /// The gain of the other columns.
  double level = 0;
  /// Of one probe played again and again. What it lacks of 1 is signal.
  double repeat_variance = largest_gain;
  double kurtosis = 3;

  void fields(Archive& archive) {
    archive(origin, unit, level, repeat_variance, kurtosis);
    archive.require(unit > 0 && repeat_variance >= 0);
  }
};

/// Holds the readings back until they give a level and a scale, at the start and after a shift.
class FirstReadings {
 public:
  struct Reading {
    PairProbe probe;
    double loss = 0;

    void fields(Archive& archive) { archive(probe, loss); }
  };

  /// Readings that are held. The median of so many survives a glitch or two.
  static constexpr std::size_t size = 9;

  /// Whether the next probe should be the leading column alone, as the first few are.
  bool next_repeats() { return repeats_left_ > 0 && repeats_left_-- > 0; }

  void add(const PairProbe& probe, double loss) { held_[count_++ % size] = {probe, loss}; }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] bool past_repeats() const { return count_ > repeats; }
  [[nodiscard]] bool full() const { return count_ >= std::int64_t{size}; }
  [[nodiscard]] const std::array<Reading, size>& held() const { return held_; }

  /// Once `full`: whether the leading column read exactly the same each time.
  [[nodiscard]] bool repeatable() const {
    const auto same = [&](const Reading& reading) { return reading.loss == held_[0].loss; };
    return std::all_of(held_.begin(), held_.begin() + repeats, same);
  }

  /// Of the held readings, or 0.
  [[nodiscard]] double typical() const {
    return median(losses(), full() ? size : static_cast<std::size_t>(count_));
  }

  /// Once `full`. `step` is the least change that the readings have shown.
  [[nodiscard]] Calibration calibrate(double step) const {
    std::array<std::array<double, size>, 2> kinds{};
    std::array<std::size_t, 2> counts{};
    for (const auto& [probe, loss] : held_) {
      const int kind = probe.alone() ? 0 : 1;
      kinds[kind][counts[kind]++] = loss;
    }
    const double lead = counts[0] > 0 ? median(kinds[0], counts[0]) : typical();
    const double paired = counts[1] > 0 ? median(kinds[1], counts[1]) : lead;
    std::array<double, size> residuals = losses();
    for (std::size_t n = 0; n < size; ++n) residuals[n] -= held_[n].probe.alone() ? lead : paired;
    // Each median is one of the readings, and leaves a residual of 0.
    const double deviation = 1.5 * spread(residuals, 0);
    const auto readings = static_cast<double>(count_);
    const double least = step / std::sqrt(readings);
    Calibration found{.origin = lead,
                      .unit = (std::max)({deviation, least, 1e-280}),
                      .kurtosis = deviation > 0 ? 3 : readings};
    found.level = 2 * found.gain(paired);
    if (counts[0] > 2 && count_ == std::int64_t{size}) {
      double squares = 0;
      for (std::size_t n = 0; n < counts[0]; ++n) squares += std::pow(found.gain(kinds[0][n]), 2);
      found.repeat_variance =
          (std::max)(std::pow(least / found.unit, 2), squares / static_cast<double>(counts[0] - 1));
    }
    return found;
  }

 private:
  static constexpr int repeats = 4;

  [[nodiscard]] std::array<double, size> losses() const {
    std::array<double, size> values{};
    for (std::size_t n = 0; n < size; ++n) values[n] = held_[n].loss;
    return values;
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(held_, count_, repeats_left_);
    archive.require(is_count(count_) && repeats_left_ <= repeats);
  }

  std::array<Reading, size> held_{};
  std::int64_t count_ = 0;
  int repeats_left_ = repeats;
};

}  // namespace bandit_pca::detail
