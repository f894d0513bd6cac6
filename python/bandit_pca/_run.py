"""The loop of `eigsh` and `focus`: read the rig until the answer is good or the budget is spent."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from tqdm.auto import tqdm

from . import _core
from ._arguments import as_array, as_integer, as_real
from ._rigs import BanditEigensolver, BlindBeamformer

L = TypeVar("L", BanditEigensolver, BlindBeamformer)
R = TypeVar("R")

# The error is checked whenever the readings have grown by one part in this many. A beamformer's
# takes far longer than a round.
_CHECKS_PER_GROWTH = 32


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Generic[L]):
    """How a run ended.

    Attributes:
        success: Whether the rig responded and `error` reached `tol`.
        message: Why the run ended.
        readings: How many readings were used.
        error: The learner's estimate of its own error.
        learner: The learner, to save, to ask for its `health()`, or to go on with.
    """

    success: bool
    message: str
    readings: int
    error: float
    learner: L = field(repr=False)


@dataclass(frozen=True)
class Rig:
    """The user's function, as the loss of a flat probe."""

    name: str
    read: Callable[[Any], Any]
    shape: tuple[int, ...]
    sign: float

    def __post_init__(self) -> None:
        _require_callable(self.name, self.read)

    def read_singly(self, learner: L) -> None:
        reading = self.read(learner.predict().reshape(self.shape))
        if not isinstance(reading, float):
            reading = as_real(f"what {self.name} returns", reading)
        if not math.isfinite(reading):
            raise self._not_finite(reading)
        learner.update(self.sign * reading)

    def read_batch(self, learner: L, count: int) -> None:
        probes = learner.ask(count)
        name = f"what {self.name} returns"
        returned = self.read(probes.directions.reshape(-1, *self.shape))
        readings = as_array(name, returned, float, np.ndim(returned))
        if readings.size != count or readings.squeeze().ndim > 1:
            raise ValueError(
                f"{name} must be one number for each of the {count} probes along the first axis "
                f"of its argument, but has shape {readings.shape}"
            )
        readings = readings.ravel()
        finite = np.isfinite(readings)
        learner.tell(probes.tickets[finite], self.sign * readings[finite])
        if not finite.all():
            raise self._not_finite(readings[~finite][0])

    def _not_finite(self, reading: float) -> ValueError:
        return ValueError(
            f"what {self.name} returns must be finite, but is {reading}; "
            f"if a measurement fails, repeat it inside {self.name}"
        )


def run(
    learner: L,
    rig: Rig,
    describe: Callable[..., R],
    *,
    tol: float,
    max_readings: int,
    batch: int | None,
    callback: Callable[[R], object] | None,
    progress: bool,
) -> R:
    """`describe` makes the result from the fields of `Result`."""
    tol = as_real("tol", tol)
    if not tol >= 0:
        raise ValueError(f"tol must be >= 0, but is {tol}")
    max_readings = as_integer("max_readings", max_readings, 1)
    if batch is not None:
        batch = as_integer("batch", batch, 1, _core.max_in_flight)
    if callback is not None:
        _require_callable("callback", callback)

    def result(message: str, success: bool = False) -> R:
        readings, error = learner.rounds(), learner.error()
        return describe(
            success=success, message=message, readings=readings, error=error, learner=learner
        )

    def read_on(readings: int) -> None:
        left = max_readings - readings
        if batch is not None:
            return rig.read_batch(learner, min(batch, left))
        for _ in range(min(1 + readings // _CHECKS_PER_GROWTH, learner.dimension(), left)):
            rig.read_singly(learner)

    def loop(bar: "tqdm[Any]") -> R:
        readings = 0
        while readings < max_readings:
            read_on(readings)
            readings, error = learner.rounds(), learner.error()
            bar.set_postfix_str(f"error={error:.2g}", refresh=False)
            bar.update(readings - bar.n)
            if callback is not None:
                try:
                    callback(result("still running"))
                except StopIteration:
                    return result("stopped by the callback")
            if tol > 0 and error <= tol and learner.health().responds:
                return result(f"the error is at most tol = {tol:g}", success=True)
        spent = f"the budget of {max_readings} readings ran out"
        responds = learner.health().responds
        if responds:
            message = f"{spent}, with the error at {error:.2g}"
        else:
            message = f"the rig does not respond, as far as the readings show, and {spent}"
        if tol > 0 or not responds:
            # A caller who takes only the answer never sees `success`.
            warnings.warn(f"the answer may be poor: {message}", RuntimeWarning, stacklevel=4)
        return result(message)

    try:
        with tqdm(total=max_readings, unit=" readings", disable=not progress) as bar:
            return loop(bar)
    except BaseException as stop:
        for ticket in learner.open_tickets():
            learner.discard(ticket)
        # An instrument's driver may keep its own status code under this name.
        is_taken = hasattr(stop, "result") and not isinstance(stop.result, Result)
        name = "bandit_pca_result" if is_taken else "result"
        # Not by assignment, which an exception that is a frozen dataclass refuses.
        vars(stop)[name] = result(f"stopped by {type(stop).__name__}")
        vars(stop).setdefault("__notes__", []).append(
            f"What {learner.rounds()} readings taught is in this exception's `{name}`. "
            f"At a prompt, that is `sys.last_value.{name}`."
        )
        raise


def _require_callable(name: str, value: object) -> None:
    if not callable(value):
        raise TypeError(f"{name} must be a function, but is a {type(value).__name__}")
