"""The learners that see whole samples, and answer with a subspace."""

from typing import Any, NamedTuple, Protocol, Self

from numpy.typing import ArrayLike, DTypeLike

from ._arguments import (
    Array,
    as_array,
    as_flag,
    as_integer,
    as_optional_integer,
    as_optional_real,
    as_real,
    as_seed,
)
from ._batches import add_batch
from ._interrupts import interruptible
from ._learner import Learner


class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    def tocsr(self) -> Any: ...


class StreamingPcaOptions(NamedTuple):
    """What a `StreamingPca` was made with."""

    center: bool
    max_rank: int | None
    memory: float | None


class SubspaceLearner(Learner):
    """A learner whose `predict()` and `best()` are d×k, with orthonormal columns."""

    def update(self, sample: ArrayLike) -> None:
        """Ends the round with one sample, a vector of length d."""
        self._compiled.update(as_array("sample", sample, self._dtype, 1))

    @interruptible
    def best(self) -> Array:
        """The k principal directions, by decreasing variance."""
        return super().best()

    def mean(self) -> Array:
        """The mean of the samples, or zero if `center` is off."""
        return self._compiled.mean()


class StreamingPca(SubspaceLearner):
    """PCA in one pass over samples, batches or shards, in any order.

    Its memory does not grow with the samples. Up to d = 2,048 it is exact, and beyond that a sketch
    that grows as needed. The scores are `(samples - pca.mean()) @ pca.best().conj()`. See
    docs/streaming-pca.md.

    Args:
        dimension: d, the length of a sample.
        rank: k, the number of directions.
        dtype: `float` or `complex`.
        center: Whether the variances are about the mean, or about zero.
        max_rank: The most directions in a sketch; by default max(256, 4k). Below d/2 it forces one.
        memory: A sample's weight fades by e over this many later ones. Left out, it never fades.
    """

    _families = ("StreamingPca",)

    def __init__(
        self,
        dimension: int,
        rank: int,
        *,
        dtype: DTypeLike = float,
        center: bool = True,
        max_rank: int | None = None,
        memory: float | None = None,
    ) -> None:
        self._compiled = self._choose(dtype)(
            as_integer("dimension", dimension),
            as_integer("rank", rank),
            as_flag("center", center),
            as_optional_integer("max_rank", max_rank),
            as_optional_real("memory", memory),
        )

    def predict(self) -> Array:
        """`best()`. It has no regret bound: `OnlinePca` has."""
        return self.best()

    def update(self, sample: ArrayLike | SparseMatrix) -> None:
        """Takes one sample: a vector of length d, or a sparse row or column."""
        if not hasattr(sample, "tocsr"):
            return super().update(sample)
        vector: Any = sample
        if vector.shape not in ((d := self.dimension(),), (1, d), (d, 1)):
            raise ValueError(f"sample must be a vector of size {d}, but has shape {vector.shape}")
        self.update_batch(vector.T if vector.shape == (d, 1) else vector.reshape(1, d))

    def update_batch(
        self, samples: ArrayLike | SparseMatrix, weights: ArrayLike | None = None
    ) -> None:
        """Takes the rows of an n×d matrix, dense or sparse. A weight counts as so many copies.

        Single and double precision are read in place, in C or Fortran order. Other types are
        converted a part at a time. It takes all the samples or none, also after Ctrl-C.
        """
        add_batch(self._compiled, self._dtype, samples, weights)

    def merge(self, other: Self) -> None:
        """Adds the samples of a learner of the same sizes and options, without `memory`."""
        if not isinstance(other, StreamingPca) or other.dtype != self.dtype:
            raise TypeError(f"merge needs a StreamingPca of {self.dtype}, but got {other!r:.80}")
        self._compiled.merge(other._compiled)

    @interruptible
    def components(self, m: int | None = None) -> Array:
        """The first m directions as columns, by decreasing variance; by default k.

        m is at most `max_components()`. In each, the largest entry is real and positive.
        """
        return self._compiled.components(self._count(m))

    @interruptible
    def explained_variance(self, m: int | None = None) -> Array:
        """The variance along each column of `components(m)`."""
        return self._compiled.explained_variance(self._count(m))

    def total_variance(self) -> float:
        """The sum of the variances of all d entries."""
        return self._compiled.total_variance()

    def error_bound(self) -> float:
        """The most that a sketch's variances are off; 0 where there is no sketch."""
        return self._compiled.error_bound()

    def max_components(self) -> int:
        """How many directions it knows: d where there is no sketch, and never fewer than k."""
        return self._compiled.max_components()

    def sketch_rank(self) -> int:
        """The directions that the sketch holds now; 0 where there is none."""
        return self._compiled.sketch_rank()

    def options(self) -> StreamingPcaOptions:
        """What it was made with."""
        return StreamingPcaOptions(*self._compiled.options())

    def rank(self) -> int:
        """k."""
        return self._compiled.rank()

    def _count(self, m: int | None) -> int:
        return self.rank() if m is None else as_integer("m", m)


