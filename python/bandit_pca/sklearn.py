"""`StreamingPca` as a scikit-learn transformer, which also fits Dask arrays."""

import copy
import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.decomposition import IncrementalPCA
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arguments import Array
from ._pca import StreamingPca

__all__ = ["StreamingPCA"]

# The summaries that one Dask task merges. More make fewer tasks, but a worker holds them all.
_MERGED_AT_ONCE = 4


class StreamingPCA(IncrementalPCA):  # type: ignore[misc]
    """PCA in one pass, with the interface of scikit-learn's `IncrementalPCA`.

    Up to 2,048 features the answer is `PCA`'s, signs included, however the samples are ordered or
    cut into batches. Beyond, it comes from a sketch, and `learner_.error_bound()` is the most that
    a variance is off.

    `X` has a sample in each row. It may be an array, a sparse matrix, a data frame, or a Dask array
    or data frame. Dask's blocks are summarised where they are, and only the summaries travel. The
    transform of a Dask collection is a lazy Dask array. A call that is refused changes nothing.

    Args:
        n_components: Left out, the number of features, or of samples in the first call if fewer.
        whiten: Whether `transform` scales each component to variance 1.
        copy: Has no effect, as `X` is never written to.
        batch_size: Has no effect, as `X` is read in place.
        max_rank: The most directions in a sketch. Below half the features it forces one.

    Attributes:
        learner_: The `bandit_pca.StreamingPca` that holds the summary. After `partial_fit` the
            components are solved for when they are first read, so small batches are cheap.
        n_components_: The number of components.
        n_samples_seen_: The number of samples, or the sum of their weights.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **IncrementalPCA._parameter_constraints,
        "max_rank": IncrementalPCA._parameter_constraints["n_components"],
    }

    learner_: StreamingPca
    n_components_: int
    n_samples_seen_: float

    def __init__(
        self,
        n_components: int | None = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: int | None = None,
        max_rank: int | None = None,
    ) -> None:
        super().__init__(n_components, whiten=whiten, copy=copy, batch_size=batch_size)
        self.max_rank = max_rank

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Starts afresh from `X`. A weight counts as so many copies of a sample."""
        self._start(X, sample_weight, is_whole=True)
        for name in _SOLVED:
            getattr(self, name)
        return self

    def partial_fit(
        self, X: Any, y: Any = None, check_input: bool = True, sample_weight: Any = None
    ) -> Self:
        """Adds the samples of `X`, however few. It checks them whatever `check_input` is."""
        if not hasattr(self, "learner_"):
            return self._start(X, sample_weight, is_whole=False)
        if self.n_components not in (None, self.n_components_):
            raise ValueError(
                f"n_components must stay {self.n_components_} between calls to partial_fit, "
                f"but is {self.n_components}; call fit to start afresh"
            )
        samples, weights, count = _weighted(self._validated(X), sample_weight)
        _add(self.learner_, self._blank, samples, weights)
        return self._changed(self.n_samples_seen_ + count)

    def transform(self, X: Any) -> Any:
        """The coordinates of each sample along the components."""
        check_is_fitted(self)
        matrix = self.components_.T / self._scales()
        return _apply(self._validated(X), matrix, -self.mean_ @ matrix)

    def inverse_transform(self, X: Any) -> Any:
        """The samples that have these coordinates."""
        check_is_fitted(self)
        scores = _samples(X)
        if scores.shape[1] != self.n_components_:
            raise ValueError(f"X must have {self.n_components_} columns, but has {scores.shape[1]}")
        return _apply(scores, self._scales()[:, None] * self.components_, self.mean_)

    @cached_property
    def components_(self) -> Array:
        """The principal directions as rows, by decreasing variance."""
        return self.learner_.components().T.astype(self._dtype)

    @cached_property
    def explained_variance_(self) -> Array:
        """The variance along each component."""
        return self.learner_.explained_variance().astype(self._dtype)

    @cached_property
    def explained_variance_ratio_(self) -> Array:
        """Each component's share of the total variance; 0 if nothing varies."""
        total = self.learner_.total_variance() or 1.0
        return (self.learner_.explained_variance() / total).astype(self._dtype)

    @cached_property
    def singular_values_(self) -> Array:
        """Those of `n_samples_seen_` centred samples with these variances."""
        return np.sqrt(self.explained_variance_) * math.sqrt(self._freedom())

    @cached_property
    def mean_(self) -> Array:
        """The mean of each feature."""
        return self.learner_.mean().astype(self._dtype)

    @cached_property
    def noise_variance_(self) -> float:
        """The mean variance along the directions that were left out."""
        rows, features = self.learner_.rounds(), self.learner_.dimension()
        left_out = _full_rank(rows, features, self.n_samples_seen_) - self.n_components_
        rest = self.learner_.total_variance() - self.learner_.explained_variance().sum()
        return max(0.0, float(rest)) / left_out if left_out > 0 else 0.0

    @property
    def var_(self) -> Array:
        """The variance of each feature, in O(d³). A sketch does not have it."""
        learner, d = self.learner_, self.learner_.dimension()
        if learner.max_components() < d:
            raise AttributeError("var_ is not kept by a sketch")
        unbiased = learner.components(d) ** 2 @ learner.explained_variance(d)
        return unbiased * self._freedom() / max(self.n_samples_seen_, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _start(self, X: Any, sample_weight: Any, *, is_whole: bool) -> Self:
        self._validate_params()
        samples, weights, count = _weighted(_samples(X), sample_weight)
        if count == 0:
            raise ValueError("X must have a sample whose weight is above zero")
        rows, features = samples.shape
        full_rank = _full_rank(rows, features, count)
        rank = self.n_components or full_rank
        most = full_rank if is_whole else features
        if rank > most:
            raise ValueError(
                f"n_components must be at most {most}, but is {rank}: "
                f"X has n_samples={rows} and n_features={features}"
            )
        blank = partial(StreamingPca, features, rank, max_rank=self.max_rank)
        learner = blank()
        _add(learner, blank, samples, weights)
        # Only now, so that a refused X leaves the last fit's feature names.
        validate_data(self, _header(X), skip_check_array=True)
        self.learner_, self._blank, self.n_components_ = learner, blank, rank
        self._dtype = np.float32 if samples.dtype == np.float32 else np.float64
        return self._changed(count)

    def _changed(self, count: float) -> Self:
        self.n_samples_seen_ = count
        for name in _SOLVED:
            self.__dict__.pop(name, None)
        return self

    def _validated(self, X: Any) -> Any:
        samples = _samples(X)
        validate_data(self, _header(X), reset=False, skip_check_array=True)
        return samples

    def _freedom(self) -> float:
        return max(self.n_samples_seen_ - 1, 1)

    def _scales(self) -> Array:
        if not self.whiten:
            return np.ones_like(self.explained_variance_)
        return np.sqrt(self.explained_variance_).clip(np.finfo(self._dtype).eps)


_SOLVED = [name for name, value in vars(StreamingPCA).items() if isinstance(value, cached_property)]


def _full_rank(rows: int, features: int, count: float) -> int:
    """The components that `PCA` has. Large weights are copies, but small ones remove no rows."""
    return min(features, max(rows, math.ceil(count)))


def _is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def _header(X: Any) -> Any:
    """What scikit-learn can read the features' names from, which a Dask data frame is not."""
    return X._meta if _is_dask(X) and hasattr(X, "columns") else X


def _checked(X: Any, least_rows: int = 1) -> Any:
    return check_array(
        X,
        accept_sparse=("csr", "csc"),
        dtype=(np.float64, np.float32),
        ensure_min_samples=least_rows,
        input_name="X",
    )


def _samples(X: Any) -> Any:
    """A checked matrix, or a Dask array whose blocks are checked when they are read."""
    if not _is_dask(X):
        return _checked(X)
    import dask.array as da

    samples = da.asarray(X)
    if samples.ndim != 2:
        raise ValueError(f"X must be 2-D, but has shape {samples.shape}")
    return samples


def _weighted(samples: Any, sample_weight: Any) -> tuple[Any, Array | None, float]:
    """The samples with their number known, their weights, and the sum of those."""
    if math.isnan(samples.shape[0]):
        samples = samples.copy().compute_chunk_sizes()
    rows = samples.shape[0]
    if sample_weight is None:
        return samples, None, rows
    weights = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have shape {(rows,)}, but has {weights.shape}")
    return samples, weights, float(weights.sum())


def _add(
    learner: StreamingPca, blank: Callable[[], StreamingPca], samples: Any, weights: Array | None
) -> None:
    """Adds every sample or none."""
    if not _is_dask(samples):
        return learner.update_batch(samples, weights)
    import dask.array as da
    from dask.delayed import delayed

    shares = (None, None) if weights is None else (da.from_array(weights, samples.chunks[:1]), "i")
    summaries = da.blockwise(
        partial(_summary, blank), "i", samples, "ij", *shares, concatenate=True, meta=np.empty(0)
    )
    level = list(summaries.to_delayed())
    while len(level) > 1:
        firsts = range(0, len(level), _MERGED_AT_ONCE)
        level = [delayed(_merged)(*level[first : first + _MERGED_AT_ONCE]) for first in firsts]
    learner.merge(level[0].compute())


def _summary(blank: Callable[[], StreamingPca], block: Any, weights: Array | None) -> StreamingPca:
    learner = blank()
    learner.update_batch(_checked(block, least_rows=0), weights)
    return learner


def _merged(first: StreamingPca, *others: StreamingPca) -> StreamingPca:
    # Dask runs a task again after a worker's death, so its inputs must stay as they are.
    whole = copy.copy(first)
    for other in others:
        whole.merge(other)
    return whole


def _apply(samples: Any, matrix: Array, offset: Array) -> Any:
    """samples @ matrix + offset, which is dense, and lazy on a Dask array."""
    if not _is_dask(samples):
        return samples @ matrix + offset
    return samples.rechunk({1: -1}).map_blocks(
        partial(_apply_to_block, matrix, offset),
        chunks=(samples.chunks[0], offset.shape),
        meta=np.empty((0, 0), np.result_type(samples.dtype, matrix)),
    )


def _apply_to_block(matrix: Array, offset: Array, block: Any) -> Array:
    return _apply(_checked(block, least_rows=0), matrix, offset)
