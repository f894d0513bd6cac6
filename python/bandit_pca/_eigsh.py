"""Eigenvectors of a matrix that can only be measured."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import Array, as_integer
from ._rigs import BanditEigensolver
from ._run import Result, Rig, run


@dataclass(frozen=True, eq=False, kw_only=True)
class EigshResult(Result[BanditEigensolver]):
    """What `eigsh` found. As with SciPy's, `values, vectors = eigsh(...)` works too.

    Attributes:
        values: The k eigenvalues, ascending.
        standard_errors: Theirs.
        vectors: d×k, with the matching eigenvectors as columns.
        error: An estimate of k − ‖V*U‖², for these vectors U and the true V.
        readings, success, message, learner: See `Result`. With "LA" the learner's losses are minus
            the readings.
    """

    values: Array
    standard_errors: Array
    vectors: Array

    def __iter__(self) -> Iterator[Array]:
        return iter((self.values, self.vectors))

    def __getitem__(self, index: int) -> Array:
        return tuple(self)[index]


def eigsh(
    read: Callable[[Array], Any],
    d: int,
    k: int = 1,
    *,
    which: Literal["LA", "SA"] = "LA",
    dtype: DTypeLike = complex,
    tol: float = 1e-3,
    max_readings: int | None = None,
    guess: ArrayLike | None = None,
    batch: int | None = None,
    callback: Callable[[EigshResult], object] | None = None,
    progress: bool = False,
    seed: int = 0,
) -> EigshResult:
    """Finds k eigenvectors of a Hermitian M from noisy readings of w*Mw, by `BanditEigensolver`.

    It warns if the budget runs out short of `tol`, or the rig does not respond. Any exception that
    ends the run, Ctrl-C too, carries what was learned as its `result`.

    Args:
        read: Given a unit vector w, returns w*Mw as a real number.
        d: The size of M.
        k: How many eigenvectors, fewer than d.
        which: "LA" for the largest eigenvalues, or "SA" for the smallest.
        dtype: Of the probes. `complex` is right for any M. `float` needs fewer readings, and sees
            only M's real part.
        tol: The `error` at which to stop. With 0 it uses the whole budget.
        max_readings: The budget; by default 100,000, or 1,000·d·k if that is more.
        guess: A vector, or several as columns, to start from.
        batch: If given, `read` gets up to this many vectors as rows, and returns their readings.
        callback: Gets the result so far after each batch, or at least every d readings. It may
            raise `StopIteration` to end the run.
        progress: Whether to show a progress bar.
        seed: Equal seeds and readings give equal runs.
    """
    if which not in ("LA", "SA"):
        raise ValueError(f"which must be 'LA' or 'SA', but is {which!r}")
    d = as_integer("d", d, 2)
    k = as_integer("k", k, 1, d - 1)
    rig = Rig("read", read, (d,), sign=-1.0 if which == "LA" else 1.0)
    solver = BanditEigensolver(d, k, dtype=dtype, guess=guess, seed=seed)

    def describe(**outcome: Any) -> EigshResult:
        losses, standard_errors = np.array(solver.eigenvalues()).T
        ascending = np.arange(k)[:: int(rig.sign)]
        return EigshResult(
            values=rig.sign * losses[ascending],
            standard_errors=standard_errors[ascending],
            vectors=solver.eigenvectors()[:, ascending],
            **outcome,
        )

    return run(
        solver,
        rig,
        describe,
        tol=tol,
        max_readings=max(100_000, 1_000 * d * k) if max_readings is None else max_readings,
        batch=batch,
        callback=callback,
        progress=progress,
    )
