"""What each column of a table of results is for."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ...plumbing.checks import Indices
from ...reading.cells import HASH, NUMERIC, Column, names_time
from ...reading.choosing import find_column, fold, is_counter, listing
from .runs import Reading
from .units import unit_in

FAILED = re.compile(
    r"\s*(fail(ed|ure)?|skip(ped)?|err(or)?|crash(ed)?|timed? ?out|-?inf(inity)?|#[\w/]+!)\s*", re.I
)

_HEADINGS = {
    "commit": "(git ?)?(commit ?(id|hash|sha)?|sha|rev|revision|changeset)|git ?hash",
    "release": "version|tag|release|ref|(build|run|job|pipeline) ?(id|number|no)|build|hash|id",
    "date": "(commit |author |run )?(date|datetime|timestamp)|commit time|datum",
    "name": "(benchmark|bench|test|metric|case)s? ?(name|id|case)?|(full ?)?name|suite|group"
    "|variable|series|measure|scenario|workload",
    "machine": "machine|host|(machine|host) ?name|runner|node",
    "environment": "env(ironment)?( name)?|platform|os|arch|cpu|python|compiler|branch",
    "unit": "(time )?units?",
    "edition": "(benchmark|bench|test) version",
    "status": "status|outcome",
    "higher": "(higher|bigger|greater|larger|more) is better",
    "note": "(pr|pull request|issue)( number| id| no)?|dirty",
    "error": "std ?err(or)?|standard error|sem?",
    "repeat": "repeats?|rep|repetitions?|samples?|iter(ations?)?|rounds?|runs?|trial|attempt|seed",
    "parameter": "n|size|threads|workers|procs|batch( size)?|param(eter)?s?|args?",
    "spread": "std|st(d ?)?dev|sd|(standard )?deviation|variance|mad|iqr|cv|range|(score )?error"
    "|q[13]|ci( .*)?",
    "middle": "value|result|median|mean|average|avg",
    "extreme": "min|max",
}
_MEASURED = re.compile("command|method|func(tion)?|op(eration)?|query|task|algorithm|endpoint")
_COMPOUND = re.compile(r"[\d.,]+ ?(±|\+/?-|[hm] ?\d|:\d\d)")  # 9 ± 1, 1m5s, 1:05.2
_UNIX = re.compile(r"1\d{9}(\d{3})*(\.\d+)?")
_HEADING = re.compile("|".join(f"(?P<{role}>{words})" for role, words in _HEADINGS.items()))


@dataclass
class Roles:
    """A table is long if it has `names`. `across` says that its value columns are commits."""

    commit: Column | None
    date: Column | None
    names: list[Column]
    values: list[Column]
    others: dict[str, list[Column]]
    across: bool = False

    def one(self, role: str) -> Column | None:
        return next(iter(self.others.get(role, ())), None)


@lru_cache(maxsize=2**15)
def role_of(heading: str) -> str:
    gap = " ?" if unit_in(re.sub(r"(?=[(\[])", " ", heading)) else " "  # max[int] is a name
    found = _HEADING.fullmatch(re.sub(gap + r"[(\[].*[)\]]$", "", fold(heading).replace("-", " ")))
    return str(found.lastgroup) if found else ""


def codes(columns: list[Column], rows: int) -> Indices:
    """A number for each combination of cells, counting in the order in which they first come."""
    combined = np.zeros(rows, np.int64)
    for column in columns:
        own, cells = pd.factorize(column.cells, use_na_sentinel=False)
        own = pd.factorize(np.array([text(cell) for cell in cells], object))[0][own]
        combined = pd.factorize(combined * len(cells) + own)[0]
    return combined


def text(cell: Any) -> str:
    """A cell that labels something. A typed file has 12.0 for 12, if the column has a gap."""
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return normalize("NFC", str(cell).strip())


def assign(table: list[Column], reading: Reading) -> Roles:
    def asked(option: str, *keys: Any) -> list[Column]:
        return [find_column(table, key, option) for key in keys if key not in (None, "")]

    commits, dates = asked("commit", reading.commit), asked("time", reading.time)
    names, values = asked("by", *reading.by), asked("column", *reading.columns)
    taken = {*commits, *dates, *names, *values}
    by_role: dict[str, list[Column]] = {}
    for column in (c for c in table if c not in taken):
        role = _role(column, table)
        by_role.setdefault(role or ("date" if column.kind == "date" else ""), []).append(column)

    if reading.time is None:
        dates = sorted(by_role.get("date", []), key=lambda c: "commit" not in fold(c.name))
    if not reading.by:
        names = by_role.get("name", [])
    free = by_role.get("", [])
    if reading.commit is None:
        commits = by_role.get("commit") or by_role.get("release") or []
        if not (commits or names) and table[0] in free and _names_benchmarks(table[0], reading):
            names = [free.pop(0)]
        commits = commits or _unnamed(table, free, names)
        counters = [c for c in by_role.get("repeat", []) if c.number <= 2]
        commits = commits or ([] if dates else counters)
    roles = Roles(next(iter(commits), None), next(iter(dates), None), names, values, by_role)

    spare = [c for c in free + by_role.get("parameter", []) if c is not roles.commit]
    if not reading.by:
        roles.names = names + _parameters(roles, spare, len(table[0].cells))
    roles.values = values or _values(roles, [c for c in spare if c not in roles.names])
    if not roles.values:
        remedy = "write them like 1.5 or 15 ms, or choose with --column"
        raise ValueError(f"no column holds values: {remedy}: {listing(table)}")
    seen: dict[str, Column] = {}
    for column in roles.values:
        if (first := seen.setdefault(column.name, column)) is not column:
            raise ValueError(f"columns {first.number} and {column.number} are both {column}")
    if names and not (roles.commit or roles.date) and roles.values[1:]:
        roles.across = all(
            HASH.fullmatch(c.name) or re.match(r"v?\d", c.name) for c in roles.values
        )
    if not (values or roles.names):
        doubtful = "repeat", "spread", *["error"] * (len(roles.values) > 1)
        left = [c for role in doubtful for c in by_role.get(role, [])]
        if named := ", ".join(str(c) for c in left if c not in (roles.commit, *roles.values)):
            reading.warn(f"left out {named}", "as no benchmark: --column chooses them")
    for column in (c for c in spare + by_role.get("date", []) if c.kind in ("text", "date")):
        used = column in (roles.commit, *roles.names, *roles.values) or names_time(column.name)
        if not used and all(_COMPOUND.match(text(cell)) for cell in column.cells[:20].tolist()):
            reading.warn(column.describe(0), "is left out: write each value like 1.5 or 15 ms")
    return roles


def _names_benchmarks(first: Column, reading: Reading) -> bool:
    """Whether a first column of labels holds no commits, as when the file's name has the one."""
    if first.kind != "text" or _are_hashes([text(x) for x in first.cells[:20].tolist()]):
        return False
    return bool(_MEASURED.fullmatch(fold(first.name)) or HASH.fullmatch(reading.named()[0]))


