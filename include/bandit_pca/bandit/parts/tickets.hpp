#pragma once

#include <bandit_pca/sampling/hub_sampler.hpp>
#include <cstdint>
#include <vector>

namespace bandit_pca {

/// Names one probe in flight.
using Ticket = std::uint64_t;

/// The most probes that one learner keeps in flight.
inline constexpr std::size_t max_in_flight = 65'536;

namespace detail {

/// The probes in flight, each found in O(1). A ticket is a slot, and above it a serial number,
/// which tells it from the tickets that had the slot before.
template <AnyScalar Scalar>
class Tickets {
 public:
  /// Serial numbers start at random, so that another learner's tickets are refused.
  explicit Tickets(Seed seed) : serial_(Random(seed, 3).bits()) {}

  [[nodiscard]] std::size_t size() const { return slots_.size() - free_.size(); }

  /// The most probes that were lately in flight, `rounds` rounds after the last call.
  double crowd(double rounds) {
    crowd_ = (std::max)(static_cast<double>(size()), crowd_ - rounds / 8);
    return crowd_;
  }

  void require_room() const {
    if (size() >= max_in_flight) {
      fail("at most ", max_in_flight, " probes may be in flight, but ", size(),
           " are; tell or discard some");
    }
  }

  Ticket issue(const HubProbe& probe) {
    if (free_.empty()) {
      free_.push_back(slots_.size());
      slots_.emplace_back();
    }
    const Ticket ticket = ++serial_ * max_in_flight + free_.back();
    slots_[free_.back()] = {ticket, true, probe};
    free_.pop_back();
    crowd(0);
    return ticket;
  }

  void require_known(Ticket ticket) const {
    const std::size_t slot = ticket % max_in_flight;
    if (slot >= slots_.size() || !slots_[slot].open || slots_[slot].ticket != ticket) {
      fail<std::logic_error>("ticket must be in flight, but ", ticket,
                             " is unknown or was answered");
    }
  }

  HubProbe redeem(Ticket ticket) {
    require_known(ticket);
    const std::size_t slot = ticket % max_in_flight;
    free_.push_back(slot);
    slots_[slot].open = false;
    return slots_[slot].probe;
  }

  void fields(Archive& archive, Index dimension) {
    archive(slots_, free_, serial_, crowd_);
    archive.require(slots_.size() <= max_in_flight && free_.size() <= slots_.size());
    for (const std::size_t slot : free_) archive.require(slot < slots_.size());
    for (const Slot& slot : slots_) archive.require(slot.probe.template valid<Scalar>(dimension));
  }

 private:
  struct Slot {
    Ticket ticket = 0;
    bool open = false;
    HubProbe probe;

    void fields(Archive& archive) { archive(ticket, open, probe); }
  };

  std::vector<Slot> slots_;
  std::vector<std::size_t> free_;
  std::uint64_t serial_;
  double crowd_ = 0;
};

}  // namespace detail
}  // namespace bandit_pca
