"""Which columns hold the values and which the time."""

from collections.abc import Sequence

import numpy as np

from .cells import names_time
from .column import Column
from .options import show
from .values import parse_values


def choose(
    table: list[Column], wanted: Sequence[str | int], time: str | int | None
) -> tuple[list[Column], Column | None]:
    """Return the value columns and the label column."""
    values = [_find(table, key, "--column") for key in wanted]
    label = None if time is None else _find(table, time, "--time")
    for i, column in enumerate(values):
        if column is label or column in values[:i]:
            raise ValueError(f"{column} is chosen twice: check --column and --time")
    rest = [column for column in table if column not in values and column is not label]
    filled = [column for column in table if column.kind != "missing" or column.name]
    counters = [c for c in rest if len(filled) > 1 and _is_counter(c, leading=c is filled[0])]
    if not values:
        values = [_only_value(table, rest, counters)]
    if label is None:
        dates = [column for column in rest if column.kind == "date"]
        counters.sort(key=lambda column: column.name == "")  # a year says more than a row number
        texts = (column for column in rest if _is_text_label(column))
        label = next((c for c in dates + counters if c not in values), None) or next(texts, None)
    return values, label


def _only_value(table: list[Column], rest: list[Column], counters: list[Column]) -> Column:
    numeric = [column for column in rest if column.kind == "number"]
    choices = [column for column in numeric if column not in counters]
    if len(choices) == 1:
        return choices[0]
    if len(numeric) == 1 and all(c.kind == "date" for c in table if c is not numeric[0]):
        return numeric[0]
    if len(choices) > 1:
        raise ValueError(f"several columns hold numbers; choose with --column: {_list(choices)}")
    raise ValueError(
        f"no column plainly holds the values; check --delimiter, or choose with --column: "
        f"{_list(table)}"
    )


def _find(table: list[Column], key: str | int, flag: str) -> Column:
    """Match the exact name, then the name in any case and spacing, then the number."""
    if isinstance(key, bool) or not isinstance(key, str | int | np.integer):
        raise TypeError(f"a column is given by name or number, not by {key!r}")
    found = []
    if isinstance(key, str):
        found = [c for c in table if c.name == key.strip()]
        found = found or [c for c in table if _fold(c.name) == _fold(key)]
    found = found or [c for c in table if str(c.number) == str(key).strip()]
    if len(found) > 1:
        raise ValueError(f"{flag} {show(key)} fits several columns; give a number: {_list(found)}")
    if not found:
        raise ValueError(f"{flag} {show(key)} is not a column; the choices are: {_list(table)}")
    return found[0]


def _fold(name: str) -> str:
    return " ".join(name.casefold().split())


def _list(columns: list[Column]) -> str:
    shown = [
        str(c.number) if c.name in ("", f"column {c.number}") else f"{c.number} {show(c.name)}"
        for c in columns[:30]
    ]
    return ", ".join(shown) + (f" and {len(columns) - 30} more" if columns[30:] else "")


def _is_counter(column: Column, leading: bool) -> bool:
    """Whether numbers are times: ordered under a name like 'year', or first and evenly rising."""
    named = names_time(column.name) and (leading or column.name != "")
    if column.kind != "number":
        return False
    if column.is_compact_date:
        return True
    if not (named or leading):
        return False
    try:
        times = parse_values(column, None, ".")
    except ValueError:
        return False
    steps = np.diff(times[~np.isnan(times)])
    if named:
        return bool((steps > 0).all() or (steps < 0).all())
    if len(steps) < 2 or not (steps > 0).all():
        return False
    years = (steps % 1 == 0).all() and np.nanmin(times) >= 1500 and np.nanmax(times) <= 2200
    return bool(years or np.ptp(steps) <= 0.02 * steps.mean())  # rounding blurs an even step


def _is_text_label(column: Column) -> bool:
    """Whether text names the steps, which a repeated category or a sparse remark does not."""
    if column.kind != "text":
        return False
    return names_time(column.name) or (
        column.number == 1 and len(set(column.cells)) == len(column.cells)
    )
