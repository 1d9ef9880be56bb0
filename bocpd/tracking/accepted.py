"""Regressions that someone has accepted, which no longer fail a job."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ..defaults.excursions import Flags
from .history import History
from .readers import row_since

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
    lines: list[str], changes: pd.DataFrame, history: History
) -> tuple[Flags, list[str]]:
    """Which changes the lines cover, and a sentence for each line that names nothing.

    A line is a commit and perhaps a benchmark, with * for any text. Its commit may be anywhere in
    a change's range, as the likeliest one can move when more runs come in.
    """
    covered, problems = np.zeros(len(changes), bool), []
    first, last, names = (changes[name].to_numpy() for name in ("earliest", "latest", "benchmark"))
    for number, line in enumerate(lines, 1):
        if not (entry := _ENTRY.match(_COMMENT.sub("", line).strip())):
            continue
        commit, pattern = entry[1] or entry[2], entry[3] or "*"
        where = f"line {number} of the accepted regressions"
        try:
            row = row_since(history, commit)
        except ValueError:
            problems.append(f"{where} was ignored: {commit!r} is not one commit of the history")
            continue
        fits = re.compile(
            ".*".join(map(re.escape, pattern.split("*"))) + r"( \[.*\])?", re.S
        ).fullmatch
        if not any(map(fits, history.names)) and not any(map(fits, names)):
            problems.append(f"{where} was ignored: {pattern!r} matches no benchmark")
        for k in np.flatnonzero((first <= row) & (row <= last)):
            covered[k] |= bool(fits(names[k]))
    return covered, problems
