"""What a fitted suite says, as tables in the history's own names and units."""

from heapq import heappop, heappush
from typing import Any

import numpy as np
import pandas as pd

from ..answers.defaults import constants as tuned
from ..answers.defaults.excursions import Flags
from ..answers.defaults.sizes import ROUNDING, MinSize
from ..plumbing.checks import Floats, Indices
from .finding.newest import Judged
from .finding.scales import middles
from .finding.suite import Suite
from .history import History

EVERYTHING = "(everything)"
"""In place of a benchmark's name, for a shift that nearly all of a machine's benchmarks took."""
_CONFIRMED = 0.9  # at even odds, noise alone would fail about one history in ten


def _rounded(values: Floats) -> Floats:
    """To 13 digits, so that a count is whole again after its logarithm."""
    return np.array([float(f"{value:.13g}") for value in values.tolist()])


def _percent(before: Floats, after: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(after == before, 0.0, 100 * (after - before) / np.abs(before))


def _named(names: tuple[str, ...], at: Indices) -> np.ndarray:
    return np.array(names, dtype=object)[at]


def least_worse(suite: Suite, min_size: MinSize, levels: Floats, columns: Indices) -> Floats:
    """The least step up from each of these levels that is `min_size`."""
    values, sign, knee = (
        suite.scales.undo(levels, columns),
        suite.scales.sign[columns],
        suite.scales.knee[columns],
    )
    worse = values + sign * min_size.at(values)
    with np.errstate(all="ignore"):
        scaled = np.where(knee > 0, np.arcsinh(worse / knee), np.log(worse.clip(0)))
    return (sign * scaled - levels) * ROUNDING


def _still_measured(history: History) -> Flags:
    """Which columns go on: not edited since, nor missing for much longer than is usual for them."""
    seen, n = history.values == history.values, len(history.values)
    first, absent = seen.argmax(axis=0), seen[::-1].argmax(axis=0)
    usual = (n - absent - first) / np.maximum(seen.sum(axis=0), 1)
    return seen.any(axis=0) & ~history.superseded & (absent <= tuned.LASTING * usual)


def _added_up(suite: Suite, min_size: MinSize) -> pd.DataFrame:
    """The steps, where one that takes a run of small ones past `min_size` stands for the run."""
    steps = suite.fit.steps
    columns = steps["column"].to_numpy()
    before, after = (suite.scales.undo(steps[k].to_numpy(), columns) for k in ("before", "after"))
    # A part of a shift in everything may be reported as that.
    small = ~min_size.separates(before, after) & (steps["shift"] < 0).to_numpy()
    firsts = np.arange(len(steps))
    low = high = last = -1  # the steps from the run's extreme levels, and its latest
    for k in np.flatnonzero(small).tolist():
        if last < 0 or k != last + 1 or columns[k] != columns[last]:
            low = high = k
        low, high = (
            (k if before[k] <= before[low] else low),
            (k if before[k] >= before[high] else high),
        )
        first, last = low if after[k] > before[k] else high, k
        if first < k and min_size.separates(before[first], after[k]):
            firsts[k], last = first, -1
    sums = np.flatnonzero(firsts < np.arange(len(steps)))
    if not len(sums):
        return steps
    sure, drift = (steps[name].to_numpy(copy=True) for name in ("probability", "drift"))
    sure[sums], drift[sums] = [sure[firsts[k] : k + 1].min() for k in sums], True
    starts = {name: steps[name].to_numpy()[firsts] for name in ("before", "earliest")}
    return steps.assign(probability=sure, drift=drift, **starts)


def _recoveries(suite: Suite, steps: pd.DataFrame, min_size: MinSize) -> Indices:
    """For each step up, the row of the first later step that undid it, or -1."""
    columns, rows, before, after, errors = (
        steps[name].to_numpy() for name in ("column", "row", "before", "after", "error")
    )
    slack = np.maximum(least_worse(suite, min_size, before, columns), 2 * errors)
    goal = before + np.minimum(slack, (after - before) / 2)
    found = np.full(len(steps), -1)
    waiting: list[tuple[float, int]] = []
    for k, (column, level) in enumerate(zip(columns.tolist(), after.tolist(), strict=True)):
        if k and column != columns[k - 1]:
            waiting = []
        while waiting and level < -waiting[0][0]:
            found[heappop(waiting)[1]] = rows[k]
        if level > before[k]:
            heappush(waiting, (-goal[k], k))
    return found


def _end_of(shift: dict[Any, Any], suite: Suite, min_size: MinSize) -> int:
    """The first row at which the median benchmark is back from a shift in everything, or -1."""
    machine = suite.machines[shift["machine"]]
    levels, rows = suite.fit.levels[machine.cells], machine.rows
    # A benchmark's own cut may lie a little outside the shift's range.
    earlier, later = rows <= max(shift["earliest"] - 3, rows[0]), rows > shift["latest"] + 2
    left = middles((levels[later] - pd.DataFrame(levels[earlier]).ffill().to_numpy()[-1]).T)
    slack = max(np.log1p(min_size.size * min_size.relative), 2 * shift["error"])
    return next(iter(rows[later][left < min(slack, shift["after"] / 2)]), -1)


def _with_shifts(history: History, suite: Suite, min_size: MinSize) -> pd.DataFrame:
    """Each step in its own units, and each shift in everything in place of its parts."""
    steps, live = _added_up(suite, min_size), _still_measured(history)
    columns = steps["column"].to_numpy()
    levels = {
        k: _rounded(suite.scales.undo(steps[k].to_numpy(), columns)) for k in ("before", "after")
    }
    steps = steps.assign(
        benchmark=_named(history.names, columns),
        kind=np.where(steps["drift"], "drift", "step"),
        severity=steps["after"] - steps["before"],
        recovery=_recoveries(suite, steps, min_size),
        live=live[columns],
        unit=_named(history.units, columns),
        members=1,
        **levels,
    )
    kept = min_size.separates(levels["before"], levels["after"])
    records, belongs = [], steps["shift"].to_numpy()
    for k, shift in enumerate(suite.shifts.to_dict("records")):
        parts, ratio = belongs == k, float(np.exp(shift["after"]))
        # A size in the data's units says nothing of a ratio, so it goes by the parts.
        by_ratio = min_size.relative or not min_size.size
        if min_size.separates(1, ratio) if by_ratio else kept[parts].any():
            kept &= ~parts
            columns = suite.machines[shift["machine"]].columns
            place = f" [{history.environments[columns[0]]}]" * (len(set(history.environments)) > 1)
            names = {"benchmark": EVERYTHING + place, "kind": "everything", "unit": ""}
            sizes = {"before": 1.0, "after": ratio, "severity": shift["after"]}
            state = {"recovery": _end_of(shift, suite, min_size), "live": live[columns].any()}
            records.append(shift | names | sizes | state | {"column": -1 - shift["machine"]})
    return pd.concat([steps[kept], pd.DataFrame(records)]) if records else steps[kept]


def changes(history: History, suite: Suite, min_size: MinSize) -> pd.DataFrame:
    """The report's `changes`, worst first, with their `column`, `severity` and `members` too."""
    steps = _with_shifts(history, suite, min_size)
    steps = steps.sort_values(["severity", "row"], ascending=[False, True], ignore_index=True)
    row, first, last, recovery = (
        steps[k].to_numpy() for k in ("row", "earliest", "latest", "recovery")
    )
    worse = steps["severity"].to_numpy() > 0
    doubtful = steps["probability"].to_numpy() < _CONFIRMED
    counted = np.cumsum([len(between) + 1 for between in history.unmeasured])
    return pd.DataFrame(
        {
            "benchmark": steps["benchmark"],
            "index": row,
            "commit": _named(history.commits, row),
            "earliest": first,
            "latest": last,
            "before": steps["before"],
            "after": steps["after"],
            "percent": _percent(steps["before"].to_numpy(), steps["after"].to_numpy()),
            "verdict": np.where(worse, "regression", "improvement"),
            "probability": steps["probability"],
            "kind": steps["kind"],
            "status": np.select(
                [~worse, recovery >= 0, ~steps["live"].to_numpy(bool), doubtful],
                ["", "recovered", "retired", "unconfirmed"],
                "standing",
            ),
            "recovered_at": _named((*history.commits, ""), np.where(worse, recovery, -1)),
            "good": _named(history.commits, first - 1),
            "bad": _named(history.commits, last),
            "to_bisect": counted[last] - counted[first - 1],
        }
        | {name: steps[name] for name in ("unit", "column", "severity", "members")}
    )


def commits(changes: pd.DataFrame) -> pd.DataFrame:
    """One row for each commit in `changes`, which are worst first."""
    worse, members = changes["verdict"] == "regression", changes["members"]
    standing = changes["status"] == "standing"
    # A commit goes by its worst standing regression, its worst regression, or its best improvement.
    ranked = changes.assign(
        regressions=members * worse,
        improvements=members * ~worse,
        standing=members * standing,
        rank=standing.astype(int) + worse,
        size=changes["severity"].abs(),
    ).sort_values(["rank", "size"], ascending=False)
    groups, found = ranked.groupby("index"), ranked.drop_duplicates("index").set_index("index")
    counts = ["regressions", "improvements", "standing"]
    found[counts] = groups[counts].sum()
    # Of the changes that share its verdict, the surest gives the probability and the range.
    same = ranked[ranked["rank"] == groups["rank"].transform("max")]
    surest = same.sort_values(
        ["probability", "to_bisect"], ascending=[False, True], key=lambda v: v.round(2)
    )
    places = ["earliest", "latest", "good", "bad", "to_bisect", "probability"]
    found[places] = surest.drop_duplicates("index").set_index("index")[places]
    shown = [name for name in changes if name not in ("index", "column", "severity", "members")]
    return found[[*shown, *counts]].reset_index()


def benchmarks(history: History, suite: Suite) -> pd.DataFrame:
    """How far each benchmark that is still measured lies from its best level, worst first."""
    columns = np.flatnonzero(_still_measured(history))
    levels, at = suite.fit.levels[:, columns], np.arange(len(columns))
    best = np.where(levels == levels, levels, np.inf).argmin(axis=0)
    last = len(levels) - 1 - (levels == levels)[::-1].argmax(axis=0)
    low, now = (_rounded(suite.scales.undo(levels[row, at], columns)) for row in (best, last))
    table = {
        "benchmark": _named(history.names, columns),
        "best": low,
        "best_since": _named(history.commits, best),
        "now": now,
        "creep": _percent(low, now),
        "noise": 100 * suite.fit.width[columns],
        "unit": _named(history.units, columns),
        "column": columns,
    }
    order = np.argsort(levels[best, at] - levels[last, at], kind="stable")
    return pd.DataFrame(table).iloc[order].reset_index(drop=True)


def suspects(
    history: History, suite: Suite, judged: Judged, run: Floats, min_size: MinSize, accepted: Flags
) -> tuple[pd.DataFrame, bool]:
    """The report's `suspects`, worst first, and whether the run as a whole is suspect."""
    least = least_worse(suite, min_size, judged.level, np.arange(len(run)))
    found, suspect = judged.suspects(np.where(accepted, np.inf, least))
    columns = np.flatnonzero(found)[np.argsort(-judged.excess[found], kind="stable")]
    level = judged.level[columns]
    expected, value = (
        _rounded(suite.scales.undo(v, columns)) for v in (level, level + judged.excess[columns])
    )
    table = {
        "benchmark": _named(history.names, columns),
        "expected": expected,
        "value": value,
        "measured": run[columns],
        "percent": _percent(expected, value),
        "unit": _named(history.units, columns),
        "column": columns,
    }
    return pd.DataFrame(table), suspect
