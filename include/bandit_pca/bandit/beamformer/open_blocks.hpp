#pragma once

#include <bandit_pca/bandit/beamformer/block.hpp>
#include <optional>
#include <span>

namespace bandit_pca::detail {

/// Where a probe's reading belongs.
struct Place {
  std::size_t slot = 0;
  /// Among all of the learner's probes.
  std::int64_t probe = 0;

  void fields(Archive& archive) {
    archive(slot, probe);
    archive.require(is_count(probe));
  }
};

/// The blocks that await readings. Closed ones keep their storage for the next.
class OpenBlocks {
 public:
  explicit OpenBlocks(Index dimension) : dimension_(dimension), blocks_(1) {
    const Index most = (std::max)(most_block_size(dimension), Block::most_warm_up);
    blocks_[0].columns.reserve((std::min)(most, dimension));
    blocks_[0].losses.reserve(most);
    blocks_[0].answered.reserve(most);
  }

  [[nodiscard]] std::span<Block> all() { return blocks_; }
  [[nodiscard]] std::span<const Block> all() const { return blocks_; }

  /// The block from which probes are being issued, and whether it has none left.
  [[nodiscard]] Block& current() { return blocks_[current_]; }
  [[nodiscard]] bool exhausted() const {
    const Block& block = blocks_[current_];
    return !block.open || block.issued == block.size();
  }

  /// Makes an empty block the current one.
  Block& begin(bool warm_up, std::uint64_t seed) {
    current_ = 0;
    while (current_ < blocks_.size() && current().open) ++current_;
    if (current_ == blocks_.size()) blocks_.emplace_back();
    Block& block = current();
    block.open = true;
    block.warm_up = warm_up;
    block.seed = seed;
    block.columns.clear();
    block.first_probe = issued_;
    block.issued = block.ended = block.heard_at = 0;
    return block;
  }

  Place issue() {
    ++current().issued;
    return {current_, issued_++};
  }

  /// Ends a probe, with its loss if it has one. Gives its block if that is now complete. A probe
  /// whose block was closed without it counts for nothing.
  Block* end(const Place& place, std::optional<double> loss) {
    if (place.slot >= blocks_.size()) return nullptr;
    Block& block = blocks_[place.slot];
    if (!block.open) return nullptr;
    const std::int64_t offset = place.probe - block.first_probe;
    if (offset < 0 || offset >= block.issued) return nullptr;
    block.losses[offset] = loss.value_or(0);
    block.answered[offset] = loss ? 1 : 0;
    block.heard_at = issued_;
    latest_ended_ = (std::max)(latest_ended_, place.probe);
    // Nothing can be decoded without the warm-up, so it does not wait for its last stragglers.
    const bool overtaken = block.warm_up && latest_ended_ >= block.first_probe + block.size();
    return ++block.ended >= block.size() - (overtaken ? block.size() / 4 : 0) ? &block : nullptr;
  }

  /// Whether the rest of a block seems lost: since it was last heard from, or first overtaken,
  /// later probes have come back for several times as long as its own were late.
  bool overdue(Block& block) const {
    const std::int64_t end = block.first_probe + block.size();
    if (!block.open || latest_ended_ < end) return false;
    if (block.heard_at == 0) block.heard_at = issued_;
    const std::int64_t patience = 2 * block.ended >= block.size() ? 2 : 8;
    return (latest_ended_ - block.heard_at) / patience > block.heard_at - end;
  }

  /// Whether any open block satisfies `holds`.
  template <std::predicate<const Block&> Holds>
  [[nodiscard]] bool any(Holds holds) const {
    return std::any_of(blocks_.begin(), blocks_.end(),
                       [&](const Block& block) { return block.open && holds(block); });
  }

  /// The believed fields have grown by this factor.
  void rescale(double growth) {
    for (Block& block : blocks_) block.reference *= block.open ? growth : 1;
  }

  void close_all() {
    for (Block& block : blocks_) block.open = false;
  }

  /// How many probes were issued is learned state, so that no later block takes an old answer.
  void fields(Archive& archive) {
    archive(issued_);
    archive.working([&] { archive(blocks_, current_, latest_ended_); });
    archive.require(current_ < blocks_.size() && is_count(issued_) && is_count(latest_ended_));
    for (const Block& block : blocks_) archive.require(!block.open || block.valid(dimension_));
  }

 private:
  Index dimension_;
  std::vector<Block> blocks_;
  std::size_t current_ = 0;
  std::int64_t issued_ = 0;
  std::int64_t latest_ended_ = 0;
};

}  // namespace bandit_pca::detail
