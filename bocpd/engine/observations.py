"""Turns what users pass into checked float64 arrays, with NaN for a missing step."""

import sys
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from bocpd_kernels import doubles, lib

from ..plumbing.checks import Floats, NotNumericError, UnsuitedError

LARGEST_VALUE = 1e100  # so that squares, and sums of them, stay finite
LARGEST_COUNT = 1e15  # whole numbers are exact in float64 up to 9e15

PLAIN_NUMBERS = frozenset(
    {float, int, bool, *(np.dtype(code).type for code in "?efd" + np.typecodes["AllInteger"])}
)
"""Types that can go straight to C as one observation."""


def _position(flat: int, shape: tuple[int, ...], first: int) -> str:
    step, *column = np.unravel_index(flat, shape) if shape else (0,)
    return f"position {first + step}" + "".join(f", column {c}" for c in column)


def shown(value: float) -> str:
    """For a message: a whole number without its `.0`."""
    return repr(float(value)).removesuffix(".0")


def is_missing(item: Any) -> bool:
    """Whether one item is `None`, NaN, masked, or pandas' `NA` or `NaT`."""
    pandas = sys.modules.get("pandas")
    markers = None, np.ma.masked, getattr(pandas, "NA", None), getattr(pandas, "NaT", None)
    scalar = isinstance(item, float | np.generic)
    return bool(item != item) if scalar else any(item is marker for marker in markers)


def _from_objects(items: np.ndarray, first: int) -> Floats:
    out = np.empty(items.size)
    for i, item in enumerate(items.flat):
        if type(item) is float:
            out[i] = item
        elif isinstance(item, Real | Decimal | np.bool_) and not isinstance(item, np.timedelta64):
            try:
                out[i] = item
            except OverflowError:  # an int or a fraction beyond any float
                out[i] = np.inf
        elif is_missing(item):
            out[i] = np.nan
        else:
            raise NotNumericError(
                f"{item!r} at {_position(i, items.shape, first)} is a {type(item).__name__}: "
                "give real numbers, in rows of equal length, and None or NaN for a missing step"
            )
    return out.reshape(items.shape)


def as_floats(data: Any, first: int = 0) -> Floats:
    """`data` as a contiguous float64 array. Errors count positions from `first`."""
    if type(data) is not np.ndarray:
        data = _as_array(data)
    if data.dtype.kind in "fiub":
        values = np.asarray(data, dtype=np.float64, order="C")
        return values if values.flags.aligned else values.copy()  # such as a view of a message
    if data.dtype.kind in "mM":
        raise NotNumericError(
            f"the data has dtype {data.dtype}: divide durations by a unit, "
            "such as np.timedelta64(1, 's'), and keep dates in the index"
        )
    return _from_objects(data.astype(object), first)


def _check_columns(frame: Any) -> None:
    for name, column in frame.items():
        try:
            as_floats(column)
        except NotNumericError as error:
            raise NotNumericError(
                f"column {name!r} is not numeric: leave it out, or make it the labels with "
                f".set_index({name!r}) ({str(error).rpartition(':')[0]})"
            ) from None


def _as_array(data: Any) -> np.ndarray:
    if isinstance(data, list | tuple):
        # Anything else is looked at item by item: NumPy would turn [1, "a"] into two strings.
        kinds = set(map(type, data))
        if kinds - PLAIN_NUMBERS and np.ma.MaskedArray in kinds:  # NumPy would drop rows' masks
            data = [_as_array(row) if np.ma.isMaskedArray(row) else row for row in data]
        return np.array(data, dtype=None if kinds <= PLAIN_NUMBERS else object)
    if hasattr(data, "filled") and isinstance(data, np.ma.MaskedArray):
        gap: Any = np.nan if data.dtype.kind in "fiub" else None
        return np.where(np.ma.getmaskarray(data), gap, data)
    if hasattr(data, "iloc") and all(t.kind in "fiub" for t in np.atleast_1d(data.dtypes)):
        return data.to_numpy(dtype=np.float64, na_value=np.nan)
    if hasattr(data, "iloc") and data.ndim == 2:
        _check_columns(data)
    array = np.asarray(data)
    if array.ndim == 0 and np.iterable(data) and not isinstance(data, str | bytes):
        raise TypeError(f"the data is a {type(data).__name__}: give a list, an array or a Series")
    return array


