"""Hands a batch of samples to a compiled `StreamingPca`, in parts that Ctrl-C can come between."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, as_array, as_numbers, require_kind, require_shape
from ._interrupts import wait_for

# The multiplications in one part. More make Ctrl-C slower, and fewer make a copy of the learner
# necessary for smaller batches.
_PART_WORK = 2**31
# A sparse sample is at least this much cheaper than a dense one, if it is as much emptier.
_MOST_SPARSE_SAVING = 16


def add_batch(compiled: Any, dtype: np.dtype[Any], samples: Any, weights: ArrayLike | None) -> None:
    """Adds every sample or none."""
    dimension = compiled.dimension()
    size = max(16, _PART_WORK // ((dimension + 64) * (min(dimension, 1024) + 64)))
    if hasattr(samples, "tocsr"):
        samples, add = _checked_sparse(samples, dtype), _add_sparse
        size *= max(1, min(_MOST_SPARSE_SAVING, samples.shape[0] * dimension // (samples.nnz + 1)))
    else:
        samples, add = as_numbers("samples", samples, dtype, 2), _add_dense
    count, columns = samples.shape
    if columns != dimension:
        hint = "; transpose it" if count == dimension else ""
        raise ValueError(
            f"samples must have {dimension} columns and one sample in each row, "
            f"but has shape {samples.shape}{hint}"
        )
    if weights is not None:
        weights = require_shape("weights", as_array("weights", weights, float, 1), (count,))

    def add_parts(draft: Any) -> None:
        for first in range(0, count, size):
            part = slice(first, first + size)
            its_weights = None if weights is None else weights[part]
            # One part may set off the truncation of a sketch, which takes seconds at a large d.
            wait_for(draft, partial(add, draft, dtype, samples[part], its_weights))

    if count > size:
        try:
            compiled.all_or_nothing(add_parts)
            return
        except ValueError:
            # Only the whole shows which sample is at fault, and whether the weights are too small.
            pass
    add(compiled, dtype, samples, weights)


def _add_dense(compiled: Any, dtype: np.dtype[Any], samples: Array, weights: Array | None) -> None:
    single = samples.dtype == (np.complex64 if dtype.kind == "c" else np.float32)
    step = samples.itemsize
    has_runs = step in samples.strides and all(s > 0 and s % step == 0 for s in samples.strides)
    if not (has_runs and samples.flags.aligned and (single or samples.dtype == dtype)):
        samples, single = np.array(samples, dtype, order="C"), False
    (compiled.add_dense_single if single else compiled.add_dense)(samples, weights)


def _checked_sparse(samples: Any, dtype: np.dtype[Any]) -> Any:
    require_kind("samples", samples.dtype, dtype)
    if samples.ndim != 2:
        raise ValueError(f"samples must be 2-D, but has shape {samples.shape}")
    # SciPy trusts the indices of a compressed matrix, and so does the extension.
    if hasattr(samples, "check_format"):
        samples.check_format(full_check=True)
    return samples.tocsr()


def _add_sparse(compiled: Any, dtype: np.dtype[Any], samples: Any, weights: Array | None) -> None:
    if not samples.has_canonical_format:
        samples = samples.copy()
        samples.sum_duplicates()
    starts, indices = (np.asarray(array, np.int64) for array in (samples.indptr, samples.indices))
    compiled.add_sparse(starts, indices, np.asarray(samples.data, dtype), weights)
