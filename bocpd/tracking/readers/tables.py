"""A long or wide table of results, from the columns that `bocpd.reading` finds."""

import heapq
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...plumbing.checks import Floats, Indices
from ...reading.cells import HASH, TRUTH, Column
from ...reading.choosing import is_compact
from ...reading.times import parse_dates, time_order
from ...reading.values import Numbers, decimal_shown
from .headings import FAILED, Roles, assign, codes, role_of, text
from .runs import Reading, Run, Series
from .units import measure, unit_in

_ABOUT = "unit", "edition", "higher"
_TRUTH = {word: bool(x) for word, x in (TRUTH | {"1": 1, "0": 0}).items()}


def read(table: list[Column], hint: Any, reading: Reading) -> list[Run]:
    roles, rows = assign(table, reading), len(table[0].cells)
    if roles.across:
        table = _melted(roles, table)
        roles, rows = assign(table, replace(reading, columns=["value"])), len(table[0].cells)
    _check_filled([roles.commit, *roles.names[:1]])
    places = [roles.others.get(role, []) for role in ("machine", "environment")]
    hint = hint if hint == "." else decimal_shown(roles.values[:20]) or hint
    labels = [*filter(None, map(roles.one, _ABOUT))]
    kind = codes(roles.names + labels, rows)
    firsts = np.unique(kind, return_index=True)[1].tolist()
    values, series = np.empty((rows, len(roles.values))), []
    for j, column in enumerate(roles.values):
        values[:, j], units = _numbers(column, kind if roles.names else None, hint, reading)
        own = [
            _series(roles, column, i, units.get(k if roles.names else ""))
            for k, i in enumerate(firsts)
        ]
        series.append(reading.number(own))
    errors = np.full(values.shape, np.nan)
    if (error := roles.one("error")) and not roles.values[1:]:
        errors[:, 0], units = _numbers(error, None, hint, reading)
        base, size = measure(units.get("") or error.unit or unit_in(error.name))
        theirs = (measure(series.unit) for series in own)
        errors[:, 0] *= np.array([size / x if unit == base else 1 for unit, x in theirs])[kind]
    if status := roles.one("status"):
        values[_failed(status)] = np.nan

    dates = np.broadcast_to(_dates(roles.date, reading), rows)
    if when := roles.commit or roles.date:
        commit = codes([when], rows)
    else:  # a row a commit, or else one run
        commit = np.zeros(rows, np.int64) if roles.names else np.arange(rows)
        if roles.names and len(firsts) < rows and not HASH.fullmatch(reading.named()[0]):
            reading.warn("has no commits,", "so it is read as one run: --commit names their column")
    place = codes(places[0] + places[1], rows)
    rank = _ranks(roles, commit, kind * (place.max() + 1) + place, dates, reading)
    name, variant = reading.named() if not when else ("", "")
    alone = bool(roles.names) or rows == 1
    run = rank[commit] * (place.max() + 1) + place
    order, numbers, runs = np.argsort(run, kind="stable"), np.column_stack(series), []
    for at in np.split(order, np.flatnonzero(np.diff(run[order])) + 1):
        machine, environment = (_joined(columns, at[0], ", ") for columns in places)
        runs.append(
            Run(
                _commit(when, at[0]) if when else name if alone and name != "." else str(at[0]),
                *(numbers[kind[at]].ravel(), values[at].ravel(), errors[at].ravel()),
                date=np.fmin.reduce(dates[at]),
                machine=machine,
                environment=environment,
                variant=variant,
            )
        )
    return runs


def _commit(column: Column, i: int) -> str:
    if column.cells.dtype.kind == "M":
        return str(pd.Timestamp(column.cells[i])).removesuffix(" 00:00:00")
    return text(column.cells[i])


def _joined(columns: list[Column], i: int, mark: str) -> str:
    return mark.join(filter(None, (text(column.cells[i]) for column in columns)))


def _series(roles: Roles, column: Column, i: int, written: str | None) -> Series:
    parts = [
        f"{c.name}={text(c.cells[i])}" if c.kind == "number" else text(c.cells[i])
        for c in roles.names
        if text(c.cells[i])
    ]
    main = role_of(column.name) == "middle" or not roles.values[1:]
    name = " / ".join(parts if parts and main else [*parts, column.name or str(column)])
    stated, version, higher = (text(c.cells[i]) if c else "" for c in map(roles.one, _ABOUT))
    stated *= main or not roles.names or column is roles.values[0]
    headed = column.name.lower() in ("time", "duration")  # whatever the benchmark is called
    unit = written or stated or column.unit or unit_in(column.name)
    unit = unit or ("" if headed else unit_in([name, *parts][-1]))
    return Series(name, unit, version, _TRUTH.get(higher.lower()))


