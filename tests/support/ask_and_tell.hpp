#pragma once

#include <bandit_pca/readings/ask_and_tell.hpp>
#include <support/conformance.hpp>
#include <vector>

/// The suite that every `AskTellLearner` passes, beside that of conformance.hpp.
namespace support {

/// A ticket is answered once, and survives a refusal and a save.
template <bp::AskTellLearner L>
void check_tickets(L learner) {
  const auto names = [](const std::string& message, const char* argument) {
    return message.find(argument) != std::string::npos;
  };
  const auto first = learner.ask();
  const auto second = learner.ask();
  const typename L::Action pending = learner.predict();
  const std::string before = saved(learner);
  CHECK(names(refusal([&] { learner.tell(first.ticket, nan); }), "loss"));
  CHECK(names(refusal<std::logic_error>([&] { learner.tell(0, 1); }), "ticket"));
  CHECK((saved(learner) == before));

  learner = loaded<L>(before);
  learner.tell(first.ticket, 1);
  learner.discard(second.ticket);
  const auto third = learner.ask();
  for (const bp::Ticket spent : {first.ticket, second.ticket}) {
    CHECK(names(refusal<std::logic_error>([&] { learner.tell(spent, 1); }), "ticket"));
    CHECK(names(refusal<std::logic_error>([&] { learner.discard(spent); }), "ticket"));
  }
  CHECK(learner.in_flight() == 1);
  learner.tell(third.ticket, 2);
  CHECK((learner.predict() == pending));
  CHECK(learner.rounds() == 2);
}

/// Tickets survive a double, and a twin does not take them.
template <bp::AskTellLearner L>
void check_tickets_are_its_own(L learner) {
  L twin = learner;
  (void)twin.ask();
  const bp::Ticket ticket = learner.ask().ticket;
  CHECK(ticket < bp::Ticket{1} << 53U);
  CHECK(refuses<std::logic_error>("ticket", [&] { twin.tell(ticket, 0); }));
}

/// A batch is told as its tickets would be one by one, or not at all.
template <bp::AskTellLearner L>
void check_batches(L learner) {
  learner.discard(learner.ask().ticket);
  std::vector<bp::Ticket> tickets;
  for (const auto& probe : learner.ask(3)) tickets.push_back(probe.ticket);
  CHECK(learner.open_tickets() == tickets);
  L single = learner;
  CHECK(refuses("count", [&] { (void)learner.ask(-1); }));
  CHECK(refuses("losses", [&] { learner.tell(tickets, {1, 2}); }));
  CHECK(refuses("loss", [&] { learner.tell(tickets, {1, 2, nan}); }));
  for (const bp::Ticket bad : {tickets[0], bp::Ticket{0}})
    CHECK(refuses<std::logic_error>("ticket", [&] { learner.tell({tickets[0], bad}, {1, 2}); }));
  learner.tell(tickets, Eigen::Vector3d(0, 1, 2));
  for (int k = 0; k < 3; ++k) single.tell(tickets[k], k);
  CHECK((saved(learner) == saved(single)));
  CHECK(learner.open_tickets().empty());
}

/// Too many probes at once are refused, but lost ones make room.
template <bp::AskTellLearner L>
void check_ticket_limit(L learner) {
  const bp::Ticket first = learner.ask().ticket;
  bp::Ticket last = 0;
  while (learner.in_flight() < bp::max_in_flight) last = learner.ask().ticket;
  CHECK(refusal([&] { (void)learner.ask(); }).find("in flight") != std::string::npos);
  REQUIRE(learner.in_flight() == bp::max_in_flight);
  for (int t = 0; t < 3; ++t) {
    learner.tell(last, 0);
    (void)learner.ask();
    last = learner.ask().ticket;
  }
  CHECK(refusal<std::logic_error>([&] { learner.tell(first, 0); }).find("expired") !=
        std::string::npos);
}

/// With probes answered in random order, through jumps of the level, a run that is saved and loaded
/// equals one that is not, and every ticket stays good.
template <Subject S>
void check_late_answers(int seed) {
  using L = typename S::Learner;
  bp::Random random(seed, 2);
  L calm = S::make(7, random);
  // A copy has the same tickets only if one had been issued before.
  calm.discard(calm.ask().ticket);
  L busy = calm;
  std::vector<decltype(calm.ask())> flying;
  for (int t = 0; t < 2000; ++t) {
    if (flying.empty() || (flying.size() < 20 && random.index(2) == 0)) {
      flying.push_back(calm.ask());
      S::check_action(calm, flying.back().direction);
      REQUIRE((busy.ask().direction == flying.back().direction));
    } else {
      std::swap(flying[random.index(std::ssize(flying))], flying.back());
      const auto& w = flying.back().direction;
      const double level = t / 500 % 2 == 0 ? 0 : 1e4;
      const double loss = level + 0.1 * random.normal() - std::norm(w[t / 1000] + w[6]);
      for (L* learner : {&calm, &busy}) learner->tell(flying.back().ticket, loss);
      flying.pop_back();
    }
    if (t < 50 || t % 50 == 0) busy = loaded<L>(saved(busy));
  }
  REQUIRE(busy.in_flight() == flying.size());
  S::check_state(busy);
  CHECK((saved(busy) == saved(calm)));
}

template <Subject S>
requires bp::AskTellLearner<typename S::Learner>
void check_ask_and_tell() {
  bp::Random random(0, 2);
  check_tickets(S::make(4, random));
  check_tickets_are_its_own(S::make(4, random));

  check_batches(S::make(4, random));
  check_ticket_limit(S::make(2, random));
  for (int seed = 0; seed < 2; ++seed) check_late_answers<S>(seed);
}

}  // namespace support
