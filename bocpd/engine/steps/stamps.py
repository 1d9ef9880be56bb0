"""Times of any type, as numbers."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, NotNumericError
from ..observations import LARGEST_VALUE, PLAIN_NUMBERS, REAL, as_floats, is_missing

_SECOND = np.timedelta64(1, "s")
_EPOCH, _EPOCH_IN_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)

Moment = tuple[float, float, bool]


@dataclass(frozen=True)
class Stamps:
    """Times, with NaN for one that is not known.

    Attributes:
        at: The numbers given, or seconds for dates and durations.
        local: For dates, the seconds since 1970 on their own wall clock.
    """

    at: Floats
    local: Floats | None = None
    in_seconds: bool = False


def _seconds(times: Any, dtype: str = "M8[us]") -> Floats:
    return np.asarray(times, dtype=dtype).view("m8[us]") / _SECOND


def _of_date(time: datetime) -> Moment:
    """Through the base class, as pandas' own arithmetic is slow."""
    if time.tzinfo is None:
        return (at := datetime.__sub__(time, _EPOCH).total_seconds()), at, True
    since = datetime.__sub__(time, _EPOCH_IN_UTC)
    return since.total_seconds(), (since + (time.utcoffset() or timedelta())).total_seconds(), True


def moment_of(time: Any) -> Moment | None:
    """One time as the members of `Stamps`; or `None` if it is missing, or is no time."""
    if type(time) in PLAIN_NUMBERS:
        number = time if type(time) is int else float(time)
        return (float(number), math.nan, False) if abs(number) <= LARGEST_VALUE else None
    if isinstance(time, str):
        try:
            return _of_date(datetime.fromisoformat(time + "-01" * (len(time) == 7)))
        except ValueError:
            return None
    if isinstance(time, np.datetime64 | np.timedelta64):
        time = time.astype(f"{time.dtype.kind}8[us]").item()
        time = None if type(time) is int else time  # beyond the standard library's range
    elif hasattr(time, "to_timestamp"):  # a period
        time = time.to_timestamp()
    if isinstance(time, datetime):
        return _of_date(time) if time == time else None
    if isinstance(time, date):
        return _of_date(datetime(time.year, time.month, time.day))
    return (timedelta.total_seconds(time), math.nan, True) if isinstance(time, timedelta) else None


def _of_objects(times: Any, first: int) -> Stamps:
    """Dates and durations one by one, so that each keeps its own offset from UTC."""
    moments = list(map(moment_of, times))
    if not any(isinstance(t, str) or (m and m[2]) for t, m in zip(times, moments, strict=True)):
        return stamps_of(as_floats(times, first), first)
    for i, moment in enumerate(moments):
        if not (moment[2] if moment else is_missing(times[i])):
            raise NotNumericError(
                f"times has {times[i]!r} at position {first + i}: give numbers throughout, or "
                "dates, or text such as 2024-01-31T12:00"
            )
    at, local = np.transpose([m[:2] if m else (math.nan, math.nan) for m in moments]).copy()
    return Stamps(at, None if np.isnan(local).all() else local, True)


def stamps_of(times: Any, first: int = 0) -> Stamps:
    """From one time or a sequence: numbers, dates or durations. Positions count from `first`."""
    if isinstance(times, str) or not np.iterable(times):
        times = np.reshape(times, 1) if isinstance(times, np.generic | np.ndarray) else [times]
    if not hasattr(times, "dtype"):  # NumPy would turn [1, "a"] into two strings
        times = np.array(times, None if PLAIN_NUMBERS.issuperset(map(type, times)) else object)
    if times.ndim != 1:
        raise ValueError(f"times has shape {times.shape}: give one time a step")
    held = getattr(times, "array", times)  # what a Series or an index holds
    held = held.to_timestamp() if hasattr(held, "to_timestamp") else held
    if times.dtype.kind in "fiub":
        REAL.check(at := as_floats(times, first), "times", first)
        return Stamps(at)
    if held.dtype.kind == "m":
        return Stamps(_seconds(held, "m8[us]"), None, True)
    if getattr(held, "tz", None) is not None:
        return Stamps(_seconds(held.tz_convert(None)), _seconds(held.tz_localize(None)), True)
    if isinstance(held.dtype, np.dtype) and held.dtype.kind == "M":
        return Stamps(at := _seconds(held), at, True)
    return _of_objects(np.asarray(held, dtype=object), first)