def _distinct(column: Column) -> tuple[Indices, Indices]:
    """Each cell's place among the distinct ones, and the row on which each of those first comes."""
    own = pd.factorize(column.cells, use_na_sentinel=False)[0]
    return own, np.flatnonzero(np.diff(np.maximum.accumulate(own), prepend=-1))


def _check_filled(columns: list[Column | None]) -> None:
    for column in filter(None, columns):
        if blank := [i for i in _distinct(column)[1].tolist() if not text(column.cells[i])]:
            raise ValueError(f"{column.describe(blank[0])} is empty: fill it in")


def _failed(column: Column) -> Any:
    own, firsts = _distinct(column)
    return np.array([bool(FAILED.fullmatch(str(cell))) for cell in column.cells[firsts]])[own]


def _numbers(column: Column, groups: Any, hint: Any, reading: Reading) -> tuple[Floats, Any]:
    """The values, and by group any unit that is written in their cells."""
    if column.cells.dtype.kind in "fiub":
        return column.cells.astype(float), {}
    try:
        return (parse := Numbers(reading, hint, {}))(column, groups), parse.units
    except ValueError:
        if column.cells.dtype != object or not (failed := _failed(column)).any():
            raise
    return _numbers(
        replace(column, cells=np.where(failed, "", column.cells)), groups, hint, reading
    )


def _dates(column: Column | None, reading: Reading) -> Any:
    """Seconds since 1970 for each row, or NaN."""
    if column is None or column.kind == "missing":
        return np.nan
    own, firsts = _distinct(column)
    cells = (column := column.take(firsts)).cells
    if column.kind == "number" and not is_compact(column):
        stamps = Numbers(reading, ".", {})(column)
        if ((stamps > 30_000) & (stamps < 80_000)).any():  # a spreadsheet's days
            return ((stamps - 25_569) * 86_400)[own]
        thousands = np.log10(np.fmax(stamps, 1e9)) // 3 - 3  # milliseconds, and finer
        return (stamps / 1000**thousands)[own]
    dates = cells if cells.dtype.kind == "M" else parse_dates(column, reading)[0]
    if dates is None:
        return np.nan
    return ((dates - np.datetime64(0, "s")) / np.timedelta64(1, "s"))[own]


def _ranks(roles: Roles, commit: Indices, series: Indices, dates: Any, reading: Reading) -> Indices:
    """The place of each commit in the table's own order, which later breaks ties between dates."""
    firsts, when = np.unique(commit, return_index=True)[1], roles.commit or roles.date
    names = [text(cell) for cell in when.cells[firsts].tolist()] if when else []
    if names and all(map(str.isdecimal, names)) and not all(map(HASH.fullmatch, names)):
        return np.argsort(np.argsort(np.array(names, float)))
    if (steps := np.diff(dates[firsts])).size and (steps <= 0).all() and steps.any():
        return np.arange(len(firsts))[::-1]
    if roles.date and np.isnan(dates).all():  # a date with no sure time may still show the order
        dated = time_order(roles.date.take(firsts), None, [slice(None)], reading)
        if (np.diff(dated) < 0).any():
            return np.argsort(dated)
    # Each series lists its own commits in order, but the first need not have them all.
    at = np.sort(np.unique(series * len(firsts) + commit, return_index=True)[1])
    at = at[np.argsort(series[at], kind="stable")]
    pairs = (commit[at][:-1] * len(firsts) + commit[at][1:])[np.diff(series[at]) == 0]
    later, waits = defaultdict(list), Counter[int]()
    for a, b in (divmod(pair, len(firsts)) for pair in np.unique(pairs).tolist()):
        later[a].append(b)
        waits[b] += 1
    ready, order = [k for k in range(len(firsts)) if not waits[k]], []
    while ready:
        order.append(heapq.heappop(ready))
        for b in later[order[-1]]:
            waits[b] -= 1
            if not waits[b]:
                heapq.heappush(ready, b)
    if len(order) == len(firsts):
        return np.argsort(order)
    if np.isnan(dates[firsts]).all():
        reading.unordered = f"{reading.file or 'the table'} lists its commits in no one order"
    return np.arange(len(firsts))


def _melted(roles: Roles, table: list[Column]) -> list[Column]:
    """The long form of a table that has a column for each commit."""
    rows = np.tile(np.arange(len(table[0].cells)), len(roles.values))
    kept = [column.take(rows) for column in table if column not in roles.values]
    commits = np.repeat(np.array([c.name for c in roles.values], object), len(table[0].cells))
    cells = np.concatenate([column.cells for column in roles.values])
    cells = np.array([*map(text, cells)], object) if cells.dtype == object else cells
    value = replace(roles.values[0].take(rows), name="value", cells=cells)
    return [*kept, replace(value, name="commit", kind="text", cells=commits), value]
