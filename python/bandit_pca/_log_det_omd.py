"""Bandit PCA as Kotłowski and Neu published it, and the tunings of their theorems."""

from typing import Literal, TypedDict

from numpy.typing import DTypeLike

from . import _core
from ._arguments import as_integer, as_optional_real, as_real, as_seed
from ._bandit import DensityLearner

Sampler = Literal["sparse", "dense"]


class LogDetOmd(DensityLearner):
    """The published algorithm, exact. `BanditPca` has lower regret, and needs no tuning.

    Take the options from a theorem with `LogDetOmd(d, **sparse_tuning(d, horizon, 1))`. See
    docs/log-det-omd.md.

    Args:
        dimension: d, at most 65,536.
        eta: The learning rate.
        gamma: The share of uniform exploration; by default min(1, ηd), or 0 if dense.
        sampler: A "sparse" round is O(d), and a "dense" one O(d³).
        dtype: `float` or `complex`.
        seed: Equal seeds and losses give equal runs.
    """

    _families = ("LogDetOmd_sparse", "LogDetOmd_dense")

    def __init__(
        self,
        dimension: int,
        *,
        eta: float,
        gamma: float | None = None,
        sampler: Sampler = "sparse",
        dtype: DTypeLike = float,
        seed: int = 0,
    ) -> None:
        family = f"LogDetOmd_{sampler}"
        if family not in self._families:
            raise ValueError(f"sampler must be 'sparse' or 'dense', but is {sampler!r}")
        self._compiled = self._choose(dtype, family)(
            as_integer("dimension", dimension),
            as_real("eta", eta),
            as_optional_real("gamma", gamma),
            as_seed(seed),
        )


class Tuning(TypedDict):
    """Keyword arguments for `LogDetOmd`."""

    eta: float
    gamma: float | None
    sampler: Sampler


def sparse_tuning(dimension: int, horizon: int, mean_squared_frobenius: float) -> Tuning:
    """The sparse sampler's theorem, for ‖L‖ ≤ 1 and a bound on the mean of ‖L‖²_F."""
    bound = as_real("mean_squared_frobenius", mean_squared_frobenius)
    return _tuning("sparse", _core.sparse_tuning(*_sizes(dimension, horizon), bound))


def dense_tuning(dimension: int, horizon: int) -> Tuning:
    """The dense sampler's theorem, for ‖L‖ ≤ 1."""
    return _tuning("dense", _core.dense_tuning(*_sizes(dimension, horizon)))


def small_loss_tuning(dimension: int, horizon: int, best_total_loss: float) -> Tuning:
    """The dense sampler's theorem for 0 ⪯ L ⪯ I, given a bound on the best direction's loss."""
    bound = as_real("best_total_loss", best_total_loss)
    return _tuning("dense", _core.small_loss_tuning(*_sizes(dimension, horizon), bound))


def _sizes(dimension: int, horizon: int) -> tuple[int, int]:
    return as_integer("dimension", dimension), as_integer("horizon", horizon)


def _tuning(sampler: Sampler, rates: tuple[float | None, float | None]) -> Tuning:
    eta, gamma = rates
    assert eta is not None
    return Tuning(eta=eta, gamma=gamma, sampler=sampler)
