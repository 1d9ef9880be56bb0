"""Dates, where they are certain, and the order of rows in time."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np

from .cells import CLOCK, MISSING, MONTH, Column, kind_of
from .options import Options

_TIME = r"(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?(Z|[-+]\d\d:?\d\d|)"
_ALIGNED = re.compile(r"(?:\d{4}[-/]\d\d[-/]\d\d|(\d\d[-/.]\d\d[-/.]\d{4}))" + _TIME, re.A)
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d?\b|\d{8}(T|$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
# Jan-20 and 10:00 name no year, and a parser would make one up.
_COMPLETE = re.compile(rf"(?!.*[QW]\d).*\b\d{{4}}(?!\d).*|\d\d?[- ]{MONTH}[- ]\d\d\b.*", re.I)
_ZONE = re.compile(r"(?:[-+]\d\d(?::?\d\d)?|(?<![A-Z])(?![AP]M)[A-Z]+)$", re.M)
_OFFSET = r"( ?(?:Z|(?:GMT|UTC)?[-+]\d\d:?\d\d|GMT|UTC)|)"
# What follows the day: a time and a zone. `date` and git put the year, and git the zone, after.
_TIMED = re.compile(
    r"(?: |^:|(?<=/\d{4}):)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?i: ?[ap]m)?)"
    rf"{_OFFSET}(?:(?<=[-+]\d{{4}}) [A-Z]{{3,5}})?( \d{{4}}|){_OFFSET} *$"
)
_CLOCKS = "ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "mixed"
_NAMED = re.compile(r" [A-Z]{3,4}$|(?<=:\d\d| [AP]M) [A-Z]{3,4}(?= \d{4}$)")  # a zone
_PERIOD = r"(?i)^(\d{4})\W?[QWM](\d+)$|^Q(\d)\W(\d{4})$"  # in the order of a year's days
_EPOCH = np.datetime64(0, "s")


def parse_dates(column: Column, options: Options) -> tuple[Any, Any]:
    """The dates, in UTC if they have a zone, and that zone. None for those better kept as text."""
    with suppress(ValueError):
        return _from_aligned(cells := column.cells.tolist(), options.day_first)
    if _YEAR_FIRST.match(cells[0]) and not {"now", "today"}.intersection(cells):
        with suppress(ValueError):
            return _to_dates(cells, "ISO8601")
    if timed := _TIMED.search(cells[0]):
        with suppress(ValueError):
            return _from_parts(column, timed[0], options)
    return _parse_each(column, options)


def _from_parts(column: Column, ending: str, options: Options) -> tuple[Any, Any]:
    """A long file repeats its days and its times of day, so each is parsed only once.

    `ending` is what follows the day in the first cell.
    """
    from pandas import factorize

    cells, mark, count = column.cells.tolist(), ending[0], ending.count(ending[0])
    days = np.array([cell.rsplit(mark, count)[0] for cell in cells], object)
    at, ends = factorize(np.fromiter(map(str.removeprefix, cells, days), object))
    parts: Any = [*map(_TIMED.match, filter(None, ends))]
    if not all(parts) or ":" in "".join(days):
        raise ValueError("not one spelling")
    at = np.where(ends != "", np.cumsum(ends != "") - 1, -1)[at]  # a day may stand alone
    if any(years := [part[3] for part in parts]):
        days += np.array([*years, ""], object)[at]
    clocks = (part[1] + part[2] + part[4] for part in parts)
    text = re.sub(" ?(GMT|UTC)(?=[-+])", "", "\n".join(clocks))  # a parser would turn the sign
    text = re.sub(" ?(GMT|UTC)", "Z", text).replace(",", ".")
    times, zone = _to_dates([f"1970-01-01 {clock}" for clock in text.split("\n")])
    _, firsts, codes = np.unique(factorize(days)[0], return_index=True, return_inverse=True)
    if (dates := _parse_each(replace(column, cells=days).take(firsts), options)[0]) is None:
        return None, None
    return dates[codes] + (np.append(times, _EPOCH) - _EPOCH)[at], zone


def _from_aligned(cells: list[str], day_first: bool | None) -> tuple[Any, Any]:
    """The quick way for cells that differ only in digits, with which a stream needs no pandas."""
    codes = np.frombuffer("\n".join([*cells, ""]).encode(), np.uint8).reshape(len(cells), -1)
    shape, marks = _ALIGNED.fullmatch(cells[0]), codes[0] - 48 > 9
    marks[(end := shape.start(2) if shape else 0) :] = True
    if not shape or (shape[1] and day_first is None) or (codes[:, marks] != codes[0, marks]).any():
        raise ValueError("not one plain spelling")
    iso = codes[:, :end].copy()
    if shape[1]:
        iso[:, :10] = codes[:, [6, 7, 8, 9, 2, *((3, 4, 2, 0, 1) if day_first else range(5))]]
    iso[:, [4, 7]], zone = ord("-"), datetime.fromisoformat(f"2000-01-01T00{shape[2]}").tzinfo
    offset = np.timedelta64(zone.utcoffset(None) if zone else 0, "us")
    return iso.view(f"S{end}")[:, 0].astype("M8[us]") - offset, zone


def _to_dates(cells: list[str], *spellings: str) -> tuple[Any, Any]:
    """An index has one zone, but offsets change with daylight saving: so read them in UTC."""
    import pandas as pd

    zones = _ZONE.findall("\n".join(ends := {cell[-6:] for cell in cells if ":" in cell}))
    named = {*filter(str.isalpha, zones)} - {"Z", "UTC", "GMT"}  # EST has several meanings
    if len(zones) in (0, len(ends)) and not named:
        for spelling in spellings or _CLOCKS:
            with suppress(ValueError, OverflowError):
                dates = pd.to_datetime(cells, format=spelling, utc=bool(zones), cache=False)
                one = len({*zones}) == 1 and pd.Timestamp(f"2000-01-01 00:00 {zones[0]}").tz
                return dates.tz_localize(None).to_numpy(), one or dates.tz
    raise ValueError("some dates have no sure place in time")


def _parse_each(column: Column, options: Options) -> tuple[Any, Any]:
    cells = ["" if c.lower() in MISSING else c.rstrip(",") for c in map(str.strip, column.cells)]
    for i, cell in enumerate(cells):
        if cell and not _YEAR_FIRST.match(cell) and kind_of(cell) != "date":
            raise ValueError(f"{column.describe(i)} is not a date: check --time and --skip-footer")
    parts = {i: part for i, part in enumerate(map(_YEAR_LAST.fullmatch, cells)) if part}
    if options.day_first is None:  # a field above 12 settles it, and points put the day first
        fields = [(int(part[1]), int(part[3])) for part in parts.values()]
        options.day_first = next((a > 12 for a, b in fields if max(a, b) > 12), None)
    for i, (a, mark, b, year, clock) in ((i, part.groups()) for i, part in parts.items()):
        if options.day_first is None and int(a) != int(b) and mark != ".":
            doubt = "may have the day or the month first, so the labels stay as written"
            options.warn(column.describe(i), f"{doubt}: give --day-first or --month-first")
            return None, None
        day, month = (b, a) if options.day_first is False else (a, b)
        century = "" if year[2:] else "20" if year < "69" else "19"  # the POSIX rule
        cells[i] = f"{century}{year}-{month:0>2}-{day:0>2}{clock}"
    if not all(_COMPLETE.fullmatch(c) or _YEAR_FIRST.match(c) for c in cells if c):
        return None, None
    with suppress(ValueError):
        return _to_dates(cells)
    good, bad = 0, len(cells) - 1
    while good < bad:  # find the first such cell by halves
        try:
            _to_dates([next(filter(None, cells)), *cells[good : (half := (good + bad) // 2) + 1]])
            good = half + 1
        except ValueError:
            bad = half
    at = next((i for i in range(bad, len(cells)) if cells[i]), bad)
    options.warn(column.describe(at), "is no sure time, so the labels stay as written")
    return None, None


def _guess(cells: Any, spelling: str, day_first: bool) -> np.ndarray:
    import pandas as pd

    cells = [re.sub(_PERIOD, r"\1\4-\2\3", _NAMED.sub("", c.strip())) for c in cells]
    dates = pd.to_datetime(cells, "coerce", day_first, utc=True, format=spelling)
    return dates.tz_localize(None).to_numpy()


@lru_cache(maxsize=16)
def comes_twice(hour: np.datetime64) -> bool:
    """Whether some zone's clocks go back over this hour, which they do only at night."""
    from zoneinfo import ZoneInfo, available_timezones

    start: Any = hour.item()
    zones = () if 4 < start.hour < 21 else available_timezones()
    times = (start.replace(minute=45, tzinfo=ZoneInfo(name)) for name in zones)
    return any(time.timestamp() < time.replace(fold=1).timestamp() for time in times)


