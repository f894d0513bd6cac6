#pragma once

#include <algorithm>
#include <atomic>
#include <bandit_pca/core/random.hpp>
#include <bandit_pca/readings/ask_and_tell.hpp>
#include <ctime>
#include <vector>

namespace bandit_pca::detail {

/// Differs from call to call, and from process to process, whatever the seeds are.
inline std::uint64_t unrepeatable_bits() {
  static std::atomic<std::uint32_t> calls = 0;
  std::timespec now{};
  std::timespec_get(&now, TIME_UTC);
  return Random(Random(now.tv_sec, now.tv_nsec).bits(), ++calls).bits();
}

/// The probes in flight, each found in O(1). A `Record` is what the learner must remember of one.
///
/// A ticket is a slot, and above it a serial number, which tells it from the tickets that had the
/// slot before. When every slot is taken, the tickets that are evidently lost expire: those with
/// `max_in_flight` or more issued since.
template <std::semiregular Record>
class Tickets {
 public:
  [[nodiscard]] std::size_t size() const { return slots_.size() - free_.size(); }

  /// By how many probes the answers have lately been late, `rounds` rounds after the last call.
  /// Lost tickets are never answered, so they do not count.
  double delay(double rounds) { return delay_ = (std::max)(0.0, delay_ - rounds / 8); }

  /// Makes room for `count` more tickets, or refuses and changes nothing.
  void require_room(std::size_t count = 1) {
    if (size() + count <= max_in_flight) return;
    const auto lost = [&](const Slot& slot) {
      return slot.open && age(slot.ticket) >= max_in_flight;
    };
    const std::size_t awaited = size() - std::count_if(slots_.begin(), slots_.end(), lost);
    if (awaited + count > max_in_flight) {
      fail("at most ", max_in_flight, " probes may be in flight, but ", awaited, " are and ", count,
           " more were asked for; tell or discard some");
    }
    for (Slot& slot : slots_) {
      if (lost(slot)) close(slot);
    }
  }

  /// After `require_room`.
  Ticket issue(const Record& record) {
    // So another learner's tickets are refused, though it has the same seed or is a fresh copy.
    if (slots_.empty()) serial_ = unrepeatable_bits();
    if (free_.empty()) {
      free_.push_back(slots_.size());
      slots_.emplace_back();
    }
    const Ticket ticket = ++serial_ % serials * max_in_flight + free_.back();
    slots_[free_.back()] = {ticket, true, record};
    free_.pop_back();
    return ticket;
  }

  /// Ends the probe, if the ticket and its loss are valid.
  Record answer(Ticket ticket, double loss) {
    Slot& slot = find(ticket);
    require_loss(loss);
    const auto late = (std::min<std::uint64_t>)(age(ticket) + 1, size());
    delay_ = (std::max)(delay_, static_cast<double>(late));
    return close(slot);
  }

  Record discard(Ticket ticket) { return close(find(ticket)); }

  /// Refuses a batch unless its tickets are all in flight, and all different.
  void require_open(std::vector<Ticket> batch) {
    for (const Ticket ticket : batch) find(ticket);
    std::sort(batch.begin(), batch.end());
    if (const auto twice = std::adjacent_find(batch.begin(), batch.end()); twice != batch.end())
      fail<std::logic_error>("each ticket must be told once, but ", *twice, " is there twice");
  }

  /// The oldest first.
  [[nodiscard]] std::vector<Ticket> open() const {
    std::vector<Ticket> tickets;
    for (const Slot& slot : slots_) {
      if (slot.open) tickets.push_back(slot.ticket);
    }
    std::sort(tickets.begin(), tickets.end(), [&](Ticket a, Ticket b) { return age(a) > age(b); });
    return tickets;
  }

  /// Calls `visit` on the record of every probe in flight.
  template <std::invocable<Record&> Visit>
  void for_each(Visit visit) {
    for (Slot& slot : slots_) {
      if (slot.open) visit(slot.record);
    }
  }

 private:
  /// Keeps tickets under 2⁵³, so that a double or JSON holds them exactly.
  static constexpr std::uint64_t serials = (std::uint64_t{1} << 53U) / max_in_flight;

  struct Slot {
    Ticket ticket = 0;
    bool open = false;
    Record record;

    void fields(Archive& archive) { archive(ticket, open, record); }
  };

  /// How many tickets were issued after this one, modulo `serials`.
  [[nodiscard]] std::uint64_t age(Ticket ticket) const {
    return (serial_ - ticket / max_in_flight) % serials;
  }

  Slot& find(Ticket ticket) {
    const std::size_t slot = ticket % max_in_flight;
    if (slot >= slots_.size() || !slots_[slot].open || slots_[slot].ticket != ticket) {
      fail<std::logic_error>("ticket must be in flight, but ", ticket,
                             " is unknown, was answered, or has expired");
    }
    return slots_[slot];
  }

  const Record& close(Slot& slot) {
    free_.push_back(&slot - slots_.data());
    slot.open = false;
    return slot.record;
  }

  /// The learner must check the records, through `for_each`.
  friend class Archive;
  void fields(Archive& archive) {
    archive(slots_, free_, serial_, delay_);
    archive.require(slots_.size() <= max_in_flight && free_.size() <= slots_.size());
    for (const std::size_t slot : free_) archive.require(slot < slots_.size());
  }

  std::vector<Slot> slots_;
  std::vector<std::size_t> free_;
  std::uint64_t serial_ = 0;
  double delay_ = 0;
};

}  // namespace bandit_pca::detail
