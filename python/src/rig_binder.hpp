#pragma once

#include <bandit_pca/bandit/start.hpp>
#include <bandit_pca/readings/ask_and_tell.hpp>
#include <bandit_pca/readings/health.hpp>
#include <bandit_pca/readings/loss_estimate.hpp>
#include <optional>
#include <tuple>
#include <vector>
#include "binder.hpp"

/// What the three learners for rigs have in common.
namespace bandit_pca::python {

/// Probes as columns: their directions, their tickets, and their indices, which may have no rows.
template <AskTellLearner L>
using Probes = std::tuple<Matrix<typename L::Scalar>, Vector<std::int64_t>, Matrix<int>>;

template <AskTellLearner L>
Vector<int> indices_of(const typename L::Probe& probe) {
  if constexpr (requires { probe.indices; }) {
    return probe.indices;
  } else {
    return {};
  }
}

/// If it is interrupted, no probe of its own stays in flight.
template <AskTellLearner L>
Probes<L> ask_many(L& learner, Index count) {
  // At the limit only the learner knows whether to refuse, or to let lost tickets expire.
  const bool has_room =
      count >= 0 && count <= static_cast<Index>(max_in_flight - learner.in_flight());
  std::vector<typename L::Probe> probes;
  if (!has_room) probes = learner.ask(count);
  try {
    Matrix<typename L::Scalar> directions(learner.dimension(), count);
    Vector<std::int64_t> tickets(count);
    Matrix<int> indices(0, count);
    Interrupts interrupts;
    for (Index k = 0; k < count; ++k) {
      interrupts.poll();
      if (has_room) probes.push_back(learner.ask());
      const Vector<int> own = indices_of<L>(probes[k]);
      if (k == 0) indices.resize(own.size(), count);
      std::copy_n(own.data(), own.size(), indices.data() + k * own.size());
      std::copy_n(probes[k].direction.data(), directions.rows(), &directions(0, k));
      tickets[k] = probes[k].ticket;
      probes[k].direction.resize(0);
    }
    return {std::move(directions), std::move(tickets), std::move(indices)};
  } catch (...) {
    for (const auto& probe : probes) learner.discard(probe.ticket);
    throw;
  }
}

/// Losses that let Ctrl-C in as they are read, which is between one probe's update and the next.
struct InterruptibleLosses {
  const Vector<double>& losses;
  mutable Interrupts interrupts = {};

  [[nodiscard]] Index size() const { return losses.size(); }
  double operator[](Index k) const {
    interrupts.poll();
    return losses[k];
  }
};

inline std::pair<double, double> as_pair(const LossEstimate& loss) {
  return {loss.mean, loss.standard_error};
}

inline auto as_tuple(const Health& health) {
  return std::tuple(health.responds, health.glitches, health.skipped, health.saturated,
                    health.recalibrations);
}

template <AskTellLearner L>
Binder<L> rig_binder(nb::module_& module, const char* name) {
  const auto ask = +[](L& l) {
    auto probe = l.ask();
    Vector<int> indices = indices_of<L>(probe);
    return std::tuple(std::move(probe.direction), probe.ticket,
                      indices.size() > 0 ? std::optional(std::move(indices)) : std::nullopt);
  };
  const auto tell = +[](L& l, std::int64_t ticket, double loss) { l.tell(ticket, loss); };
  const auto tell_many =
      +[](L& l, const Vector<std::int64_t>& tickets, const Vector<double>& losses) {
        l.tell(tickets, InterruptibleLosses{losses});
      };
  const auto discard = +[](L& l) { l.discard(); };
  const auto discard_ticket = +[](L& l, std::int64_t ticket) { l.discard(ticket); };
  const auto best_loss = +[](L& l) { return as_pair(l.best_loss()); };
  const auto health = +[](L& l) { return as_tuple(l.health()); };
  return Binder<L>(module, name, Cost::linear)
      .def("ask", ask, Cost::linear)
      .def("ask_many", &ask_many<L>)
      .def("tell", tell, Cost::linear)
      .def("tell_many", tell_many)
      .def("discard", discard, Cost::linear)
      .def("discard_ticket", discard_ticket, Cost::linear)
      .def("open_tickets", &L::open_tickets, Cost::constant)
      .def("in_flight", &L::in_flight, Cost::constant)
      .def("best_loss", best_loss, Cost::linear)
      .def("health", health, Cost::linear);
}

/// Where a learner starts: its dimension, a guess and its strength, and a basis.
template <AnyScalar S>
using Start =
    std::tuple<Index, std::optional<Matrix<S>>, std::optional<double>, std::optional<Matrix<S>>>;

/// Calls the constructor that fits `start`. The `rest` follow in each of them.
template <AskTellLearner L, std::copyable... Rest>
L started(const Start<typename L::Scalar>& start, const Rest&... rest) {
  const auto& [dimension, directions, strength, basis] = start;
  if (directions && basis) return L(guess(*directions, strength), in_basis(*basis), rest...);
  if (directions) return L(guess(*directions, strength), rest...);
  if (basis) return L(in_basis(*basis), rest...);
  return L(dimension, rest...);
}

}  // namespace bandit_pca::python
