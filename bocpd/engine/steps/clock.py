"""From times to the steps that elapse between them. `c_kernels/src/clock.c` has the rules."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any, Self

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...plumbing.checks import Floats, NotNumericError, check_number
from ..observations import shown
from .stamps import Stamps, moment_of, stamps_of

DAY = 86400.0
BUSINESS_DAY = "business day"
_CLOCK = ffi.typeof("bocpd_clock *")

Spacing = float | str | None
"""The time that counts as one step: a number, a duration as text, or `BUSINESS_DAY`."""


def check_spacing(spacing: Any) -> Spacing:
    """A number, or any duration as text, which a saved file can hold."""
    if spacing is None or (isinstance(spacing, str) and spacing == BUSINESS_DAY):
        return spacing
    if isinstance(spacing, Real) and not isinstance(spacing, np.timedelta64):
        return check_number("spacing", spacing, 1e-100, 1e100)
    import pandas as pd

    try:
        # pandas would read "5" as nanoseconds, and the "MS" of month starts as milliseconds.
        plain = not (isinstance(spacing, str) and re.search(r"^[\d. ]*$|MS", spacing))
        if plain and (duration := pd.Timedelta(spacing)) > pd.Timedelta(0):
            return str(duration).removesuffix(" 00:00:00")
    except (TypeError, ValueError):
        pass
    raise NotNumericError(
        f"spacing is {spacing!r}: give a number, a duration such as '15min', '30D' for a month, "
        f"or {BUSINESS_DAY!r}"
    )


def usual_spacing(times: Any) -> Spacing:
    """The median gap between sorted `times`, or `None` if they are evenly spaced."""
    stamps = stamps_of(times)
    elapsed, clock = Clock().read(stamps, 0)
    gaps = np.diff(stamps.at)
    if (elapsed == 1).all() or not len(gaps := gaps[gaps > 0]):
        return None
    median = float(np.quantile(gaps, 0.5, method="lower"))
    if stamps.local is not None and median == DAY and clock.skips_weekends:
        return BUSINESS_DAY
    return check_spacing(f"{round(median * 1e6)}us" if stamps.in_seconds else median)


@dataclass(frozen=True)
class Clock:
    """What a stream remembers of its times.

    Attributes:
        unit: The time that counts as one step. If NaN, the first gap will.
        in_seconds: Whether the times are dates or durations; `None` before any.
        skips_weekends: With a unit of a day, until a date falls on a weekend.
        last: The latest time.
        last_local: The same on its wall clock, if it is a date.
        last_step: The step that had it.
    """

    unit: float = math.nan
    in_seconds: bool | None = None
    skips_weekends: bool = True
    last: float = math.nan
    last_local: float = math.nan
    last_step: int = -1

    @classmethod
    @lru_cache(64)
    def of(cls, spacing: Spacing) -> Self:
        if not isinstance(spacing, str):
            return cls() if spacing is None else cls(spacing, False)
        if spacing == BUSINESS_DAY:
            return cls(DAY, True)
        import pandas as pd

        return cls(pd.Timedelta(spacing).total_seconds(), True, False)

    def saved(self) -> dict[str, Any]:
        """What differs from a clock that has read nothing."""
        if self is Clock.of(None):
            return {}
        fresh = vars(Clock.of(None))
        return {name: v for name, v in vars(self).items() if v == v and v != fresh[name]}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """The reverse of `saved`."""
        for name, value in saved.items():
            check_number(
                f"the clock's {name}", value + 0, 1e-300 if name == "unit" else -1e101, 1e101
            )
        return cls(**saved) if saved else cls.of(None)

    def _native(self) -> Any:
        held = self.unit, self.skips_weekends, self.last, self.last_local, self.last_step
        return ffi.new(_CLOCK, held)

    def _after(self, c: Any, in_seconds: bool) -> Self:
        return type(self)(c.unit, in_seconds, c.skips_weekends, c.last, c.last_local, c.last_step)

    def read(self, stamps: Stamps, step: int, first: int = 0) -> tuple[Floats, Self]:
        """The steps that elapse before each of `stamps`, and the clock after them.

        The first of them is the stream's `step`. A step with no time takes one step.
        """
        at, elapsed, c = stamps.at, np.empty(len(stamps.at)), self._native()
        mixed = self.in_seconds not in (None, stamps.in_seconds)
        if mixed and len(known := np.flatnonzero(at == at)):
            kinds = ["numbers", "dates"][:: 1 if stamps.in_seconds else -1]
            raise ValueError(
                f"times has {kinds[1]} at position {first + known[0]}, but the spacing or the "
                f"earlier times are {kinds[0]}: give {kinds[0]} throughout"
            )
        local = ffi.NULL if stamps.local is None else doubles(stamps.local)
        if (i := lib.bocpd_read_clock(c, doubles(at), local, len(at), step, doubles(elapsed))) >= 0:
            old, new = (
                (shown(c.last), shown(at[i]))
                if stamps.local is None
                else (_date(c.last_local), _date(stamps.local[i]))
            )
            raise ValueError(
                f"times runs backward at position {first + i}, from {old} to {new}: give a "
                "stream its steps in time order"
            )
        return elapsed, self._after(c, stamps.in_seconds) if c.last_step >= step else self

    def tick(self, time: Any, step: int) -> tuple[float, Self]:
        """`read` for one time. The result is below 0 where that is needed, as for any error."""
        at, local, in_seconds = moment_of(time) or (math.nan, math.nan, None)
        if in_seconds is None or self.in_seconds not in (None, in_seconds):
            return -1, self
        return lib.bocpd_tick(c := self._native(), at, local, step), self._after(c, in_seconds)


def _date(local: float) -> str:
    whole = (
        np.datetime64(round(local * 1e6), "us") if local == local else np.datetime64("NaT", "us")
    )
    return np.datetime_as_string(whole, "auto")
