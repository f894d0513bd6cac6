#pragma once

#include <bandit_pca/core/learner.hpp>
#include <cstddef>
#include <cstdint>

namespace bandit_pca {

/// Names one probe in flight. It is under 2⁵³, and no other learner takes it.
using Ticket = std::uint64_t;

/// The most probes that one learner keeps in flight.
inline constexpr std::size_t max_in_flight = 65'536;

/// What to play, and the ticket under which to answer.
template <PlainObject Action>
struct Probe {
  Action direction;
  Ticket ticket = 0;
};

/// A bandit learner that can have many probes in flight.
///
/// `ask()` gives one more probe. Each is ended once, in any order, by `tell(ticket, loss)` or
/// `discard(ticket)`. One that is never ended does no harm.
template <class L>
concept AskTellLearner = Learner<L> && std::same_as<typename L::Feedback, double> &&
    requires(L& learner, const L& view, Ticket ticket, double loss) {
  { learner.ask().direction } -> std::convertible_to<typename L::Action>;
  { learner.ask().ticket } -> std::convertible_to<Ticket>;
  learner.tell(ticket, loss);
  learner.discard(ticket);
  { view.in_flight() } -> std::same_as<std::size_t>;
};

}  // namespace bandit_pca
