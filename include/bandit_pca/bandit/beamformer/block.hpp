#pragma once

#include <bandit_pca/beam/hardware.hpp>
#include <optional>

namespace bandit_pca::detail {

/// The most readings in a block. It is enough to toggle most of the elements at once.
inline Index most_block_size(Index dimension) {
  const auto elements = static_cast<std::uint32_t>(dimension);
  return (std::max)(std::bit_floor(elements + elements / 2),
                    (std::min)(256U, 4 * std::bit_ceil(elements)));
}

/// A run of readings that are decoded together.
///
/// Toggle j follows Hadamard column `size()` − 1 − j. So while they fill only half the columns, no
/// product of two toggles lands on a third.
struct Block {
  struct Column {
    std::int32_t element = 0;
    /// Half the difference between the element's two settings.
    std::complex<float> half_step;

    void fields(Archive& archive) { archive(element, half_step); }
  };

  [[nodiscard]] Index size() const { return std::ssize(losses); }
  [[nodiscard]] Index toggles() const { return std::ssize(columns); }
  [[nodiscard]] Index column(Index toggle) const { return size() - 1 - toggle; }

  [[nodiscard]] std::optional<double> loss(Index place) const {
    return answered[place] != 0 ? std::optional(losses[place]) : std::nullopt;
  }

  /// The Hadamard row of the reading in this place. The order is random, so that what the source
  /// and the detector do in time falls on all columns alike.
  [[nodiscard]] std::uint32_t row(Index place) const {
    const auto mask = static_cast<std::uint32_t>(size() - 1);
    const int half = (std::countr_one(mask) + 1) / 2;
    auto row = static_cast<std::uint32_t>(place);
    for (int shift = 0; shift < 48; shift += 16) {
      const auto key = static_cast<std::uint32_t>(seed >> shift);
      row = (row * (key | 1U) + (key >> 8U)) & mask;
      row ^= row >> half;
    }
    return row;
  }

  void resize(Index size) {
    losses.assign(size, 0);
    answered.assign(size, 0);
  }

  [[nodiscard]] bool valid(Index dimension) const {
    const auto inside = [=](const Column& at) { return at.element >= 0 && at.element < dimension; };
    const bool shaped = warm_up ? size() <= most_warm_up && toggles() == 0
                                : size() >= 4 && std::has_single_bit(losses.size());
    return shaped && toggles() < size() && toggles() <= dimension &&
           answered.size() == losses.size() && issued >= 0 && issued <= size() && is_count(ended) &&
           is_count(first_probe) && is_count(heard_at) &&
           std::all_of(columns.begin(), columns.end(), inside);
  }

  void fields(Archive& archive) {
    archive(open, warm_up, seed, reference, reference_variance, precision, columns, losses,
            answered, first_probe, issued, ended, heard_at);
  }

  static constexpr Index most_warm_up = 35;

  /// Whether it is still to be decoded.
  bool open = false;
  /// A warm-up block plays the guess and random patterns, and toggles nothing.
  bool warm_up = false;
  std::uint64_t seed = 0;
  /// The field of the mean pattern, as it was believed to be.
  Complex reference;
  double reference_variance = 0;
  /// Expected of the measurement of each Re(`half_step`·g), in the reference's phase.
  double precision = 0;
  std::vector<Column> columns;
  /// In the order of play.
  std::vector<double> losses;
  std::vector<std::uint8_t> answered;
  /// The number of its first probe, among all of the learner's.
  std::int64_t first_probe = 0;
  Index issued = 0;
  /// Answered or discarded.
  Index ended = 0;
  /// How many probes the learner had issued when one of these last ended, or was first overtaken,
  /// or 0.
  std::int64_t heard_at = 0;
};

}  // namespace bandit_pca::detail
