#pragma once

#include <bandit_pca/core/pending.hpp>
#include <bandit_pca/readings/tickets.hpp>
#include <cstdint>
#include <vector>

namespace bandit_pca::detail {

/// A `std::vector`, an array, a span or an Eigen vector.
template <class List, class Item>
concept ListOf = requires(const List& list) {
  { std::ssize(list) } -> std::integral;
  { list[0] } -> std::convertible_to<Item>;
};

/// Gives the learner `L` every way to play a probe and to end it. A `Record` is what it must
/// remember of one. `L` befriends this class, saves the protected fields, and has:
///
///     void draw(Record&);             // the probe of `predict`
///     const Action& action() const;   // which this then shows
///     Probe draw_aside(Record&);      // one for `ask`, without its ticket
///     void learn(const Record&, double loss);
///     void drop(const Record&);       // if it must know of a discard
template <class L, std::semiregular Record, class Probe>
class ProbesInFlight {
 public:
  /// What to try this round.
  const decltype(Probe::direction)& predict() {
    if (pending_.start()) self().draw(probe_);
    return self().action();
  }

  /// Ends the round with the loss that was read. Lower is better.
  void update(double loss) {
    pending_.answer(loss);
    ++rounds_;
    self().learn(probe_, loss);
  }

  /// Drops the pending probe, whose measurement failed.
  void discard() {
    pending_.discard();
    self().drop(probe_);
  }

  /// One more probe. Up to `max_in_flight` may await their answers, in any order.
  [[nodiscard]] Probe ask() {
    tickets_.require_room();
    Record record;
    Probe probe = self().draw_aside(record);
    probe.ticket = tickets_.issue(record);
    return probe;
  }

  /// A whole sequence of them, for hardware that uploads one.
  [[nodiscard]] std::vector<Probe> ask(Index count) {
    tickets_.require_room(require_count("count", count, 0, max_in_flight));
    std::vector<Probe> probes;
    probes.reserve(count);
    while (std::ssize(probes) < count) probes.push_back(ask());
    return probes;
  }

  void tell(Ticket ticket, double loss) {
    const Record record = tickets_.answer(ticket, loss);
    ++rounds_;
    self().learn(record, loss);
  }

  /// Tells each in turn, or none if any would be refused.
  template <ListOf<Ticket> TicketList = std::vector<Ticket>,
            ListOf<double> LossList = std::vector<double>>
  void tell(const TicketList& tickets, const LossList& losses) {
    const auto count = static_cast<Index>(std::ssize(tickets));
    require_count("the number of losses", static_cast<Index>(std::ssize(losses)), count, count);
    std::vector<Ticket> batch(count);
    for (Index k = 0; k < count; ++k) {
      batch[k] = static_cast<Ticket>(tickets[k]);
      require_loss(losses[k]);
    }
    tickets_.require_open(batch);
    for (Index k = 0; k < count; ++k) tell(batch[k], losses[k]);
  }

  void discard(Ticket ticket) { self().drop(tickets_.discard(ticket)); }

  /// The tickets that await an answer, the oldest first.
  [[nodiscard]] std::vector<Ticket> open_tickets() const { return tickets_.open(); }
  [[nodiscard]] std::size_t in_flight() const { return tickets_.size(); }
  /// The losses that it has been told.
  [[nodiscard]] std::int64_t rounds() const { return rounds_; }

 protected:
  void drop(const Record& /*record*/) {}

  Tickets<Record> tickets_;
  /// The probe of `predict`, and whether it awaits its loss.
  Record probe_;
  Pending pending_;
  std::int64_t rounds_ = 0;

 private:
  L& self() { return static_cast<L&>(*this); }
};

}  // namespace bandit_pca::detail
