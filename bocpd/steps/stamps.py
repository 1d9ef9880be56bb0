"""Times of any type, as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import Floats, NotNumericError
from ..observations import REAL, as_floats

_SECOND = np.timedelta64(1, "s")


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


def _seconds(dates: Any) -> Floats:
    return np.asarray(dates, dtype="M8[us]").view("m8[us]") / _SECOND


def _parsed(times: Any, first: int) -> Any:
    """An index of dates or durations, or an array of numbers."""
    import pandas as pd

    index = pd.Index(times)
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if index.dtype.kind in "mM":
        return index
    if index.inferred_type not in ("string", "date", "datetime", "datetime64"):
        return as_floats(np.asarray(times, dtype=object), first)
    dates = pd.to_datetime(index, format="ISO8601", utc=True, errors="coerce")
    if (unread := dates.isna() & index.notna()).any():
        i = int(unread.argmax())
        raise NotNumericError(
            f"times has {index[i]!r} at position {first + i}: give numbers, dates, or text such "
            "as 2024-01-31T12:00"
        )
    return dates


def stamps_of(times: Any, first: int = 0) -> Stamps:
    """From one time or a sequence: numbers, dates or durations. Positions count from `first`."""
    if isinstance(times, str) or not np.iterable(times):
        times = np.reshape(times, 1) if isinstance(times, np.generic | np.ndarray) else [times]
    held: Any = times if hasattr(times, "dtype") else np.array(times)
    if held.ndim != 1:
        raise ValueError(f"times has shape {held.shape}: give one time a step")
    if not isinstance(held.dtype, np.dtype) or held.dtype.kind in "OUS":
        held = _parsed(times, first)
    if held.dtype.kind == "m":
        return Stamps(np.asarray(held) / _SECOND, None, True)
    if held.dtype.kind != "M":
        at = as_floats(held, first)
        REAL.check(at, "times", first)
        return Stamps(at)
    if getattr(held, "tz", None) is None:
        return Stamps(at := _seconds(held), at, True)
    return Stamps(_seconds(held.tz_convert(None)), _seconds(held.tz_localize(None)), True)
