"""Where the steps lie in time, and how long a cycle is in the user's own units."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from ...engine.steps.clock import DAY, Clock, check_spacing, usual_spacing
from ...engine.steps.stamps import stamps_of
from ...plumbing.checks import Floats, NotNumericError, check_number
from . import constants as tuned
from .fits import NO_CUTS, Pieces
from .robust import dot, middle, rms

YEAR = 365.2425 * DAY
_UNITS = {"year": YEAR, "week": 7 * DAY, "day": DAY, "hour": 3600.0, "minute": 60.0, "second": 1.0}

Period = float | str | list[Any] | bool | None
"""In steps, or a duration as text, or a list of those; `False` for no cycle; `None` to find any."""


@lru_cache(64)
def _seconds(duration: str) -> float:
    count, _, unit = duration.lower().removesuffix("s").rpartition(" ")
    if unit in ("year", "month", "week", "day", "hour"):
        return float(count or 1) * _UNITS.get(unit, YEAR / 12)
    return Clock.of(check_spacing(duration)).unit


def check_period(period: Any) -> Period:
    """As plain values, which a saved file can hold."""
    if period is None or period is False:
        return period
    if isinstance(period, list | tuple):
        return [check_period(each) for each in period if each not in (None, False)]
    if isinstance(period, Real) and not isinstance(period, np.timedelta64):
        return check_number("period", period, 2, 1e9)
    with suppress(TypeError, ValueError, OverflowError):
        text = period.strip() if isinstance(period, str) else str(check_spacing(period))
        if 0 < _seconds(text) < math.inf:
            return text
    raise NotNumericError(
        f"period is {period!r}: give a number of steps, a duration such as '1 day', or False"
    )


@dataclass(frozen=True)
class Periods:
    """In steps: those that the user gave, or else `None` and those that the dates suggest.

    A few turns through flat levels are more likely changes, so each level needs `turns_a_level`.
    """

    given: Sequence[float] | None = None
    suggested: Sequence[float] = ()
    turns_a_level: float = field(default_factory=lambda: tuned.TURNS)

    def exact(self, period: float) -> bool:
        return self.given is not None or period in self.suggested

    def scaled(self, factor: float) -> "Periods":
        """In steps of which so many make one of their own."""
        given = self.given and [period * factor for period in self.given]
        return replace(self, given=given, suggested=[period * factor for period in self.suggested])


@dataclass(frozen=True)
class Timeline:
    """How long a step is: `seconds` if the times are dates, and else NaN."""

    seconds: float = math.nan
    business_days: bool = False

    @classmethod
    def of(cls, clock: Clock) -> "Timeline":
        if not clock.in_seconds or math.isnan(clock.unit):  # a step has no length before a gap
            return cls()
        months = round(12 * clock.unit / YEAR)
        if months and abs(clock.unit - months * YEAR / 12) < 4 * DAY:
            return cls(months * YEAR / 12)
        return cls(clock.unit, clock.unit == DAY and clock.skips_weekends)

    def _steps(self, seconds: float) -> float:
        steps = seconds / self.seconds * (5 / 7 if self.business_days and seconds >= 7 * DAY else 1)
        return float(round(steps)) if abs(steps - round(steps)) < 1e-6 * steps else steps

    def periods(self, period: Period) -> Periods:
        """From a checked `period`. Dates suggest a day, a week and a year."""
        dated = self.seconds == self.seconds
        if period is None:
            return Periods(None, [self._steps(s) for s in (DAY, 7 * DAY, YEAR) if dated])
        given = []
        for each in period if isinstance(period, list) else [period] * bool(period):
            if isinstance(each, str) and not dated:
                raise ValueError(
                    "period is a duration, but the data has no dates: give it in steps, or give "
                    "times= or an index of dates"
                )
            given.append(self._steps(_seconds(each)) if isinstance(each, str) else each)
            if given[-1] < 2:
                raise ValueError(f"period is {given[-1]:.3g} steps: give one of at least 2")
        return Periods(given)

    def words(self, steps: float) -> str:
        """Such as "1 day", or "50.3 steps"."""
        seconds = steps * self.seconds * (7 / 5 if self.business_days else 1)
        counts = {unit: seconds / size for unit, size in _UNITS.items() if seconds >= 0.99 * size}
        whole = {unit: round(n) for unit, n in counts.items() if abs(n - round(n)) < 0.005}
        unit, count = next(iter((whole or counts or {"step": steps}).items()))
        return f"{count:,.4g} {unit}{'s' * (count != 1)}"


def climbs_by_row(positions: Floats, x: Floats) -> bool:
    """Whether rows of one time climb as fast as the series does, so their times were cut short."""
    rows = np.flatnonzero(x == x).astype(float)
    x, cuts = x[x == x], np.flatnonzero(np.diff(positions[x == x])) + 1
    if len(x) < len(cuts) + tuned.LASTING:
        return False
    r, time = Pieces.of(x, cuts).residuals, Pieces.of(rows, cuts).residuals
    within, overall = dot(r, time) / dot(time, time), Pieces.of(x, NO_CUTS, rows).slopes[0]
    doubt = rms(r - within * time) / math.sqrt(dot(time, time))
    return bool(abs(within) > tuned.FAR * doubt and abs(overall - within) < abs(within) / 2)


def place(times: Any, values: Floats) -> tuple[Floats, Timeline]:
    """Each step's position, in steps of the usual length."""
    if times is None:
        return np.arange(len(values), dtype=float), Timeline()
    elapsed, clock = Clock.of(usual_spacing(times)).read(stamps_of(times), 0)
    positions, timeline = np.minimum(elapsed, 1e9).cumsum() - elapsed[0], Timeline.of(clock)
    columns = values.reshape(len(values), -1).T
    if elapsed[1:].all() or not any(climbs_by_row(positions, x) for x in columns):
        return positions, timeline
    # Each row is now a step. A gap also takes the rows that the times on either side of it lack.
    ticks, first, counts = np.unique(positions, return_index=True, return_counts=True)
    rows, gaps, moves = middle(counts.astype(float)), np.diff(ticks), np.ones(len(values))
    moves[first[1:]] += (gaps > 1.5) * (rows * (gaps + 1) - counts[1:] - counts[:-1]).clip(0)
    return moves.cumsum() - 1, replace(timeline, seconds=timeline.seconds / rows)
