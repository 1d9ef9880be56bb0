"""The rows of a history: its commits, in git's order or else by date."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...reading.cells import HASH
from ...reading.options import show
from . import git
from .runs import Reading, Run

_NO_ACCIDENT = 6  # so many hashes are in order by chance once in 720 times


@dataclass
class Commit:
    """A commit, with the numbers of its runs and the unmeasured commits just before it."""

    commit: str
    date: float
    runs: list[int]
    unmeasured: tuple[str, ...] = ()


def find_repository(runs: Sequence[Run], given: Path | None, near: Sequence[Path]) -> Path | None:
    """The one given, or the first of `near` that has one of the hashes. A tag may be anyone's."""
    names = list({run.commit for run in runs})
    if given is None:
        hashes = [name for name in names if HASH.fullmatch(name)]
        return next((path for path in near if hashes and git.resolve(path, hashes)), None)
    if git.ask(given, "rev-parse", "--git-dir") is None:
        raise ValueError(f"git finds no repository at {given}: check the path, and that git runs")
    return given


def rows_of(
    runs: Sequence[Run], places: Sequence[str], repository: Path | None, reading: Reading
) -> list[Commit]:
    names = list(dict.fromkeys(run.commit for run in runs))
    full = git.resolve(repository, names) if repository else {}
    same = _longest(names) | full
    lower = {name: low for name in names if HASH.fullmatch(low := name.lower())}
    same = {name: same.get(low, low) for name, low in lower.items()} | same
    if reading.unordered and len(full) < len(names):
        raise ValueError(f"{reading.unordered}: add a column of dates, or give --repository")
    commits = [same.get(run.commit, run.commit) for run in runs]
    rows: dict[tuple[str, int], Commit] = {}
    for k, edit in enumerate(_edits(runs, commits, places)):
        name = runs[k].commit + f"+{edit}" * bool(edit)
        row = rows.setdefault((commits[k], edit), Commit(name, np.nan, []))
        row.commit, row.date = max(row.commit, name, key=len), np.fmin(row.date, runs[k].date)
        row.runs.append(k)

    keys, date = {}, -np.inf
    for key, row in rows.items():  # a row with no date follows the one that was read before it
        date = date if np.isnan(row.date) else row.date
        keys[key] = date, np.nan_to_num(min(runs[k].started for k in row.runs))
    by_date = sorted(rows, key=keys.__getitem__)
    if repository is None:
        return [rows[key] for key in by_date]

    if unknown := [name for name in names if name not in full]:
        remedy = "if the clone is shallow, run git fetch --unshallow"
        count = f"{len(unknown)} of the {len(names)} commits, such as {show(unknown[0])}"
        reading.problems.append(f"{repository} lacks {count}, so dates place them: {remedy}")
    hashes = set(full.values())
    line = git.lineage(repository, [c for c in dict.fromkeys(c for c, _ in by_date) if c in hashes])
    following: dict[str, list[Commit]] = {"": []}
    last = following[""]
    for commit, edit in by_date:  # a commit that git lacks follows the one before it in time
        last = following.setdefault(commit, []) if commit in line else last
        last.append(rows[commit, edit])
    ordered, between = following[""], list[str]()
    started = False
    for commit, date in line.items():
        if own := following.get(commit):
            own[0].date, own[0].unmeasured = date, tuple(between) if started else ()
            ordered += own
            between, started = [], True
        else:
            between.append(commit)
    return ordered


def natural(name: object) -> list[Any]:
    """Puts run9 before run10."""
    return [int(s) if k % 2 else s for k, s in enumerate(re.split(r"([0-9]+)", str(name)))]


def sorted_by_name(commits: Sequence[str]) -> bool:
    """Whether the order is only that of the names, as a folder's listing or a pivot leaves it."""
    spelt = all(a <= b for a, b in pairwise(commits))
    counted = all(a <= b for a, b in pairwise(map(natural, commits)))
    if all(map(HASH.fullmatch, commits)):
        varied = len({commit[0] for commit in commits if not commit.isdecimal()})
        return (spelt or counted) and varied >= _NO_ACCIDENT
    return spelt and not counted


def _longest(names: Sequence[str]) -> dict[str, str]:
    """The longer spelling of each hash that is also given in short."""
    longer: dict[str, str] = {}
    hashes = sorted((n for n in names if HASH.fullmatch(n) and not n.isdecimal()), reverse=True)
    for long, short in pairwise(hashes):
        if long.startswith(short):
            longer[short] = longer.get(long, long)
    return longer


def _edits(runs: Sequence[Run], commits: Sequence[str], places: Sequence[str]) -> list[int]:
    """0 for a run of the commit itself, and 1, 2, ... for those with uncommitted changes.

    If all of a commit's runs have changes, as when a build edits a file, the first stands for it.
    """
    keys, edits = list(zip(commits, places, strict=True)), [0] * len(runs)
    count = Counter({key for key, run in zip(keys, runs, strict=True) if not run.dirty})
    for k in sorted((k for k, run in enumerate(runs) if run.dirty), key=lambda k: runs[k].started):
        edits[k] = count[keys[k]]
        count[keys[k]] += 1
    return edits
