#pragma once

#include <array>
#include <bandit_pca/beam/block.hpp>
#include <bandit_pca/beam/walsh.hpp>
#include <bandit_pca/core/loops.hpp>

namespace bandit_pca::detail {

/// A setting for each element and, where there is a table, its index there.
template <ComplexScalar Scalar>
struct Pattern {
  Pattern() = default;
  Pattern(const Hardware& hardware, Index dimension)
      : values(filled(dimension, hardware.applied<Scalar>(hardware.best_for(1)))),
        indices(
            filled(hardware.any_phase() ? 0 : dimension, hardware.index(hardware.best_for(1)))) {}

  void set(Index k, const Hardware& hardware, Hardware::Setting setting) {
    values[k] = hardware.applied<Scalar>(setting);
    if (!hardware.any_phase()) indices[k] = hardware.index(setting);
  }

  void fields(Archive& archive) { archive(values, indices); }

  Vector<Scalar> values;
  Vector<int> indices;
};

/// Steps a pattern through the rows of a block. From any row to any other exactly half the columns
/// change sign, and only their elements are written.
template <ComplexScalar Scalar>
class PatternPlayer {
 public:
  PatternPlayer(const Hardware& hardware, Index dimension)
      : shown_(hardware, dimension), others_(shown_) {}

  /// The pattern to work on. That of `predict` must stay as it is while `ask` draws others, so
  /// `ask` works on a copy.
  Pattern<Scalar>& take(bool aside) {
    if (aside != aside_) (aside ? spare_ : shown_) = aside ? shown_ : spare_;
    aside_ = aside;
    return aside ? spare_ : shown_;
  }

  [[nodiscard]] const Pattern<Scalar>& shown() const { return shown_; }

  /// Starts a block, at row 0. The pattern has each toggle's first setting, and this its second.
  Pattern<Scalar>& seconds() {
    row_ = 0;
    return others_;
  }

  void move(Pattern<Scalar>& pattern, const Block& block, std::uint32_t row) {
    const std::uint32_t change = row ^ std::exchange(row_, row);
    exchange(block, change, pattern.values.data(), others_.values.data());
    if (pattern.indices.size() > 0)
      exchange(block, change, pattern.indices.data(), others_.indices.data());
  }

  void fields(Archive& archive) {
    archive(shown_);
    archive.working([&] {
      archive(others_, row_, aside_);
      if (archive.loading()) spare_ = aside_ ? shown_ : Pattern<Scalar>();
      if (aside_) archive(spare_);
    });
  }

 private:
  /// Bit j of entry r is set where the Hadamard matrix has −1 in row r and column 63 − j.
  static constexpr std::array<std::uint64_t, 64> minus_masks = [] {
    std::array<std::uint64_t, 64> masks{};
    for (unsigned r = 0; r < 64; ++r) {
      for (unsigned j = 0; j < 64; ++j) masks[r] |= std::uint64_t{is_minus(r, 63 - j)} << j;
    }
    return masks;
  }();

  template <std::copyable T>
  static void exchange(const Block& block, std::uint32_t change, T* played, T* others) {
    const Block::Column* columns = block.columns.data();
    const Index toggles = block.toggles();
    for (Index first = 0; first < toggles; first += 64) {
      std::uint64_t mask = minus_masks[change % 64];
      if (is_minus(change / 64, static_cast<std::uint32_t>(block.column(first) / 64))) mask = ~mask;
      if (toggles - first < 64) mask &= (std::uint64_t{1} << (toggles - first)) - 1;
      for (; mask != 0; mask &= mask - 1) {
        const Index j = first + std::countr_zero(mask);
        std::swap(played[columns[j].element], others[j]);
      }
    }
  }

  Pattern<Scalar> shown_;
  Pattern<Scalar> spare_;
  /// For each toggle, the setting that it is not playing.
  Pattern<Scalar> others_;
  std::uint32_t row_ = 0;
  bool aside_ = false;
};

}  // namespace bandit_pca::detail
