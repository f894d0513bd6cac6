"""The learners that are told a whole loss matrix or vector. See docs/full-information.md."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import Array, as_array, as_integer, as_optional_real, as_real, as_seed
from ._interrupts import interruptible
from ._learner import Learner


@dataclass(frozen=True, eq=False)
class RankOne:
    """The matrix weight·xx*, which is never written out."""

    vector: Array
    weight: float


def rank_one(x: ArrayLike, weight: float = 1) -> RankOne:
    """Stands for the matrix weight·xx*, for `MatrixHedge` and `SimplexEg`. It copies x."""
    return RankOne(np.array(x), as_real("weight", weight))


class HedgeLearner(Learner):
    """A learner with exponential weights, whose rate is given or set by itself."""

    def regret_bound(self) -> float | None:
        """A bound on the expected regret so far; None with a fixed `eta`."""
        return self._compiled.regret_bound()

    def _parts(self, matrix: RankOne) -> tuple[Array, float]:
        return as_array("the vector of rank_one", matrix.vector, self._dtype, 1), matrix.weight


class MatrixHedge(HedgeLearner):
    """Picks a unit vector w, pays w*Cw, and is then told the Hermitian matrix C.

    To find the direction of most variance, give it `rank_one(x, -1)`.

    Args:
        dimension: d, at most 65,536.
        dtype: `float` or `complex`.
        eta: The learning rate. Left out, it sets its own.
        share: The weight that is spread evenly after each round, to follow shifts. Needs `eta`.
        seed: Affects only `predict()`.
    """

    _families = ("MatrixHedge",)

    def __init__(
        self,
        dimension: int,
        *,
        dtype: DTypeLike = float,
        eta: float | None = None,
        share: float = 0,
        seed: int = 0,
    ) -> None:
        self._compiled = self._choose(dtype)(
            as_integer("dimension", dimension),
            as_optional_real("eta", eta),
            as_real("share", share),
            as_seed(seed),
        )

    @interruptible
    def update(self, loss: ArrayLike | RankOne) -> None:
        """Ends the round with its matrix C, in O(d³)."""
        if isinstance(loss, RankOne):
            self._compiled.update_rank_one(*self._parts(loss))
        else:
            self._compiled.update(as_array("loss", loss, self._dtype, 2))

    @interruptible
    def expected_loss(self, loss: ArrayLike | RankOne) -> float:
        """tr(WC): the loss, averaged over this round's draw."""
        if isinstance(loss, RankOne):
            return self._compiled.expected_loss_rank_one(*self._parts(loss))
        return self._compiled.expected_loss(as_array("loss", loss, self._dtype, 2))

    @interruptible
    def density(self) -> Array:
        """W, the mean of ww*."""
        return self._compiled.density()


class CappedHedge(HedgeLearner):
    """Picks m of d experts, as sorted indices, and pays the sum of their losses. Real only.

    Args:
        dimension: d.
        set_size: m.
        eta: The learning rate. Left out, it sets its own.
        share: The weight that is spread evenly after each round, to follow shifts. Needs `eta`.
        seed: Affects only `predict()`.
    """

    _families = ("CappedHedge",)

    def __init__(
        self,
        dimension: int,
        set_size: int,
        *,
        eta: float | None = None,
        share: float = 0,
        seed: int = 0,
    ) -> None:
        self._compiled = self._choose(float)(
            as_integer("dimension", dimension),
            as_integer("set_size", set_size),
            as_optional_real("eta", eta),
            as_real("share", share),
            as_seed(seed),
        )

    def update(self, losses: ArrayLike) -> None:
        """Ends the round with every expert's loss."""
        self._compiled.update(as_array("losses", losses, float, 1))

    def expected_loss(self, losses: ArrayLike) -> float:
        """The loss, averaged over this round's draw."""
        return self._compiled.expected_loss(as_array("losses", losses, float, 1))

    def weights(self) -> Array:
        """A distribution over the experts, with no entry above 1/m."""
        return self._compiled.weights()


class SimplexEg(HedgeLearner):
    """Picks a probability vector w, such as a portfolio, and pays its variance wᵀCw. Real only.

    Args:
        dimension: d.
        eta: The learning rate. Left out, it sets its own.
        risk_aversion: δ, the price of variance in a round that has gains.
    """

    _families = ("SimplexEg",)

    def __init__(
        self, dimension: int, *, eta: float | None = None, risk_aversion: float = 1
    ) -> None:
        self._compiled = self._choose(float)(
            as_integer("dimension", dimension),
            as_optional_real("eta", eta),
            as_real("risk_aversion", risk_aversion),
        )

    def update(self, covariance: ArrayLike | RankOne, gains: ArrayLike | None = None) -> None:
        """Ends the round with its covariance C. With gains g, the loss is −wᵀg + δ·wᵀCw."""
        gains = None if gains is None else as_array("gains", gains, float, 1)
        if isinstance(covariance, RankOne):
            if gains is None:
                self._compiled.update_rank_one(*self._parts(covariance))
            else:
                self._compiled.update_rank_one_with_gains(*self._parts(covariance), gains)
        elif gains is None:
            self._compiled.update(as_array("covariance", covariance, float, 2))
        else:
            self._compiled.update_with_gains(as_array("covariance", covariance, float, 2), gains)

    def weights(self) -> Array:
        """w, which sums to 1."""
        return self._compiled.weights()