class RandomSubspaceLearner(SubspaceLearner):
    """A learner that draws a subspace before each sample, and pays for what that misses."""

    def expected_loss(self, sample: ArrayLike) -> float:
        """E‖x − Px‖², for this round's random projector P and the centred sample x."""
        return self._compiled.expected_loss(as_array("sample", sample, self._dtype, 1))

    @interruptible
    def mean_projector(self) -> Array:
        """E[P], which is d×d."""
        return self._compiled.mean_projector()

    def centers(self) -> bool:
        """Whether it takes the running mean from each sample."""
        return self._compiled.centers()


class OnlinePca(RandomSubspaceLearner):
    """PCA that commits to k directions before each sample, with a regret bound on every stream.

    For the answer alone, `StreamingPca` is faster. See docs/online-pca.md.

    Args:
        dimension: d, the length of a sample.
        rank: k, the number of directions.
        dtype: `float` or `complex`.
        center: Whether to take the running mean from each sample.
        max_rank: The most directions in a sketch, which bounds memory.
        seed: Affects only `predict()`.
    """

    _families = ("OnlinePca",)

    def __init__(
        self,
        dimension: int,
        rank: int,
        *,
        dtype: DTypeLike = float,
        center: bool = True,
        max_rank: int | None = None,
        seed: int = 0,
    ) -> None:
        self._compiled = self._choose(dtype)(
            as_integer("dimension", dimension),
            as_integer("rank", rank),
            as_flag("center", center),
            as_optional_integer("max_rank", max_rank),
            as_seed(seed),
        )

    @interruptible
    def explained_variance(self) -> Array:
        """The variance along each column of `best()`."""
        return self._compiled.explained_variance()

    def regret_bound(self) -> float:
        """A proven bound on the total `expected_loss` so far, less the loss of batch PCA."""
        return self._compiled.regret_bound()

    def sketch_rank(self) -> int:
        """The directions that the largest sketch holds now."""
        return self._compiled.sketch_rank()

    def rank(self) -> int:
        """k."""
        return self._compiled.rank()


class CappedMeg(RandomSubspaceLearner):
    """Warmuth and Kuzmin's online PCA. Its `best()` follows recent samples.

    See docs/full-information.md.

    Args:
        dimension: d, the length of a sample.
        rank: k, the number of directions.
        dtype: `float` or `complex`.
        eta: The learning rate. Left out, it sets its own.
        share: The weight that is spread evenly after each round, to follow shifts. Needs `eta`.
        center: Whether to take the running mean from each sample.
        seed: Affects only `predict()`.
    """

    _families = ("CappedMeg",)

    def __init__(
        self,
        dimension: int,
        rank: int,
        *,
        dtype: DTypeLike = float,
        eta: float | None = None,
        share: float = 0,
        center: bool = False,
        seed: int = 0,
    ) -> None:
        self._compiled = self._choose(dtype)(
            as_integer("dimension", dimension),
            as_integer("rank", rank),
            as_optional_real("eta", eta),
            as_real("share", share),
            as_flag("center", center),
            as_seed(seed),
        )

    def regret_bound(self) -> float | None:
        """A bound on the expected regret so far; None with a fixed `eta`."""
        return self._compiled.regret_bound()

    def stored_rank(self) -> int:
        """How many directions have a weight of their own, which sets the cost of a round."""
        return self._compiled.stored_rank()
