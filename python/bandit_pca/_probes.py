"""What the learners for rigs hand out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ._arguments import Array


@dataclass(frozen=True, eq=False, slots=True)
class Probe:
    """What to try, and the ticket under which to answer.

    `indices` are the places in a beamformer's `settings`, and None where there are none.
    """

    direction: Array
    ticket: int
    indices: Array | None = None


@dataclass(frozen=True, eq=False)
class Probes:
    """Several probes, one in each row. Indexing and iteration give each as a `Probe`."""

    directions: Array
    tickets: Array
    indices: Array | None = None

    def __len__(self) -> int:
        return len(self.tickets)

    def __getitem__(self, row: int) -> Probe:
        if isinstance(row, slice):
            raise TypeError("Probes takes one index; slice its directions and tickets instead")
        indices = None if self.indices is None else self.indices[row]
        return Probe(self.directions[row], int(self.tickets[row]), indices)

    def __iter__(self) -> Iterator[Probe]:
        return (self[row] for row in range(len(self)))


class LossEstimate(NamedTuple):
    """A loss as far as the readings tell it. The standard error is infinite at first."""

    mean: float
    standard_error: float


class Health(NamedTuple):
    """What a learner has seen of its detector.

    Attributes:
        responds: The readings have been shown to depend on the probes, and still do.
        glitches: Readings that counted for less, or for nothing.
        skipped: Readings that were left out, as part of an outage.
        saturated: Readings at the end of the detector's range.
        recalibrations: The times that the zero and scale were measured anew.
    """

    responds: bool
    glitches: int
    skipped: int
    saturated: int
    recalibrations: int
