#pragma once

#include <bandit_pca/bandit/beamformer/wave_fit.hpp>

namespace bandit_pca::detail {

/// The patterns that `GridStage` has laid out, the order in which they are to be played, and what
/// they read. A reading far beyond all others is played again before it counts.
class GridReadings {
 public:
  explicit GridReadings(Index dimension = 1) : patterns_(dimension, 0) {}

  [[nodiscard]] const WaveFit::Patterns& patterns() const { return patterns_; }
  [[nodiscard]] Index size() const { return std::ssize(entries_); }
  /// The readings that count.
  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] bool queued() const { return !queue_.empty(); }
  [[nodiscard]] bool awaited() const { return awaited_ > 0; }
  [[nodiscard]] double expected(Index number) const { return entries_[number].expected; }

  void add_pattern(const Aperture::Field& pattern, Index repeats = 1, double expected = 0) {
    if (size() == patterns_.cols()) patterns_.conservativeResize(Eigen::NoChange, size() + 32);
    patterns_.col(size()) = pattern;
    queue_.insert(queue_.begin(), repeats, size());
    entries_.push_back({.reading = {.number = size()}, .expected = expected});
  }

  /// Queues the last so many patterns once more.
  void replay(Index count) {
    for (Index back = 1; back <= (std::min)(count, size()); ++back) queue_.push_back(size() - back);
  }

  /// The number of the next pattern to play.
  Index issue() {
    ++awaited_;
    const Index number = queue_.back();
    queue_.pop_back();
    return number;
  }

  /// Ends a probe. Gives the power that counts for it, from that of the first reading, if any does.
  std::optional<double> end(Index number, std::optional<double> loss) {
    awaited_ = (std::max<Index>)(0, awaited_ - 1);
    if (!loss) return std::nullopt;
    if (count_ == 0) zero_ = *loss;
    Entry& entry = entries_[number];
    double power = zero_ - *loss;
    if (const auto first = std::exchange(entry.suspect, std::nullopt)) {
      if (std::abs(*first) < std::abs(power)) power = *first;
    } else if (count_ >= 3 && high_ > low_ && std::abs(power) > wild * (high_ - low_)) {
      entry.suspect = power;
      queue_.push_back(number);
      return std::nullopt;
    }
    low_ = (std::min)(low_, power);
    high_ = (std::max)(high_, power);
    WaveReading& reading = entry.reading;
    const double miss = power - reading.power;
    reading.power += miss / ++reading.count;
    if (reading.count > 1) {
      scatter_ += miss * (power - reading.power);
      ++replays_;
    }
    ++count_;
    return power;
  }

  [[nodiscard]] double loss_of(double power) const { return zero_ - power; }

  /// The variance among readings of one pattern, which is noise alone, if there are enough.
  [[nodiscard]] std::optional<double> noise() const {
    return replays_ >= least_replays ? std::optional(scatter_ / replays_) : std::nullopt;
  }
  void forget_noise() { scatter_ = replays_ = 0; }

  /// Lets `fit` work on the readings, less `offset` and over `scale`.
  template <std::invocable<std::span<WaveReading>> Fit>
  void lend(double offset, double scale, Fit fit) {
    std::vector<WaveReading> readings;
    for (const Entry& entry : entries_) {
      if (entry.reading.count == 0) continue;
      const double power = (entry.reading.power - offset) / scale;
      readings.emplace_back(entry.reading).power = std::clamp(power, -most_power, most_power);
    }
    fit(readings);
    for (const WaveReading& fitted : readings) {
      WaveReading& reading = entries_[fitted.number].reading;
      reading.blur = is_finite(fitted.blur) ? fitted.blur : 0;
      reading.doubt = is_finite(fitted.doubt) ? fitted.doubt : 1;
    }
  }

  void fields(Archive& archive) {
    Index used = size();
    archive.columns(patterns_, used);
    archive(entries_, queue_, awaited_, count_, zero_, low_, high_, scatter_, replays_);
    archive.require(used == size() && is_count(awaited_));
    for (Index k = 0; k < size(); ++k) archive.require(entries_[k].reading.number == k);
    for (const Index number : queue_) archive.require(number >= 0 && number < size());
  }

  static constexpr Index least_replays = 6;

 private:
  /// In ranges of the readings so far. Lower catches smaller glitches, and replays more true finds.
  static constexpr double wild = 5;
  static constexpr double most_power = 1e9;

  struct Entry {
    WaveReading reading;
    double expected = 0;
    /// A wild reading that awaits a second.
    std::optional<double> suspect = std::nullopt;

    void fields(Archive& archive) { archive(reading, expected, suspect); }
  };

  WaveFit::Patterns patterns_;
  std::vector<Entry> entries_;
  /// The next is at the back.
  std::vector<Index> queue_;
  Index awaited_ = 0;
  double count_ = 0;
  double zero_ = 0;
  double low_ = 0;
  double high_ = 0;
  double scatter_ = 0;
  double replays_ = 0;
};

}  // namespace bandit_pca::detail