def _role(column: Column, table: list[Column]) -> str:
    """By heading, unless numbers under 'build', 'test' or 'cpu' are a benchmark of that name."""
    role = role_of(column.name)
    if column is table[0] and table[1:] and fold(column.name) in ("time", "ts", "t"):
        return "date" * all(_UNIX.fullmatch(text(cell)) for cell in column.cells[:200].tolist())
    if column.kind not in NUMERIC or not role:
        return role
    if role in ("commit", "date"):
        return (
            "" if _is_measured(column) and not re.match(r"\d{5}", text(column.cells[0])) else role
        )
    if role == "release" and not re.search("version|tag|release", fold(column.name)):
        role *= not _is_measured(column)
    if role == "release" and column is not table[0]:
        cells = pd.to_numeric(pd.Index(pd.unique(column.cells)), errors="coerce").dropna()
        commits = [len({*c.cells}) for c in table if role_of(c.name) == "commit"]
        ordered = cells.is_monotonic_increasing or cells.is_monotonic_decreasing
        return role * (ordered and len(cells) >= max(commits, default=1))
    if role in ("name", "unit", "status") or fold(column.name) == "cpu":
        return ""
    if role == "environment" and _seldom_repeats(column, 10):  # environments are few
        return ""
    labels = "machine", "environment", "repeat", "note"
    return "" if role in labels and _is_measured(column) else role


