"""Turns what users pass into what the extension takes. The values are for C++ to check."""

import operator
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


def as_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    chosen = np.dtype(dtype)
    if chosen not in (np.float64, np.complex128):
        raise ValueError(f"dtype must be float64 or complex128, but is {chosen}")
    return chosen


def require_kind(name: str, given: np.dtype[Any], wanted: DTypeLike) -> None:
    """Refuses what is no number, and what would lose an imaginary or fractional part."""
    if not np.can_cast(given, wanted, "same_kind"):
        numbers = {"i": "integer", "f": "real", "c": "numeric"}[np.dtype(wanted).kind]
        # A data frame whose columns mix numbers and flags, or are nullable, becomes objects.
        hint = f"; convert it with astype('{np.dtype(wanted)}')" if given.kind == "O" else ""
        raise TypeError(f"{name} must be {numbers}, but has dtype {given}{hint}")


def as_numbers(name: str, value: ArrayLike, dtype: DTypeLike, *ndims: int) -> Array:
    """An array that can be converted to `dtype`, with one of these numbers of axes."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked entries")
    array = np.asarray(value)
    if array.dtype == object and array.ndim == 0:
        raise TypeError(f"{name} must be a dense array, but is a {type(value).__name__}")
    require_kind(name, array.dtype, dtype)
    if array.ndim not in ndims:
        wanted = " or ".join(f"{ndim}-D" for ndim in ndims)
        raise ValueError(f"{name} must be {wanted}, but has shape {array.shape}")
    return array


def as_array(name: str, value: ArrayLike, dtype: DTypeLike, *ndims: int) -> Array:
    """`as_numbers`, converted to `dtype` in Eigen's order."""
    return np.asarray(as_numbers(name, value, dtype, *ndims), dtype, order="F")


def as_real(name: str, value: SupportsFloat | ArrayLike) -> float:
    """A number, which an instrument may have wrapped in an array."""
    array = np.asanyarray(value)
    if array.dtype == object and array.ndim == 0 and isinstance(number := array[()], SupportsFloat):
        return float(number)
    if array.dtype.kind not in "biuf":
        hint = "; for w*Mw, write np.vdot(w, M @ w).real" if array.dtype.kind == "c" else ""
        raise TypeError(f"{name} must be a real number, but is {value!r:.80}{hint}")
    if array.size != 1:
        raise ValueError(f"{name} must be one number, but has shape {array.shape}")
    return float(as_numbers(name, array.reshape(()), float, 0))


def as_optional_real(name: str, value: SupportsFloat | None) -> float | None:
    return None if value is None else as_real(name, value)


def as_integer(
    name: str, value: SupportsIndex, least: int = -(2**63), most: int = 2**63 - 1
) -> int:
    try:
        integer = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, but is {value!r:.80}") from None
    if integer < least:
        raise ValueError(f"{name} must be >= {least}, but is {integer}")
    if integer > most:
        raise ValueError(f"{name} must be <= {most}, but is {integer}")
    return integer


def as_optional_integer(name: str, value: SupportsIndex | None) -> int | None:
    return None if value is None else as_integer(name, value)


def as_seed(seed: SupportsIndex) -> int:
    return as_integer("seed", seed, 0, 2**64 - 1)


def as_flag(name: str, value: bool) -> bool:
    if not isinstance(value, int | np.bool_):
        raise TypeError(f"{name} must be True or False, but is {value!r:.80}")
    return bool(value)


def require_shape(name: str, array: Array, shape: tuple[int, ...]) -> Array:
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, but has {array.shape}")
    return array
