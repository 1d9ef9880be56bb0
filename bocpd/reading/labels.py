"""A column as time labels: dates where they are certain, and otherwise what the file says."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from .cells import CLOCK, MISSING, MONTH, kind_of
from .column import Column
from .options import warn
from .values import parse_values

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d\d?\b|\d{8}(T|$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
# Jan-20 and 10:00 name no year, and a parser would make one up.
_COMPLETE = re.compile(rf".*\b\d{{4}}(?!\d)(?!.*[QW]\d).*|\d\d?[- ]{MONTH}[- ]\d\d\b.*", re.I)


def parse_labels(
    column: Column, decimal: str | None, hint: str | None, day_first: bool | None
) -> pd.Index:
    labels = (
        _convert(column, decimal, hint, day_first) if column.is_text else pd.Index(column.cells)
    )
    if labels.hasnans and column.kind != "text":
        warn(f"{column.describe(int(labels.isna().argmax()))} is no time label; the row is kept")
    _check_order(column, labels)
    return labels.rename(column.name or None)


def _convert(
    column: Column, decimal: str | None, hint: str | None, day_first: bool | None
) -> pd.Index:
    if column.kind == "date" or column.is_compact_date:
        dates = _parse_dates(column, day_first)
        if dates is not None:
            return dates
    elif column.kind == "number":
        with suppress(ValueError, OverflowError):
            return pd.Index(column.cells.astype(np.int64))
        times = parse_values(column, decimal, hint)
        whole = (times % 1 == 0).all() and np.abs(times).max() < 2**53
        return pd.Index(times.astype(np.int64) if whole else times)
    return pd.Index([cell.strip() for cell in column.cells])


def _parse_dates(column: Column, day_first: bool | None) -> pd.DatetimeIndex | None:
    """Return None for dates that are better kept as text."""
    if _YEAR_FIRST.match(column.cells[0]) and not {"now", "today"}.intersection(column.cells):
        with suppress(ValueError):
            return pd.DatetimeIndex(pd.to_datetime(column.cells, format="ISO8601", cache=False))
    if column.lines is not None and (parts := _split_clock(column.cells)):
        # A long file repeats its days and its times of day, so each is parsed only once.
        days, times = parts
        codes, distinct = pd.factorize(days)
        lines = column.lines[np.unique(codes, return_index=True)[1]]
        distinct = np.array([day.rstrip(",") for day in distinct], dtype=object)
        dates = _parse_each(replace(column, cells=distinct, lines=lines), day_first)
        return None if dates is None else dates.take(codes) + times
    return _parse_each(column, day_first)


def _split_clock(cells: np.ndarray) -> tuple[np.ndarray, pd.TimedeltaIndex] | None:
    """Each cell's day as text, and its time of day, if all end in a plain clock time or none."""
    clock = CLOCK.search(cells[0])
    if clock is None or clock.end() < len(cells[0]) or not clock[0].startswith(" "):
        return None
    spaces = clock[0].count(" ")
    days = [cell.rsplit(" ", spaces)[0] for cell in cells]
    codes, clocks = pd.factorize(np.fromiter(map(str.removeprefix, cells, days), object))
    if not all(map(CLOCK.fullmatch, filter(None, clocks))) or ":" in "".join(days):
        return None
    dated = ["2000-01-01" + (clock or " 00:00") for clock in clocks]
    for spelling in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "mixed"):
        with suppress(ValueError):
            times = pd.to_datetime(dated, format=spelling)
            return np.array(days, dtype=object), (times - times.normalize()).take(codes)
    return None


def _parse_each(column: Column, day_first: bool | None) -> pd.DatetimeIndex | None:
    cells = [cell.strip() for cell in column.cells]
    cells = ["" if cell.lower() in MISSING else cell for cell in cells]
    for i, cell in enumerate(cells):
        if cell and not _YEAR_FIRST.match(cell) and kind_of(cell) != "date":
            raise ValueError(
                f"{column.describe(i)} is not a date: correct it, or check --time and --skip-footer"
            )
    parts = [_YEAR_LAST.fullmatch(cell) for cell in cells]
    if any(parts):
        if day_first is None:
            day_first = _find_day_first(column, parts)
        if day_first is None:
            return None
        cells = [_to_iso(p, day_first) if p else c for c, p in zip(cells, parts, strict=True)]
    if not all(_COMPLETE.fullmatch(c) or _YEAR_FIRST.match(c) for c in cells if c):
        return None
    for spelling in ("ISO8601", "mixed"):
        with suppress(ValueError, OverflowError):
            return _to_dates(cells, spelling)
    failed = np.asarray(pd.to_datetime(cells, format="mixed", errors="coerce", utc=True).isna())
    i = int((failed & (np.array(cells, dtype=object) != "")).argmax())
    warn(
        f"{column.describe(i)} cannot be placed in time, so the labels stay as written: "
        "correct it, or check --day-first/--month-first"
    )
    return None


def _to_dates(cells: list[str], spelling: str) -> pd.DatetimeIndex:
    # Offsets change with daylight saving, and an index has one zone.
    zones = {re.sub(r"^.*?:\d\d(\.\d+)? ?(?=[-+Z]|$)", "", c[-16:]) for c in cells if ":" in c}
    shifting = len(zones) > 1 and all(re.fullmatch(r"Z|[-+][\d:]+", zone) for zone in zones)
    return pd.DatetimeIndex(pd.to_datetime(cells, format=spelling, utc=shifting))


def _to_iso(date: re.Match[str], day_first: bool) -> str:
    first, _, second, year, clock = date.groups()
    day, month = (first, second) if day_first else (second, first)
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year  # the POSIX rule
    return f"{year}-{month:0>2}-{day:0>2}{clock}"


def _find_day_first(column: Column, parts: list[re.Match[str] | None]) -> bool | None:
    """A field above 12 settles the order. Dates with points put the day first."""
    dates = [(i, int(p[1]), int(p[3]), p[2]) for i, p in enumerate(parts) if p]
    for _, first, second, _ in dates:
        if max(first, second) > 12:
            return first > 12
    doubtful = [i for i, first, second, mark in dates if first != second and mark != "."]
    if not doubtful:
        return True
    warn(
        f"{column.describe(doubtful[0])} may have the day or the month first, so the labels "
        "stay as written: give --day-first or --month-first"
    )
    return None


def _check_order(column: Column, labels: pd.Index) -> None:
    if column.kind == "text" or pd.api.types.is_string_dtype(labels):
        return
    known = np.flatnonzero(labels.notna())
    times = labels[known]
    if times.is_monotonic_increasing and times.is_unique:
        return
    i = known[1 + int(np.argmax(times[1:] <= times[:-1]))]
    backward = times.is_monotonic_decreasing and times[0] != times[-1]
    fault = "time runs backward" if backward else "time does not advance"
    warn(f"{column.describe(i)}: {fault}; the rows stay in the file's order, so sort it if need be")
