#pragma once

#include <algorithm>
#include <array>
#include <bandit_pca/bandit/eigensolver/pair_probe.hpp>
#include <bandit_pca/bandit/eigensolver/whole/tally.hpp>
#include <bandit_pca/core/random.hpp>
#include <cmath>
#include <span>
#include <vector>

namespace bandit_pca::detail {

/// An entry of the matrix that an `Epoch` reads, for columns i ≤ j.
template <int Parts>
struct EpochEntry {
  Index i = 0;
  Index j = 0;
  /// The share of the power on column j.
  double tilt = 0;
  double visits = 0;
  /// The variance of a reading, and what floating point leaves of it however often it is read.
  double noise = 0;
  double least_variance = 0;
  std::array<Tally, Parts> parts{};

  [[nodiscard]] bool alone() const { return i == j; }
  /// The variance that one reading leaves in the entry.
  [[nodiscard]] double cost() const { return noise / (alone() ? 1 : 4 * tilt * (1 - tilt)); }
  [[nodiscard]] std::span<const Tally> tallies() const {
    return {parts.data(), alone() ? 1 : parts.size()};
  }

  void fields(Archive& archive) {
    archive(i, j, tilt, visits, noise, least_variance, parts);
    archive.require(i >= 0 && i <= j && (alone() ? tilt == 0 : tilt > 0 && tilt < 1));
    archive.require(visits >= 1 && noise > 0 && least_variance >= 0);
  }
};

/// A list of entries to read in a fixed basis, and what their readings have told.
///
/// A *visit* plays each part of an entry with both signs in turn, or a column alone once. Visits
/// come in a random order, or readings that are a frame late would fit another matrix. The list is
/// played again for as long as probes are asked for.
template <int Parts>
class Epoch {
 public:
  using Entry = EpochEntry<Parts>;

  /// How the entries are played.
  struct Style {
    /// Otherwise a visit plays one sign.
    bool twins = true;
    /// Whether tilts vary at random, so that a detector which rounds shows small entries.
    bool dither = false;
    /// For the same reason, a column alone leans to the first or the last by up to this tilt.
    double lean = 0;

    void fields(Archive& archive) {
      archive(twins, dither, lean);
      archive.require(lean >= 0 && lean < 1);
    }
  };

  void resize(Index dimension) {
    dimension_ = dimension;
    entries_.resize(static_cast<std::size_t>(dimension) * (dimension + 1) / 2);
    queue_.resize(entries_.size());
  }

  void clear() { size_ = 0; }

  /// Adds an entry, with no readings.
  Entry& push(Index i, Index j, double tilt) {
    Entry& entry = entries_[size_++];
    entry.i = i;
    entry.j = j;
    entry.tilt = tilt;
    return entry;
  }

  std::span<Entry> entries() { return {entries_.data(), size_}; }
  [[nodiscard]] std::span<const Entry> entries() const { return {entries_.data(), size_}; }

  /// Starts on the entries that have a visit.
  void start(const Style& style) {
    style_ = style;
    answers_ = length_ = 0;
    for (const Entry& entry : std::span(entries_.data(), std::exchange(size_, 0))) {
      if (!(entry.visits >= 1)) continue;
      entries_[size_++] = {entry.i, entry.j, entry.tilt, entry.visits, entry.noise};
      length_ += entry.visits * steps(entry);
    }
    queued_ = at_ = 0;
    step_ = 0;
  }

  /// Makes the epoch longer, by the visits that `more` gives each entry. Returns whether any did.
  template <std::invocable<const Entry&> Visits>
  bool extend(Visits more) {
    queued_ = at_ = 0;
    step_ = 0;
    length_ = answers_;
    for (std::size_t index = 0; index < size_; ++index) {
      const double visits = more(entries_[index]);
      if (visits >= 1) queue_[queued_++] = {index, visits};
      length_ += visits * steps(entries_[index]);
    }
    return queued_ > 0;
  }

  [[nodiscard]] const Style& style() const { return style_; }
  [[nodiscard]] double answers() const { return answers_; }
  [[nodiscard]] bool complete() const { return answers_ >= length_; }

