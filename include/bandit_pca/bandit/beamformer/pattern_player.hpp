#pragma once

#include <array>
#include <bandit_pca/bandit/beamformer/block.hpp>
#include <bandit_pca/beam/walsh.hpp>
#include <bandit_pca/core/loops.hpp>
#include <cstring>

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
  PatternPlayer(const Hardware& hardware, Index dimension) : shown_(hardware, dimension) {
    flips_.reserve(dimension);
  }

  /// That of `predict` must stay as it is while `ask` draws others, so those are drawn `aside`.
  void work(bool aside) {
    if (aside != aside_) (aside ? spare_ : shown_) = aside ? shown_ : spare_;
    aside_ = aside;
  }

  [[nodiscard]] Pattern<Scalar>& pattern() { return aside_ ? spare_ : shown_; }
  [[nodiscard]] const Pattern<Scalar>& shown() const { return shown_; }

  /// Starts a block, at row 0, in which each toggle has its `first` setting.
  void start() {
    flips_.clear();
    row_ = 0;
  }

  void add_toggle(std::int32_t element, const Hardware& hardware, Hardware::Setting first,
                  Hardware::Setting second) {
    pattern().set(element, hardware, first);
    flips_.push_back(
        {differ(hardware.applied<Scalar>(first), bits_of(hardware.applied<Scalar>(second))),
         element, hardware.index(first) ^ hardware.index(second)});
  }

  void move(const Block& block, std::uint32_t row) {
    const std::uint32_t change = row ^ std::exchange(row_, row);
    Scalar* values = pattern().values.data();
    int* indices = pattern().indices.data();
    const auto flip_value = [=](const Flip& flip) {
      const Bits bits = differ(values[flip.element], flip.value);
      std::memcpy(parts(values + flip.element), bits.data(), sizeof bits);
    };
    if (pattern().indices.size() == 0) return for_each_change(block, change, flip_value);
    for_each_change(block, change, [=](const Flip& flip) {
      flip_value(flip);
      indices[flip.element] ^= flip.index;
    });
  }

  void fields(Archive& archive) {
    archive(shown_);
    archive.working([&] {
      archive(flips_, row_, aside_);
      if (archive.loading()) spare_ = aside_ ? shown_ : Pattern<Scalar>();
      if (aside_) archive(spare_);
    });
    for (const Flip& flip : flips_)
      archive.require(flip.element >= 0 && flip.element < shown_.values.size());
  }

 private:
  using Bits = std::array<std::conditional_t<sizeof(Scalar) == 8, std::uint32_t, std::uint64_t>, 2>;

  /// The bits in which a toggle's two settings differ. Flipping them is exact, and a row costs less
  /// if it only reads these than if it swaps each setting with the other.
  struct Flip {
    Bits value{};
    std::int32_t element = 0;
    int index = 0;

    void fields(Archive& archive) { archive(value, element, index); }
  };

  /// Bit j of entry r is set where the Hadamard matrix has −1 in row r and column 63 − j.
  static constexpr std::array<std::uint64_t, 64> minus_masks = [] {
    std::array<std::uint64_t, 64> masks{};
    for (unsigned r = 0; r < 64; ++r) {
      for (unsigned j = 0; j < 64; ++j) masks[r] |= std::uint64_t{is_minus(r, 63 - j)} << j;
    }
    return masks;
  }();

  static Bits bits_of(const Scalar& value) {
    Bits bits;
    std::memcpy(bits.data(), &value, sizeof bits);
    return bits;
  }

  static Bits differ(const Scalar& value, const Bits& other) {
    const Bits bits = bits_of(value);
    return {bits[0] ^ other[0], bits[1] ^ other[1]};
  }

  template <std::invocable<const Flip&> Visit>
  void for_each_change(const Block& block, std::uint32_t change, Visit visit) const {
    const Index toggles = std::ssize(flips_);
    const std::uint64_t low = minus_masks[change % 64];
    const auto last = static_cast<std::uint32_t>(block.column(0) / 64);
    const Flip* flips = flips_.data();
    for (Index first = 0; first < toggles; first += 64) {
      std::uint64_t mask = is_minus(change / 64, last - first / 64) ? ~low : low;
      if (toggles - first < 64) mask &= (std::uint64_t{1} << (toggles - first)) - 1;
      for (; mask != 0; mask &= mask - 1) visit(Flip(flips[first + std::countr_zero(mask)]));
    }
  }

  Pattern<Scalar> shown_;
  Pattern<Scalar> spare_;
  std::vector<Flip> flips_;
  std::uint32_t row_ = 0;
  bool aside_ = false;
};

}  // namespace bandit_pca::detail
