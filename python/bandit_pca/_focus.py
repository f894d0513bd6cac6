"""The pattern that puts the most power on a detector."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, as_array, as_integer, require_shape
from ._rigs import BlindBeamformer, phase_levels
from ._run import Result, Rig, run


@dataclass(frozen=True, eq=False, kw_only=True)
class FocusResult(Result[BlindBeamformer]):
    """What `focus` found. Each array has the shape that it was given.

    Attributes:
        pattern: The best complex value for each element.
        phases: Their angles, in [0, 2π).
        indices: Their places among the levels or settings; None where any phase will do.
        gains: Each element's gain, at norm 1 and up to a common phase. `pattern` undoes their
            phases.
        error: A cautious estimate of the share of the best power that `pattern` misses.
        readings, success, message, learner: See `Result`. The learner's losses are minus the power.
    """

    pattern: Array
    phases: Array
    indices: Array | None
    gains: Array


def focus(
    power: Callable[[Array], Any],
    shape: int | Sequence[int],
    *,
    levels: int | None = None,
    settings: ArrayLike | None = None,
    in_use: bool = False,
    tol: float = 0.05,
    max_readings: int | None = None,
    guess: ArrayLike | None = None,
    batch: int | None = None,
    callback: Callable[[FocusResult], object] | None = None,
    progress: bool = False,
    seed: int = 0,
) -> FocusResult:
    """Finds the pattern with the most power, from one reading a pattern, by `BlindBeamformer`.

    It warns if the budget runs out short of `tol`, or the rig does not respond. Any exception that
    ends the run, Ctrl-C too, carries what was learned as its `result`. The rig is left at the last
    probe: show `pattern` yourself.

    Args:
        power: Given a pattern of complex values, returns the linear power at any scale and offset.
            Convert decibels, and square amplitudes. For a phase modulator, show
            `np.angle(pattern)`, and let it settle.
        shape: (rows, columns) for a grid, or (d,) for a line, up to 2¹⁸ elements. These need far
            fewer readings where the gains are smooth or a few paths. An int is d, with no grid.
        levels: The number of evenly spaced phases that an element can apply. Left out, any phase.
        settings: In place of `levels`: `on_off()`, or a measured table of complex values.
        in_use: The beam carries traffic, so the power of the probes counts too.
        tol: The `error` at which to stop. With 0 it uses the whole budget.
        max_readings: The budget; by default 1,000, or 40 for each element if that is more.
        guess: A pattern of complex values to start from, such as an earlier result's. For
            phases, give `np.exp(1j * phases)`.
        batch: If given, `power` gets up to this many patterns along a first axis, and returns a
            reading for each. Up to d/4 cost few extra readings.
        callback: Gets the result so far after each batch, or at least every d readings. It may
            raise `StopIteration` to end the run.
        progress: Whether to show a progress bar.
        seed: Equal seeds and readings give equal runs.
    """
    sides = tuple(as_integer("a side of shape", side, 1) for side in np.ravel(shape).tolist())
    if len(sides) not in (1, 2):
        raise ValueError(f"shape must have one or two sides, but is {shape!r:.80}")
    if levels is not None and settings is not None:
        raise ValueError("give levels or settings, but not both")
    if guess is not None:
        guess = require_shape("guess", as_array("guess", guess, complex, len(sides)), sides).ravel()
    d = math.prod(sides)
    rig = Rig("power", power, sides, sign=-1.0)
    beam = BlindBeamformer(
        d,
        settings=settings if levels is None else phase_levels(levels),
        in_use=in_use,
        grid=(d // sides[-1], sides[-1]) if np.ndim(shape) else None,
        guess=guess,
        seed=seed,
    )

    def describe(**outcome: Any) -> FocusResult:
        pattern, indices = beam.best().reshape(sides), beam.best_indices()
        return FocusResult(
            pattern=pattern,
            # A tiny negative angle modulo 2π would round to 2π.
            phases=(np.angle(pattern) + math.tau) % math.tau,
            indices=None if indices is None else indices.reshape(sides),
            gains=beam.gains().reshape(sides),
            **outcome,
        )

    return run(
        beam,
        rig,
        describe,
        tol=tol,
        max_readings=max(1_000, 40 * d) if max_readings is None else max_readings,
        batch=batch,
        callback=callback,
        progress=progress,
    )
