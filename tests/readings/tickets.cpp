#include <bandit_pca/readings/tickets.hpp>
#include <support/catch.hpp>

TEST_CASE("lost tickets are no delay, and never fill the table") {
  bp::detail::Tickets<int> tickets;
  bool right = true;
  for (int t = 0; t < 500'000; ++t) {
    tickets.require_room();
    const bp::Ticket ticket = tickets.issue(t);
    if (t % 2 == 0) right = right && tickets.answer(ticket, 0) == t;
  }
  CHECK(right);
  CHECK(tickets.delay(0) == 1);
}

TEST_CASE("a ticket keeps for any time while there is room") {
  bp::detail::Tickets<int> tickets;
  const bp::Ticket old = tickets.issue(-1);
  for (int t = 0; t < 200'000; ++t) {
    tickets.require_room();
    tickets.discard(tickets.issue(t));
  }
  CHECK(tickets.answer(old, 0) == -1);
  CHECK(tickets.delay(0) == 1);
}

TEST_CASE("the delay is that of a batch, and fades") {
  bp::detail::Tickets<int> tickets;
  std::vector<bp::Ticket> batch(100);
  for (bp::Ticket& ticket : batch) ticket = tickets.issue(0);
  for (const bp::Ticket ticket : batch) tickets.answer(ticket, 0);
  CHECK(tickets.delay(0) == 100);
  CHECK(tickets.delay(10'000) == 0);
}
