"""Lay runs out as a history."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...plumbing.checks import Floats, Indices
from ..history import History
from . import git
from .order import rows_of
from .places import places
from .runs import Reading, Run, Series, median_error
from .spellings import respelt
from .units import is_rate, measure

MOST_CELLS = 10**8  # 1.6 GB, with the errors


def assemble(runs: Sequence[Run], repository: Path | None, reading: Reading) -> History:
    labels = places(runs)
    rows = rows_of(runs, labels, repository, reading)
    for run in runs:
        kept = np.isfinite(run.values)
        run.series, run.values, run.errors = run.series[kept], run.values[kept], run.errors[kept]
    known = respelt(runs, labels, rows, reading)

    # By place: the last run that measured each series, counting from the oldest.
    latest = {label: np.full(len(known), -1) for label in labels}
    for turn, k in enumerate(k for row in rows for k in row.runs):
        latest[labels[k]][runs[k].series] = turn
    # Units that convert share a column, which takes the newest of them.
    members: dict[tuple[str, str, str, str], list[tuple[int, int]]] = {}
    for label, turns in latest.items():
        for s in np.flatnonzero(turns >= 0).tolist():
            name, unit, version, _ = known[s]
            key = label, name, version.lower(), measure(unit)[0]
            members.setdefault(key, []).append((turns[s], s))
    if not members:
        raise ValueError("no benchmark has a value: every run failed or was skipped")
    if len(rows) * len(members) > MOST_CELLS:
        size = f"{len(rows):,} commits by {len(members):,} series"
        raise ValueError(f"{size} is over {MOST_CELLS:,} values: read one machine at a time")

    column = {label: np.zeros(len(known), np.int64) for label in latest}
    factor = {label: np.ones(len(known)) for label in latest}
    columns: list[Series] = []
    ends, newest = [], dict[tuple[str, str], int]()
    for j, ((label, name, *_), own) in enumerate(members.items()):
        end, last = max(own)
        columns.append(known[last])
        ends.append(end)
        newest[label, name] = max(end, newest.get((label, name), end))
        for _, s in own:
            column[label][s] = j
            factor[label][s] = measure(known[s].unit)[1] / measure(known[last].unit)[1]

    values, errors = np.full((2, len(rows), len(columns)), np.nan)
    for i, row in enumerate(rows):
        own_runs = [(runs[k], labels[k]) for k in row.runs]
        at = np.concatenate([column[label][run.series] for run, label in own_runs])
        scale = np.concatenate([factor[label][run.series] for run, label in own_runs])
        x = scale * np.concatenate([run.values for run, _ in own_runs])
        e = scale * np.concatenate([run.errors for run, _ in own_runs])
        if len(at) and np.bincount(at).max() > 1:
            at, x, e = _pooled(at, x, e)
        values[i, at], errors[i, at] = x, np.where(np.isfinite(e), abs(e), np.nan)

    url = reading.commit_url or (repository and git.commit_url(repository))
    return History(
        values=values,
        errors=errors,
        commits=tuple(row.commit for row in rows),
        dates=np.array([1000 * row.date for row in rows]).round().astype("M8[ms]"),
        unmeasured=tuple(row.unmeasured for row in rows),
        benchmarks=tuple(key[1] for key in members),
        environments=tuple(key[0] for key in members),
        units=tuple(s.unit for s in columns),
        higher_is_better=np.array(
            [is_rate(s.unit) if s.higher is None else s.higher for s in columns]
        ),
        superseded=np.array(
            [end < newest[key[:2]] for key, end in zip(members, ends, strict=True)]
        ),
        versions=tuple(s.version for s in columns),
        problems=tuple(reading.problems),
        commit_url=url if url and re.fullmatch(r"https?://[\w.:/~%+-]+", url) else None,
        repository=repository,
    )


def _pooled(at: Indices, x: Floats, e: Floats) -> tuple[Indices, Floats, Floats]:
    """The median of each column's samples. Its error is their spread's, or their own if larger."""
    order = np.lexsort((x, at))
    at, starts, counts = np.unique(at[order], return_index=True, return_counts=True)
    x, e = x[order], e[order]
    middle = x[starts + (counts - 1) // 2] / 2 + x[starts + counts // 2] / 2
    with np.errstate(over="ignore", invalid="ignore"):
        off = x - np.repeat(middle, counts)
        off -= np.repeat(np.add.reduceat(off, starts) / counts, counts)
        deviation = np.sqrt(np.add.reduceat(off**2, starts) / np.maximum(counts - 1, 1))
        own = np.sqrt(np.add.reduceat(e**2, starts)) / counts
    return at, middle, np.fmax(median_error(deviation, counts), own)
