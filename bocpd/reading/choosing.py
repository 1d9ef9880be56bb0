"""Which columns hold the values, the time and, in a long table, the name of each row's series."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np

from .cells import CYCLES, NUMERIC, SAMPLE, TIMES, Column, names_time
from .options import Key, Options, show
from .values import Numbers

_COMPACT = re.compile(r"\s*(19|20)\d\d(0[1-9]|1[012])[0-3]\d\s*")  # as 20240131
_NO_VALUES = "no column plainly holds the values; check --delimiter"
MOST_GROUPS = 10_000
_NAMES_SERIES = re.compile(
    r"\b(name|metric|series|variable|key|id|group|host|hostname|server|node|instance|sensor|device"
    r"|benchmark|test|service|endpoint|symbol|ticker|station|site|store|region|country)\b"
)


def choose(table: list[Column], options: Options) -> dict[str, list[int]]:
    """The places of the columns for "column", "time", "by" and each name in `options.beside`."""
    asked = {"column": options.columns, "time": [options.time], "by": options.by, **options.beside}
    found = {
        o: [find_column(table, k, o) for k in asked[o] if k is not None and k != ""] for o in asked
    }
    taken = [column for columns in found.values() for column in columns]
    if twice := [column for column in taken if taken.count(column) > 1]:
        raise ValueError(f"{twice[0]} is chosen twice: check {_flags(found, twice[0])}")
    rest = [column for column in table if column not in taken]
    filled = [c for c in table if (c.kind != "missing" or c.name) and c not in found["by"]]
    counters = [c for c in rest if filled[1:] and is_counter(c, c is filled[0], found["by"])]
    if options.labelled and not found["column"]:
        words = [c for c in rest if c.kind == "text" and not names_time(c.name, TIMES)]
        found["column"] = [c for c in words if len(set(c.cells)) < len(c.cells)] or words[-1:]
        if found["column"][1:] and not options.each:
            fault = "several columns hold text; give --each, or choose with --column"
            raise ValueError(f"{fault}: {listing(found['column'])}")
        rest = [column for column in rest if column not in found["column"]]
    if not found["column"]:
        numeric = [column for column in rest if column.kind in NUMERIC]
        choices = [column for column in numeric if column not in counters]
        choices = [c for c in choices if c.kind == "number" or options.each] or choices
        alone = all(column.kind == "date" for column in table if column not in numeric[:1])
        spare = [c for c in numeric if alone or (c is not filled[0] and names_time(c.name, "time"))]
        blank = [c for c in rest if (c.kind == "missing" and c.name) or not table[1:]]
        found["column"] = choices or spare or blank
        if len(found["column"]) != 1 and not (options.each and choices):
            if len(table[0].cells) == 1 and len(choices) == len(table) > 9:
                raise ValueError(f"one row has all {len(table):,} values: put each on its own line")
            fault = "several columns hold numbers; give --each" if choices else _NO_VALUES
            raise ValueError(f"{fault}, or choose with --column: {listing(choices or table)}")
    if len(values := found["column"]) > len({c.name for c in values}) and options.each:
        raise ValueError(f"--each needs names that differ; use --column: {listing(values)}")
    if options.time is None:
        times = [c for c in rest if c.kind == "date"] + sorted(counters, key=lambda c: not c.name)
        times += [c for c in rest if c.kind == "text" and names_time(c.name)]
        keys = [c for c in filled[:1] if c.kind == "text" and c in rest]
        unique = (c for c in keys if found["by"] or len(set(c.cells)) == len(c.cells))
        found["time"] = [column for column in times if column not in values][:1] or [*unique]
    return {role: [column.number - 1 for column in columns] for role, columns in found.items()}


def _flags(found: dict[str, list[Column]], column: Column) -> str:
    return " and ".join(f"--{role}" for role, columns in found.items() if column in columns)


def is_compact(column: Column) -> bool:
    return all(isinstance(cell, str) and _COMPACT.fullmatch(cell) for cell in column.cells)


def find_column(table: list[Column], key: Key, option: str) -> Column:
    """Match the exact name, then the name in any case and spacing, then the number."""
    if isinstance(key, bool) or not isinstance(key, str | int | np.integer):
        raise TypeError(f"a column is given by name or number, not by {key!r}")
    found = [c for c in table if isinstance(key, str) and fold(c.name) == fold(key)]
    found = [c for c in found if c.name == str(key).strip()] or found
    found = found or [c for c in table if str(c.number) == str(key).strip()]
    if len(found) != 1:
        fault = "fits several columns; give a number" if found else "is no column; the choices are"
        raise ValueError(f"--{option} {show(key)} {fault}: {listing(found or table)}")
    return found[0]


def fold(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def likeness(name: str) -> str:
    """The same for names that differ only as one name's spellings do."""
    return fold(name).rstrip(".")


def fitting(pattern: str, regex: Callable[[str], str], names: Iterable[str]) -> Any:
    """A test of names by `regex(pattern)`. If none of `names` passes, their other spellings do."""
    if any(map(exact := re.compile(regex(pattern), re.S).fullmatch, names)):
        return exact
    loose = re.compile(regex(likeness(pattern)), re.S).fullmatch
    return lambda name: loose(likeness(name))


def listing(columns: list[Column]) -> str:
    shown = [f"{c.number} {show(c.name)}".removesuffix(f" '{c}'") for c in columns[:30]]
    return ", ".join(shown) + (f" and {len(columns) - 30} more" if columns[30:] else "")