def _values(roles: Roles, spare: list[Column]) -> list[Column]:
    found = [column for column in spare if not _is_row_number(column)]
    middles, extremes, spreads = (roles.others.get(r, []) for r in ("middle", "extreme", "spread"))
    if roles.names:  # other statistics of one measure would only repeat it
        found = [column for column in found if role_of(column.name) != "parameter"]
        found += sorted(middles, key=lambda c: "median" not in fold(c.name))[:1]
        found = [*filter(_holds_values, found)] or extremes[:1]
    else:  # nearly any heading may be a benchmark's
        queries = () if middles else ("q1", "q3")  # quartiles come with a median
        found += middles + extremes
        found += [c for c in spreads if fold(c.name) in ("range", "error", *queries)]
    return sorted(filter(_holds_values, found), key=lambda c: c.number)


def _seldom_repeats(column: Column, least: int) -> bool:
    cells = [text(cell) for cell in column.cells[:200].tolist()]
    return len(cells) >= least and len({*cells}) > len(cells) / 2


def _is_measured(column: Column) -> bool:
    """Whether numbers look like measurements, and not like labels."""
    cells = map(text, column.cells[:200].tolist())
    return _seldom_repeats(column, 3) and any(re.search(r"[.,]\d", c) for c in cells)


def _holds_values(column: Column) -> bool:
    if column.kind != "text":
        return column.kind in NUMERIC
    cells = column.cells.tolist()  # mostly failures
    rest = [cell for cell in set(cells) if cell and not FAILED.fullmatch(cell)]
    return bool(rest) and all(re.match(r"\s*\d+([.,]\d+)?(e[-+]?\d+)?\s*$", c) for c in rest)


def _is_row_number(column: Column) -> bool:
    return column.number == 1 and fold(column.name) in ("", "unnamed: 0", "index", "#", "no")


def _unnamed(table: list[Column], free: list[Column], names: list[Column]) -> list[Column]:
    """Commits under an unknown heading: hashes, or else a first column of labels."""
    hashes = [c for c in free[:20] if _are_hashes([text(x) for x in c.cells[:20].tolist()])]
    if hashes or (first := table[0]) not in free or not table[1:]:
        return hashes
    if first.kind not in NUMERIC:
        return [first]
    if names:
        return [] if _is_row_number(first) or _is_measured(first) else [first]
    return [first] if _is_row_number(first) or _counts(first) else []


def _are_hashes(cells: list[str]) -> bool:
    return all(map(HASH.fullmatch, cells)) and bool(re.search("[a-df]", "".join(cells)))


def _counts(column: Column) -> bool:
    """A constant or a rising instruction count is a benchmark, so ask for steps of one."""
    cells = [text(cell) for cell in column.cells.tolist()]
    whole = len(cells) > 2 and all(map(str.isdecimal, cells))
    by_one = whole and {*np.diff([*map(int, cells)]).tolist()} in ({1}, {-1})
    return by_one or (is_counter(column, False, []) and fold(column.name) != "time")


def _parameters(roles: Roles, spare: list[Column], rows: int) -> list[Column]:
    """The columns that part the rows of a commit, in the same way from commit to commit."""
    numeric = [c for c in spare if c.kind in NUMERIC]
    last = numeric[-1:] * (not roles.values and "middle" not in roles.others)
    when = [column for column in (roles.commit or roles.date,) if column]
    places = [c for role in ("machine", "environment") for c in roles.others.get(role, [])]
    found: list[Column] = []
    for column in sorted(spare, key=lambda c: (c.kind != "text", not role_of(c.name))):
        may = column.kind == "text" or role_of(column.name) or (roles.names and column not in last)
        if not may or not (when or roles.names or column.kind == "text"):
            continue
        keys = roles.names + places + found
        if (cells := codes(when + keys, rows).max() + 1) == rows:
            break
        parted = codes([*when, *keys, column], rows).max() + 1
        series, more = (codes(columns, rows).max() + 1 for columns in (keys, [*keys, column]))
        if parted > cells and parted / more > 0.7 * cells / series:
            found.append(column)
    return sorted(found, key=lambda c: c.number)