@dataclass(frozen=True)
class Support:
    """The values that a model can explain, such as `Support("share", 0, 1)`.

    Args:
        name: The kind of measurement, for messages.
        lower: The least value. Both ends are included, and neither lies beyond 1e100.
        upper: The greatest. For whole numbers the ends stop at 1e15.
        integral: Whether the model gives a probability mass to whole numbers, and not a density.
        remedy: What an error tells someone who gives another value. By default, the range.
    """

    name: str
    lower: float = -LARGEST_VALUE
    upper: float = LARGEST_VALUE
    integral: bool = False
    remedy: str = ""

    def __post_init__(self) -> None:
        if not self.lower <= self.upper:
            raise ValueError(f"lower is {self.lower} and upper {self.upper}: give the least first")
        own, most = vars(self), LARGEST_COUNT if self.integral else LARGEST_VALUE
        own["lower"], own["upper"] = max(self.lower, -most), min(self.upper, most)
        if not self.remedy:
            kind = "whole numbers" if self.integral else "values"
            own["remedy"] = f"give {kind} from {self.lower:g} to {self.upper:g}"

    def native(self) -> Any:
        """As a `bocpd_support`'s members."""
        return self.lower, self.upper, self.integral

    def series(self, data: Any, owner: str, shape: tuple[int, ...] = ()) -> Floats:
        """`as_series`, checked."""
        values = as_series(data, shape, owner)
        self.check(values, owner)
        return values

    def check(self, values: Floats, owner: str, first: int = 0) -> None:
        """Refuse the first value outside the support."""
        bad = lib.bocpd_find_invalid(
            [self.native()], doubles(np.ascontiguousarray(values)), values.size
        )
        if bad >= 0:
            value = float(values.flat[bad])
            remedy = "use NaN for a missing step" if np.isinf(value) else self.remedy
            raise UnsuitedError(
                f"{owner} cannot take {shown(value)} at "
                f"{_position(bad, values.shape, first)}: {remedy}"
            )


REAL = Support(
    "real",
    -LARGEST_VALUE,
    LARGEST_VALUE,
    False,
    "values must be within 1e100 of zero; rescale the data, or use NaN for a missing step",
)


@lru_cache(256)  # opening a filter asks more than once
def near(centres: Any, variance: float, sds: float = 1e50) -> Support:
    """Values close enough to the prior that no ratio to its variance can overflow."""
    reach = sds * variance**0.5
    low, high = max(min(centres) - reach, -LARGEST_VALUE), min(max(centres) + reach, LARGEST_VALUE)
    remedy = f"values must be from {low:g} to {high:g}; use a prior of the data's scale"
    return Support("real", low, high, False, f"{remedy}, or NaN for a missing step")


def as_series(data: Any, shape: tuple[int, ...], owner: str) -> Floats:
    """`data` as an array of shape `(steps, *shape)`."""
    values = as_floats(data)
    if values.shape == (0,):
        return values.reshape(0, *shape)
    if values.ndim == 1 and shape == (1,):
        return values[:, None]
    if values.ndim == 0 or values.shape[1:] != shape:
        wanted = f"(steps, {shape[0]})" if shape else "(steps,)"
        hint = "; pick one column, or use MultivariateNIW" if values.ndim == 2 and not shape else ""
        raise UnsuitedError(f"{owner} needs data of shape {wanted}, not {values.shape}{hint}")
    return values


def as_step(x: Any, shape: tuple[int, ...], owner: str, position: int) -> Floats:
    """One observation as a series of one step. One missing value stands for a missing row."""
    row = as_floats(x, position)
    if row.shape != shape and not (row.ndim == 0 and (shape == (1,) or np.isnan(row))):
        wanted = f"a row of {shape[0]} values" if shape else "one number"
        raise ValueError(
            f"{owner} takes {wanted} at position {position}, not shape {row.shape}; "
            "give several steps to batch_update"
        )
    return np.full((1, *shape), row)
