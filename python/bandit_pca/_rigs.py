"""The three learners for rigs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arguments import (
    Array,
    as_array,
    as_flag,
    as_integer,
    as_optional_real,
    as_seed,
    require_shape,
)
from ._bandit import AskTellLearner, DensityLearner
from ._probes import LossEstimate


class BanditPca(AskTellLearner, DensityLearner):
    """Finds the unit vector with the lowest loss, and keeps the loss low while it learns.

    A round is O(d), and the losses may have any scale and offset. See docs/bandit-pca.md.

    Args:
        dimension: d, at most 65,536.
        dtype: `float` or `complex`.
        memory: For a target known to drift, the rounds over which evidence fades by a factor e.
            Left out, it watches for drift itself.
        guess: A vector to start from. A wrong one is outgrown.
        strength: The rounds of evidence that the guess counts as; by default 10d.
        basis: A unitary d×d matrix, whose columns the first probes mix.
        seed: Equal seeds and losses give equal runs.
    """

    _families = ("BanditPca",)

    def __init__(
        self,
        dimension: int,
        *,
        dtype: DTypeLike = float,
        memory: float | None = None,
        guess: ArrayLike | None = None,
        strength: float | None = None,
        basis: ArrayLike | None = None,
        seed: int = 0,
    ) -> None:
        compiled = self._choose(dtype)
        start = _start(dimension, self.dtype, guess, strength, basis)
        self._compiled = compiled(start, as_optional_real("memory", memory), as_seed(seed))


class BanditEigensolver(AskTellLearner):
    """Finds the k directions with the lowest loss w*Lw in the fewest readings.

    `eigsh` runs the loop for you. See docs/eigensolver.md.

    Args:
        dimension: d, at most 65,536.
        rank: k.
        dtype: `float` or `complex`.
        guess: A vector, or several as columns, to start from. A wrong one is outgrown.
        strength: The readings that the guess counts as; by default 10d a column.
        basis: A unitary d×d matrix to start in. Left out, it is random.
        seed: Equal seeds and losses give equal runs.
    """

    _families = ("BanditEigensolver",)

    def __init__(
        self,
        dimension: int,
        rank: int = 1,
        *,
        dtype: DTypeLike = float,
        guess: ArrayLike | None = None,
        strength: float | None = None,
        basis: ArrayLike | None = None,
        seed: int = 0,
    ) -> None:
        compiled = self._choose(dtype)
        start = _start(dimension, self.dtype, guess, strength, basis)
        self._compiled = compiled(start, as_integer("rank", rank), as_seed(seed))

    def eigenvectors(self) -> Array:
        """d×k and orthonormal, the lowest loss first."""
        return self._compiled.eigenvectors()

    def eigenvalues(self) -> list[LossEstimate]:
        """The loss along each of `eigenvectors()`."""
        return [LossEstimate(*loss) for loss in self._compiled.eigenvalues()]

    def error(self) -> float:
        """An estimate of k − ‖V*U‖², for the answer U and the truth V.

        It stays k on pure noise, or if eigenvalues k and k + 1 tie, so bound your loop too.
        """
        return self._compiled.error()

    def rank(self) -> int:
        """k."""
        return self._compiled.rank()


class BlindBeamformer(AskTellLearner):
    """Finds the settings w with the most power |h + Σgₖwₖ|², from one reading a pattern.

    The loss is minus the linear power, at any scale and offset. Patterns are flat complex128
    vectors. `focus` runs the loop for you. See docs/beamformer.md.

    Args:
        dimension: The number of elements, at most 2²⁴.
        settings: What an element can apply: `phase_levels(n)`, `on_off()`, or a measured table of
            complex values. Left out, any phase.
        in_use: The beam carries traffic, so the power of the probes counts too.
        grid: The elements' rows and columns, in C order, up to 2¹⁸ in all. It saves many readings
            where the gains are smooth or a few paths.
        guess: A pattern of complex values to start from, such as an earlier `best()`.
        seed: Equal seeds and losses give equal runs.
    """

    _families = ("BlindBeamformer",)

    def __init__(
        self,
        dimension: int,
        *,
        settings: ArrayLike | None = None,
        in_use: bool = False,
        grid: tuple[int, int] | None = None,
        guess: ArrayLike | None = None,
        seed: int = 0,
    ) -> None:
        dimension = as_integer("dimension", dimension)
        if guess is not None:
            guess = require_shape("guess", as_array("guess", guess, complex, 1), (dimension,))
        table = [] if settings is None else as_array("settings", settings, complex, 1).tolist()
        if settings is not None and not table:
            raise ValueError("settings must not be empty; leave it out for any phase")
        self._compiled = self._choose(complex)(
            dimension, guess, table, as_flag("in_use", in_use), *_sides(grid), as_seed(seed)
        )

    def predict_indices(self) -> Array | None:
        """The pattern of `predict()`, as places in `settings`. None where any phase will do."""
        return _or_none(self._compiled.predict_indices())

    def best_indices(self) -> Array | None:
        """The pattern of `best()`, as places in `settings`. None where any phase will do."""
        return _or_none(self._compiled.best_indices())

    def error(self) -> float:
        """A cautious estimate of the share of the best power that `best()` misses."""
        return self._compiled.error()

    def gains(self) -> Array:
        """The gains gₖ, at norm 1 and up to a common phase. `best()` has the opposite phases."""
        return self._compiled.gains()

    def settings(self) -> Array | None:
        """What an element can apply. None where any phase will do."""
        return _or_none(np.array(self._compiled.settings()))


def phase_levels(count: int) -> Array:
    """The settings of a modulator with the phases 2πk/`count`."""
    return np.array(_core.phase_levels(as_integer("the number of phase levels", count)))


def on_off() -> Array:
    """The settings of a micromirror: off and on, in that order."""
    return np.array(_core.on_off())


def _start(
    dimension: int,
    dtype: np.dtype[Any],
    guess: ArrayLike | None,
    strength: float | None,
    basis: ArrayLike | None,
) -> tuple[int, Array | None, float | None, Array | None]:
    dimension = as_integer("dimension", dimension)
    if guess is not None:
        guess = as_array("guess", guess, dtype, 1, 2)
        if len(guess) != dimension:
            raise ValueError(
                f"guess must be a vector of length {dimension}, or have such vectors as columns, "
                f"but has shape {guess.shape}"
            )
        guess = guess[:, None] if guess.ndim == 1 else guess
    elif strength is not None:
        raise ValueError("strength needs a guess")
    if basis is not None:
        basis = require_shape("basis", as_array("basis", basis, dtype, 2), (dimension, dimension))
    return dimension, guess, as_optional_real("strength", strength), basis


def _sides(grid: tuple[int, int] | None) -> list[int]:
    if grid is None:
        return [0, 0]
    if np.shape(grid) != (2,):
        raise ValueError(f"grid must be (rows, columns), but is {grid!r:.80}")
    return [as_integer("a side of the grid", side, 1) for side in grid]


def _or_none(array: Array) -> Array | None:
    return array if array.size else None
