"""Checked arrays of indices and probabilities."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...plumbing.checks import Floats, Indices, distinct

# One annotator's changepoints, or a sequence or mapping of several annotators'.
Truth = Iterable[int] | Iterable[Iterable[int]] | Mapping[object, Iterable[int]]

MAX_INDEX = 2**53  # exact in float64


def vector(name: str, values: object, kinds: str) -> NDArray:
    """`values` as a 1-D array whose dtype is of one of NumPy's `kinds`."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a sequence of numbers, not {type(values).__name__}")
    items = values if isinstance(values, np.ndarray) else list(values)
    if np.ma.is_masked(items):
        raise ValueError(f"{name} has masked values: drop or fill them")
    try:
        array = np.asarray(items)
    except ValueError as error:
        raise ValueError(f"{name} mixes numbers and sequences: give a flat sequence") from error
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}: give a flat sequence")
    if array.size and array.dtype.kind not in kinds:
        for position, item in enumerate(items):
            if np.asarray(item).dtype.kind not in kinds:
                raise TypeError(f"{name}[{position}] is {item!r}: give a number")
    return array.astype(np.float64)


def require(name: str, array: NDArray, good: NDArray[np.bool_], remedy: str) -> None:
    """Refuse the first entry of `array` that is not `good`."""
    if not good.all():
        position = int(np.argmin(good))
        raise ValueError(f"{name}[{position}] is {array[position]:.16g}: give {remedy}")


def indices(name: str, values: object, n: int = MAX_INDEX) -> Indices:
    """The distinct indices in `values`, ascending. Each must be below `n`."""
    array = vector(name, values, "iuf")
    good = (array >= 0) & (array < n) & (array == np.floor(array))
    require(name, array, good, f"a whole index from 0 to {n - 1:,}")
    return distinct(array.astype(np.int64))


def annotators(truth: Truth, n: int = MAX_INDEX) -> list[Indices]:
    """Each annotator's `indices`. An empty sequence is one annotator who marked nothing."""
    if isinstance(truth, Mapping):
        if not truth:
            raise ValueError("truth has no annotators: give [] for a series without changes")
        return [indices(f"truth[{key!r}]", marks, n) for key, marks in truth.items()]
    if isinstance(truth, Iterable) and not isinstance(truth, str | bytes):
        truth = items = list(truth)  # type: ignore[assignment]
        if items and isinstance(items[0], Iterable) and not isinstance(items[0], str):
            return [indices(f"truth[{k}]", marks, n) for k, marks in enumerate(items)]
    return [indices("truth", truth, n)]


def forecasts(probability: ArrayLike, outcomes: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
    """Probabilities, and whether each event happened."""
    p, y = vector("probability", probability, "biuf"), vector("outcomes", outcomes, "biuf")
    if len(p) != len(y) or not len(p):
        raise ValueError(
            f"there are {len(p)} probabilities and {len(y)} outcomes: give one or more of each, "
            "in pairs; indicator(changepoints, n) turns indices into outcomes"
        )
    rounding = 1e-9  # a sum of probabilities can pass 1 by a few ulps
    require("probability", p, (p >= 0) & (p <= 1 + rounding), "a value from 0 to 1")
    require("outcomes", y, (y == 0) | (y == 1), "0 or 1")
    return np.minimum(p, 1), y == 1