def held_over_clock_change(times: np.ndarray, before: Any) -> np.ndarray:
    """Local times, which stand still while the hour that summer time ends on comes again.

    `before` is the latest time so far, or NaT. Any other step back stays as it is.
    """
    latest = np.fmax(np.fmax.accumulate(times), before)
    if not len(back := np.flatnonzero(times < latest)):
        return times
    times = times.astype(latest.dtype)
    for i in back.tolist():
        near = latest[i] - times[i] < np.timedelta64(1, "h")
        if not (near and comes_twice(times[i].astype("M8[h]"))):
            break
        times[i] = latest[i]
    return times


def order_over_clock_change(times: np.ndarray) -> np.ndarray | None:
    """Of local times that run one way but for the repeated hour, which only their order tells from
    the first. For any others it is `None`."""
    for order in (rows := np.arange(len(times))), rows[::-1]:
        held = held_over_clock_change(own := times[order], own[0])
        if (held > own).any() and not (held[1:] < held[:-1]).any():
            return order
    return None


def time_order(
    label: Column, times: Any, series: Any, options: Options, local: bool = False
) -> np.ndarray:
    """The rows with each of `series` sorted by time. One with no time follows the row above it.

    `local` says that the times are dates with no zone.
    """
    ways, order = [] if times is None else [times], np.arange(len(label.cells))
    if times is None and label.kind == "date" and len(set(label.cells)) <= 20_000:
        spellings = ("%b-%y", False), ("%Y-%j", False), ("mixed", False), ("mixed", True)
        ways = [x for way in spellings if not np.isnat(x := _guess(label.cells, *way)).any()]
    for at in [order[rows].copy() for rows in series if ways]:
        known = (first := ways[0][at]) == first
        above = np.maximum.accumulate(np.where(known, np.arange(len(at)), known.argmax()))
        keys = [way[at[above]] for way in ways]
        if not all((key[1:] < key[:-1]).any() for key in keys):
            continue
        if local and (own := order_over_clock_change(keys[0])) is not None:
            order[at] = at[own]
            continue
        sorts = [np.argsort(key, kind="stable") for key in keys]
        falling = [s for s, key in zip(sorts, keys, strict=True) if (key[1:] <= key[:-1]).all()]
        # A month's number or a time of day comes round again, and only a reversal is then safe.
        dated = first.dtype.kind == "M" and (times is not None or _YEAR_LAST.match(label.cells[0]))
        counted = first.dtype.kind != "M" and len(np.unique(first)) > len(at) / 2
        if falling or ((dated or counted) and all((s == sorts[0]).all() for s in sorts)):
            order[at] = at[(falling or sorts)[0]]
        elif not CLOCK.fullmatch(str(label.cells[0])):
            back = label.describe(at[1 + np.argmax(keys[0][1:] < keys[0][:-1])])
            options.warn(back, "goes back in time or starts again, and the rows keep their order")
    return order