def _plain_numbers(column: Column) -> np.ndarray:
    """The column as numbers, for a guess: all missing if it has a fault."""
    with suppress(ValueError):
        return Numbers(Options(), ".", {})(column)
    return np.full(len(column.cells), np.nan)


def is_counter(column: Column, leading: bool, by: list[Column]) -> bool:
    """Whether numbers are times: ordered under a name like 'year', or first and evenly spaced."""
    named = names_time(column.name) and (leading or column.name != "")
    if (compact := is_compact(column)) or column.kind != "number" or not (named or leading):
        return compact
    times = _plain_numbers(column)
    times = times[np.all([times == times, *(c.cells == c.cells[0] for c in by)], axis=0)]
    steps = np.diff(times)  # of the first series, which speaks for all
    strict = bool(len(times) and ((steps > 0).all() or (steps < 0).all()))
    if (named and strict) or len(steps) < 2:
        return named and strict
    gaps, low, high = np.diff(np.sort(times)), times.min(), times.max()
    years = (gaps % 1 == 0).all() and low >= 1500 and high <= 2200
    even = gaps.all() and np.ptp(gaps) <= 0.02 * gaps.mean()  # rounding blurs an even step
    if not names_time(column.name, TIMES) or (names_time(column.name, CYCLES) and high <= 53):
        return bool(strict and (years or even))
    # A column named 'time' may hold durations, which have no order and lie on no grid.
    ordered = max((steps >= 0).mean(), (steps <= 0).mean()) >= (0.9 if gaps.all() else 1)
    grid = len(gaps) > 20 and np.isclose(gaps, gaps.min()).mean() > 0.7
    unix = low > 1e9 and high < 1.1 * low and 1 < low / 1000 ** (np.log10(low) // 3) < 2.2
    return bool(gaps.any() and (ordered or even or unix or (gaps.all() and (years or grid))))


def group_names(column: Column, seen: dict[str, str], options: Options) -> np.ndarray:
    """Each row's series. `seen` gathers the names, to point out one that looks like another."""
    cells = column.cells.tolist()
    names = {cell: normalize("NFC", str(cell).strip()) for cell in dict.fromkeys(cells)}
    for cell, name in names.items():
        if name in ("", "nan"):
            raise ValueError(f"{column.describe(cells.index(cell))} names no series: fill it in")
        if name != (twin := seen.setdefault(likeness(name), name)):
            options.warn(f"{show(name)} and {show(twin)} in {column}", "are taken for two series")
    return np.array([*map(names.get, cells)], object)


def split(groups: np.ndarray) -> dict[str, np.ndarray]:
    """Each group's rows, with the groups in the order in which they first come."""
    codes = {name: i for i, name in enumerate(dict.fromkeys(groups))}
    if len(codes) > MOST_GROUPS:
        raise ValueError(f"there are over {MOST_GROUPS:,} series: check --by, or split the input")
    at = np.fromiter(map(codes.__getitem__, groups), int, len(groups))
    rows = np.split(np.argsort(at, kind="stable"), np.cumsum(np.bincount(at))[:-1])
    return dict(zip(codes, rows, strict=True))


def refuse_long(table: list[Column], time: Any, values: list[Column], by: list[Column]) -> None:
    """Refuse a table in which some column that is not in use parts the rows into series."""
    spare = sorted({*table} - {*values, *by}, key=lambda column: column.number)
    time = None if time and names_time(time.name, "name|label") else time
    time = time or next(iter([c for c in spare if names_time(c.name, TIMES)] or spare), None)
    spare = [c for c in spare if not names_time(c.name, TIMES + "|hour|weekday")]
    named = [c for c in spare if _NAMES_SERIES.search(fold(c.name))]
    kept = named + [c for c in spare if c.kind in ("text", "measure") and c not in named]
    kept = [c for c in kept if 1 < len(set(c.cells.tolist())) <= min(len(c.cells) / 2, MOST_GROUPS)]
    for more in [[column] for column in kept] + [kept] * (len(kept) > 1):
        turns = values and not by and more[0] in named and _alternate(more[0], values[0])
        if turns or _share_times([time, *by], more):
            flags = " ".join(f"--by {show(c.name) if c.name else c.number}" for c in by + more)
            fault = f"{' and '.join(map(str, more))} parts the rows into several series"
            raise ValueError(f"{fault}: give {flags}, or --by '' to read them as one")


def _share_times(keys: list[Column], by: list[Column]) -> bool:
    """Whether times repeat, and `by` tells apart the rows that share one."""
    times = keys[0].cells.tolist()
    at = np.fromiter(map({*times[:: len(times) // SAMPLE + 1]}.__contains__, times), bool)
    rows = list(zip(*(column.cells[at].tolist() for column in keys + by), strict=True))
    repeats = len(rows) - len({row[: len(keys)] for row in rows})
    return repeats >= max(2, len(rows) / 4) and len(rows) - len(set(rows)) <= repeats / 10


def _alternate(by: Column, values: Column) -> bool:
    """Whether names take turns, at levels far enough apart to hold most of the variance."""
    x = _plain_numbers(values.take(slice(10 * SAMPLE)))
    names, x = by.cells[: len(x)][x == x], x[x == x]
    if (freedom := len(x) - len(set(names))) < 16 or (names[1:] != names[:-1]).mean() < 0.3:
        return False
    return sum(x[at].var() * len(at) for at in split(names).values()) / freedom < 0.3 * x.var()
