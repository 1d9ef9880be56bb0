"""From times to the steps that elapse between them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real
from typing import Any, Self

import numpy as np

from ..checks import Floats, NotNumericError, check_number
from .stamps import Stamps, stamps_of

DAY = 86400.0
MONTH = 365.2425 / 12 * DAY
BUSINESS_DAY = "business day"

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
        if (duration := pd.Timedelta(spacing)) > pd.Timedelta(0):
            return str(duration).removesuffix(" 00:00:00")
    except (TypeError, ValueError):
        pass
    raise NotNumericError(
        f"spacing is {spacing!r}: give a number, a duration such as '15min', or {BUSINESS_DAY!r}"
    )


def _days(local: Floats) -> Any:
    return (local // DAY).astype(np.int64).view("M8[D]")


def _gaps(at: Floats, local: Floats | None) -> Floats:
    """A day is a day, though the clocks change."""
    gaps = at[1:] - at[:-1]
    if local is None or local is at:
        return gaps
    walls = local[1:] - local[:-1]
    return np.where((walls % DAY == 0) & (walls > 0), walls, gaps)


def _whole_months(local: Floats) -> Floats:
    """The months between dates that have the same place in theirs, counted from either end, in
    days or in business days. NaN between any others."""
    day = _days(local)
    month = day.astype("M8[M]")
    first, end = month.astype("M8[D]"), (month + 1).astype("M8[D]")
    places = [day - first, end - day, np.busday_count(first, day), np.busday_count(day, end)]
    alike = np.any([place[1:] == place[:-1] for place in places], axis=0)
    months = np.diff(month).astype(float)
    return np.where(alike & (np.diff(local) % DAY == 0) & (months > 0), months, np.nan)


def usual_spacing(times: Any) -> Spacing:
    """The median gap between sorted `times`, or `None` if they are evenly spaced."""
    stamps = stamps_of(times)
    known = ~np.isnan(stamps.at)
    local = None if stamps.local is None else stamps.local[known]
    gaps = _gaps(stamps.at[known], local)
    if not gaps.any() or (Clock().read(stamps, 0)[0] == 1).all():
        return None
    median = float(np.quantile(gaps[gaps > 0], 0.5, method="lower"))
    if local is not None and median == DAY and np.is_busday(_days(local)).all():
        return BUSINESS_DAY
    return check_spacing(f"{median:.6f}s" if stamps.in_seconds else median)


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
        fresh = vars(Clock.of(None))
        return {name: v for name, v in vars(self).items() if v == v and v != fresh[name]}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        """The reverse of `saved`."""
        for name, value in saved.items():
            check_number(
                f"the clock's {name}", value + 0, 1e-300 if name == "unit" else -1e101, 1e101
            )
        return cls(**saved)

    def _steps_between(
        self, at: Floats, local: Floats | None, adjacent: Any
    ) -> tuple[Floats, Self]:
        """The gaps between known times, in steps; NaN until there is a unit."""
        gaps, unit, skips = _gaps(at, local), self.unit, self.skips_weekends
        spans = gaps
        if local is not None and skips and not unit < DAY:
            days = _days(local)
            working = np.logical_and.accumulate(np.is_busday(days))
            skips = bool(working[-1])
            spans = np.where(
                working[1:],
                gaps - DAY * (np.diff(days).astype(int) - np.busday_count(days[:-1], days[1:])),
                gaps,
            )
        learnt = 0
        if math.isnan(unit):
            if not (usable := adjacent & (gaps > 0)).any():
                return np.full(len(gaps), np.nan), replace(self, skips_weekends=skips)
            learnt = int(usable.argmax())
            unit = float(DAY if spans[learnt] == DAY else gaps[learnt])
        steps = (spans if unit == DAY else gaps) / unit
        whole = np.rint(steps)
        rounding = (whole + 1) * 4 * np.spacing(np.abs(at[1:])) / unit
        exact = np.abs(steps - whole) <= np.minimum(rounding, 1e-3)
        steps = np.where(exact, whole, steps)
        if (
            local is not None
            and (months := round(unit / MONTH))
            and abs(unit - months * MONTH) < 4 * DAY
        ):
            calendar = _whole_months(local) / months
            steps = np.where(exact | np.isnan(calendar), steps, calendar)
        steps[:learnt] = np.nan
        return steps, replace(self, unit=unit, skips_weekends=skips)

    def read(self, stamps: Stamps, step: int, first: int = 0) -> tuple[Floats, Self]:
        """The steps that elapse before each of `stamps`, and the clock after them.

        The first of them is the stream's `step`. A step with no time takes one step.
        """
        elapsed, known = np.ones(len(stamps.at)), np.flatnonzero(stamps.at == stamps.at)
        if not len(known):
            return elapsed, self
        if self.in_seconds is not None and self.in_seconds != stamps.in_seconds:
            kinds = ["numbers", "dates"][:: 1 if stamps.in_seconds else -1]
            raise ValueError(
                f"times has {kinds[1]} at position {first + known[0]}, but the spacing or the "
                f"earlier times are {kinds[0]}: give {kinds[0]} throughout"
            )
        begun = int(self.last == self.last)

        def joined(last: float, values: Any) -> Any:
            return np.concatenate([[last], values]) if begun else values

        at, places = joined(self.last, stamps.at[known]), joined(self.last_step, known + step)
        local = None if stamps.local is None else joined(self.last_local, stamps.local[known])
        later = known[1 - begun :]
        if (backward := at[1:] < at[:-1]).any():
            i = int(backward.argmax())
            new, old = (
                np.datetime64(round(v * 1e6), "us") if local is not None else v
                for v in at[[i + 1, i]]
            )
            raise ValueError(
                f"times runs backward at position {first + later[i]}, from {old} to {new}: give a "
                "stream its steps in time order"
            )
        untimed = places[1:] - places[:-1] - 1
        steps, clock = self._steps_between(at, local, untimed == 0)
        tied = np.where(at[1:] == at[:-1], 0.0, 1.0)
        elapsed[later] = np.where(steps == steps, np.maximum(steps - untimed, 0), tied)
        return elapsed, replace(
            clock,
            in_seconds=stamps.in_seconds,
            last=float(at[-1]),
            last_local=math.nan if local is None else float(local[-1]),
            last_step=int(places[-1]),
        )
