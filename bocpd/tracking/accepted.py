"""Regressions that someone has accepted, which no longer fail a job."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ..answers.defaults.excursions import SPIKE, Flags
from ..reading.cells import HASH
from ..reading.choosing import fitting
from .history import History
from .readers import git, row_since

Accepted = str | PathLike[str] | Iterable[str]
_COMMENT = re.compile(r"(^|\s)#(\s.*|$)|^\s*#.*")
_ENTRY = re.compile(r'(?:"([^"]*)"|(\S+))\s*(.*)')


def read_accepted(accepted: Accepted) -> list[str]:
    """The lines of a file, or the lines given."""
    if not isinstance(accepted, str | PathLike):
        return [str(line) for line in accepted]
    from charset_normalizer import from_bytes

    if (text := from_bytes(Path(accepted).read_bytes()).best()) is None:
        raise ValueError(f"{str(accepted)!r} is no text: give a commit and a benchmark a line")
    return str(text).splitlines()


def match_accepted(
    lines: list[str], changes: pd.DataFrame, history: History, run: History
) -> tuple[Flags, Flags, list[str]]:
    """Which changes and which columns of the judged `run` the lines cover, and what is amiss.

    A line is a commit and perhaps a benchmark, with * for any text. Its commit may be anywhere in
    a change's range, as the likeliest one can move when more runs come in.
    """
    covered, excused = np.zeros(len(changes), bool), np.zeros(len(history.names), bool)
    first, last, names = (changes[name].to_numpy() for name in ("earliest", "latest", "benchmark"))
    problems, rows = [], len(history.commits)

    @cache  # as many lines name one commit, and git may have to find it
    def row_of(commit: str) -> int:
        own = run is not history and _is_in(run.commits[-1], commit, history)
        return rows if own else row_since(history, commit)

    for number, line in enumerate(lines, 1):
        if not (entry := _ENTRY.match(_COMMENT.sub("", line).strip())):
            continue
        commit, pattern = entry[1] or entry[2], entry[3] or "*"
        where = f"line {number} of the accepted regressions"
        try:
            row = row_of(commit)
        except ValueError:
            problems.append(f"{where} was ignored: {commit!r} is not one commit of the history")
            continue
        near = np.flatnonzero((first <= row) & (row <= last))
        fits = fitting(pattern, _regex, chain(names[near], history.names))
        found = [k for k in near if fits(names[k])]
        covered[found] = True
        # A change that is too new to be listed still makes the next runs suspect.
        if row >= rows - (run is history) or (row >= rows - SPIKE and not found):
            excused |= [bool(fits(name)) for name in history.names]
        if not (found or any(map(fits, history.names)) or any(map(fits, names))):
            problems.append(f"{where} was ignored: {pattern!r} matches no benchmark")
    return covered, excused, problems


def _regex(pattern: str) -> str:
    """A name may go on with its machine, in brackets."""
    return ".*".join(map(re.escape, pattern.split("*"))) + r"( \[.*\])?"


def _is_in(candidate: str, commit: str, history: History) -> bool:
    """Whether `commit` is the candidate, or one that it has and the history's newest has not."""
    if commit == candidate or (HASH.fullmatch(commit) and candidate.startswith(commit.lower())):
        return True
    if not (repository := history.repository):
        return False
    names = commit, candidate, history.commits[-1]
    if len(full := git.resolve(repository, names)) < len({*names}):
        return False
    added = git.ask(repository, "rev-list", full[candidate], "--not", full[names[2]])
    return full[commit] in (added or "").split()
