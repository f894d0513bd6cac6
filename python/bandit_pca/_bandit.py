"""What the learners that are told one number a round have in common."""

from collections.abc import Iterable
from typing import SupportsFloat, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, as_array, as_integer, as_real
from ._interrupts import interruptible
from ._learner import Learner
from ._probes import Health, LossEstimate, Probe, Probes


class BanditLearner(Learner):
    """A learner that tries a vector, and is told only its loss."""

    def update(self, loss: SupportsFloat) -> None:
        """Ends the round that `predict` began. Lower is better.

        Raises `RuntimeError` if no `predict` is pending.
        """
        self._compiled.update(loss if isinstance(loss, float) else as_real("loss", loss))

    def discard(self) -> None:
        """Drops the pending `predict`, whose measurement failed."""
        self._compiled.discard()


class DensityLearner(BanditLearner):
    """A learner whose belief is a density matrix W."""

    def basis(self) -> Array:
        """The eigenvectors of W, as columns in no order."""
        return self._compiled.basis()

    def weights(self) -> Array:
        """The matching eigenvalues. They concentrate on pure noise too, so do not stop by them."""
        return self._compiled.weights()

    def probabilities(self) -> Array:
        """The share of the tries that each eigenvector gets."""
        return self._compiled.probabilities()

    @interruptible
    def density(self) -> Array:
        """W, in O(d³)."""
        return self._compiled.density()


class AskTellLearner(BanditLearner):
    """A learner for a rig: it guards against faulty readings, and can have many probes in flight.

    End each probe once, in any order. One that is never ended does no harm. Threads that share a
    learner should use `ask` and `tell`, since there is only one pending `predict`.
    """

    @overload
    def ask(self) -> Probe: ...
    @overload
    def ask(self, count: int) -> Probes: ...
    def ask(self, count: int | None = None) -> Probe | Probes:
        """One more probe, or `count` of them in one call. At most 65,536 may be in flight."""
        if count is None:
            return Probe(*self._compiled.ask())
        directions, tickets, indices = self._compiled.ask_many(as_integer("count", count))
        return Probes(directions.T, tickets, indices.T if len(indices) else None)

    def tell(
        self,
        probe: Probe | SupportsIndex | Iterable[Probe | SupportsIndex],
        loss: SupportsFloat | ArrayLike,
    ) -> None:
        """Ends a probe, given itself or its ticket; or several, given as many losses.

        If one of several is refused, all are. After Ctrl-C, `open_tickets` has those not yet told.
        A ticket that is not in flight raises `RuntimeError`.
        """
        if isinstance(probe, Probe | int) or not np.iterable(probe):
            loss = loss if isinstance(loss, float) else as_real("loss", loss)
            self._compiled.tell(_ticket(probe), loss)
        else:
            self._compiled.tell_many(_tickets(probe), as_array("losses", loss, float, 1))  # type: ignore[arg-type]

    def discard(self, probe: Probe | Probes | SupportsIndex | None = None) -> None:
        """Drops a probe whose measurement failed, or with no argument the pending `predict`.

        Given `Probes`, it drops those of them that are still in flight.
        """
        if probe is None:
            super().discard()
        elif isinstance(probe, Probes):
            for ticket in sorted(set(probe.tickets.tolist()).intersection(self.open_tickets())):
                self._compiled.discard_ticket(ticket)
        else:
            self._compiled.discard_ticket(_ticket(probe))

    def open_tickets(self) -> list[int]:
        """The tickets that await an answer, the oldest first."""
        return self._compiled.open_tickets()

    def in_flight(self) -> int:
        """How many tickets await an answer."""
        return self._compiled.in_flight()

    def best_loss(self) -> LossEstimate:
        """The loss of `best()`."""
        return LossEstimate(*self._compiled.best_loss())

    def health(self) -> Health:
        """What it has seen of the detector."""
        return Health(*self._compiled.health())


def _ticket(probe: Probe | SupportsIndex) -> int:
    return as_integer("ticket", probe.ticket if isinstance(probe, Probe) else probe)


def _tickets(probes: Iterable[Probe | SupportsIndex]) -> Array:
    tickets = probes.tickets if isinstance(probes, Probes) else probes
    if not isinstance(tickets, np.ndarray):
        tickets = np.array([_ticket(probe) for probe in tickets], np.int64)
    return as_array("tickets", tickets, np.int64, 1)