  EIGEN_ALWAYS_INLINE PairProbe next(Random& random) {
    if (step_ == 0) begin_visit(random);
    const Entry& entry = entries_[queue_[at_].index];
    const bool second = style_.twins && step_ % 2 != 0;
    sign_ = second ? -sign_ : 1 - 2 * static_cast<int>(random.bits() >> 63U);
    const int part = style_.twins ? step_ / 2 : step_;
    PairProbe probe{{entry.i, entry.j, {part + 1 - sign_}}, cos_, sin_};
    probe.entry = static_cast<std::int32_t>(queue_[at_].index);
    if (entry.alone() && style_.lean > 0) lean(probe, random);
    if (++step_ == steps(entry)) end_visit();
    return probe;
  }

  [[nodiscard]] bool holds(const PairProbe& probe) const {
    return probe.entry >= 0 && static_cast<std::size_t>(probe.entry) < size_;
  }

  /// Counts an answer to a probe that it `holds`, and gives the tally for it.
  Tally& answer(const PairProbe& probe) {
    ++answers_;
    return entries_[probe.entry].parts[probe.part<Parts>()];
  }

 private:
  /// Over the smaller share of the power. Wider suits a coarser detector, and tells less.
  static constexpr double dither_width = 0.8;

  /// An entry with visits left.
  struct Waiting {
    std::size_t index = 0;
    double visits = 0;
  };

  [[nodiscard]] int steps(const Entry& entry) const {
    return entry.alone() ? 1 : (style_.twins ? 2 * Parts : Parts);
  }

  void begin_visit(Random& random) {
    if (queued_ == 0) {
      for (; queued_ < size_; ++queued_) queue_[queued_] = {queued_, entries_[queued_].visits};
    }
    at_ = random.index(static_cast<Index>(queued_));
    double tilt = entries_[queue_[at_].index].tilt;
    if (style_.dither) tilt += dither_width * (std::min)(tilt, 1 - tilt) * (random.uniform() - 0.5);
    cos_ = std::sqrt(1 - tilt);
    sin_ = std::sqrt(tilt);
  }

  void end_visit() {
    step_ = 0;
    if (--queue_[at_].visits < 1) queue_[at_] = queue_[--queued_];
  }

  void lean(PairProbe& probe, Random& random) const {
    const double tilt = style_.lean * (1 - random.uniform()) + 1e-15;
    const bool high = 2 * probe.pair.i < dimension_;
    (high ? probe.pair.j : probe.pair.i) = high ? dimension_ - 1 : 0;
    probe.cos = std::sqrt(high ? 1 - tilt : tilt);
    probe.sin = std::sqrt(high ? tilt : 1 - tilt);
  }

  friend class Archive;
  void fields(Archive& archive) {
    archive(size_, style_, answers_, length_);
    archive.require(size_ >= 1 && size_ <= entries_.size());
    for (Entry& entry : entries()) {
      archive(entry);
      archive.require(entry.j < dimension_);
    }
    archive.working([&] {
      archive(queued_, at_, step_, sign_, cos_, sin_);
      archive.require(queued_ <= size_ && (sign_ == 1 || sign_ == -1));
      for (Waiting& waiting : std::span(queue_.data(), queued_)) {
        archive(waiting.index, waiting.visits);
        archive.require(waiting.index < size_);
      }
      archive.require(step_ == 0 ||
                      (step_ > 0 && at_ < queued_ && step_ < steps(entries_[queue_[at_].index]) &&
                       cos_ > 0 && cos_ <= 1 && sin_ > 0 && sin_ <= 1));
    });
  }

  Index dimension_ = 0;
  /// The first `size_` are in use.
  std::vector<Entry> entries_;
  std::size_t size_ = 0;
  Style style_;
  /// Readings: those told, and those after which it is complete.
  double answers_ = 0;
  double length_ = 0;
  /// The first `queued_` have visits left.
  std::vector<Waiting> queue_;
  std::size_t queued_ = 0;
  std::size_t at_ = 0;
  /// Of this visit.
  int step_ = 0;
  int sign_ = 1;
  double cos_ = 1;
  double sin_ = 0;
};

}  // namespace bandit_pca::detail
