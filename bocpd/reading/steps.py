"""From a table's columns to the steps of each series, by the same rules for files and streams."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .cells import CLOCK, Column, kind_of
from .choosing import choose, group_names, is_compact, refuse_long, split
from .options import Options
from .times import parse_dates, time_order
from .units import scale_of
from .values import Categories, Numbers, decimal_shown


@dataclass(frozen=True)
class Steps:
    """Rows of one series. Each array has an entry a row, and is 2-D if it has several columns."""

    group: str | None  # None without `by` or `each`
    names: list[str]  # of the value columns
    values: np.ndarray
    beside: dict[str, np.ndarray]  # what `Options.beside` asks for
    lines: np.ndarray
    labels: np.ndarray | None  # the time column's cells, as the input has them
    times: np.ndarray | None  # those as numbers or datetime64, unless they are text
    time_name: str | None = None
    zone: Any = None  # if there is one, `times` are in UTC
    categories: list[str] | None = None  # if there are any, `values` are places among them
    covariates: list[str] | None = None  # the names of the columns of beside["covariate"]

    def take(self, at: slice | np.ndarray) -> "Steps":
        parts: Any = {k: v[at] if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}
        return Steps(**parts | {"beside": {k: v[at] for k, v in self.beside.items()}})

    @property
    def is_local(self) -> bool:
        return _is_local(self.times, self.zone)


def _is_local(times: Any, zone: Any) -> bool:
    """Whether the times are dates with no zone, which may go back in autumn."""
    return times is not None and times.dtype.kind == "M" and not zone


class Converter:
    """Gives columns their roles, and converts them. `habits` has each one's habit, by name."""

    def __init__(self, table: list[Column], options: Options, hint: Any, habits: Any) -> None:
        self.options, self.seen = options, dict[int, Any]()
        try:
            self.roles = choose(table, options)
        except ValueError:  # numbers that repeat in a long table do not look like times
            refuse_long([] if options.by or options.columns else table, None, [], [])
            raise
        self.time, self.by = self.roles.pop("time"), self.roles.pop("by")
        hint = hint if hint == "." else decimal_shown(table) or hint
        self.clock = Numbers(options, hint, {})
        own = {j: habits.setdefault(table[j].name, {}) for at in self.roles.values() for j in at}
        self.numbers: dict[int, Any] = {j: Numbers(options, hint, own[j]) for j in own}
        if options.labelled:
            self.numbers |= {j: Categories(own[j]) for j in self.roles["column"]}

    def check_long(self, table: list[Column]) -> None:
        label = self._label(table) if self.time else None
        values, by = ([table[j] for j in places] for places in (self.numbers, self.by))
        refuse_long([] if "" in self.options.by else table, label, values, by)

    def _label(self, table: list[Column]) -> Column:
        """The time column, joined to a column of times of day right after it."""
        days, clocks = (label := table[self.time[0]]).cells, table[self.time[0] :][:2][-1].cells
        if label.kind != "date" or ":" in str(days[0]) or not days.dtype == clocks.dtype == object:
            return label
        joined = all(map(CLOCK.fullmatch, clocks)) and all(days)
        return replace(label, cells=days + " " + clocks) if joined else label

    def _times(self, label: Column | None) -> tuple[Any, Any]:
        if label is None or label.kind not in ("date", "number"):
            return None, None
        if label.cells.dtype != object:
            return label.cells, label.zone
        if label.kind == "date" or is_compact(label):
            return parse_dates(label, self.options)
        with suppress(ValueError, OverflowError):
            return label.cells.astype(np.int64), None
        whole = ((times := self.clock(label)) % 1 == 0).all() and np.abs(times).max() < 2**53
        return times.astype(np.int64) if whole else times, None

    def __call__(self, table: list[Column], whole: bool) -> list[Steps]:
        """The steps of each series. A `whole` table is sorted by time, and checked."""
        options, label = self.options, self._label(table) if self.time else None
        times, zone = self._times(label)
        if label and times is not None and (unknown := times != times).any():
            options.warn(label.describe(unknown.argmax()), "is no time label; the row is kept")
        parts = [group_names(table[j], self.seen.setdefault(j, {}), options) for j in self.by]
        groups = sum((" / " + part for part in parts[1:]), parts[0]) if parts else None
        rows: Any = {None: slice(None)} if groups is None else split(groups)
        order = np.ones(0)
        if whole and label:
            order = time_order(label, times, rows.values(), options, _is_local(times, zone))
        if label and (order[1:] < order[:-1]).any():
            table, label = [column.take(order) for column in table], label.take(order)
            times = None if times is None else times[order]
        if whole:
            self.check_long(table)
        x = {j: parse(_with_unit(*table[j : j + 2]), groups) for j, parse in self.numbers.items()}
        beside = {role: _stack(x, at) for role, at in self.roles.items() if at and role != "column"}
        timing: Any = (label.cells, times, label.name or None, zone) if label else (None, None)
        covariates = [table[j].name or str(table[j]) for j in self.roles.get("covariate", ())]
        known: Any = {"covariates": covariates or None}
        found = []
        for at in [[j] for j in self.roles["column"]] if options.each else [self.roles["column"]]:
            names = [table[j].name or str(table[j]) for j in at]
            more: Any = {"categories": getattr(self.numbers[at[0]], "labels", None)} | known
            steps = Steps(None, names, _stack(x, at), beside, table[0].lines, *timing, **more)
            for group, own in rows.items():
                name = " / ".join([group] * bool(group) + names * options.each)
                found.append(replace(steps.take(own), group=name or None))
        return found


def _stack(columns: dict[int, np.ndarray], at: list[int]) -> np.ndarray:
    return np.column_stack([columns[j] for j in at]) if at[1:] else columns[at[0]]


def _with_unit(column: Column, after: Column | None = None) -> Column:
    """The column, joined to a column of units right after it, as spaces part 5 from ms."""
    unnamed = after and (after.name.lower() in ("unit", "units") or after.name == str(after))
    if not (after and unnamed and scale_of(str(after.cells[0]).strip())):
        return column
    pairs = zip(map(str, column.cells.tolist()), after.cells, strict=True)
    cells = [f"{x.strip()} {unit.strip()}" if kind_of(x) == "number" else x for x, unit in pairs]
    return replace(column, cells=np.array(cells, object))
