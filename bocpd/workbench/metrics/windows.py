"""Scores of alarms against labelled windows, by NAB's standard profile (Lavin and Ahmad 2015)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...plumbing.checks import Indices, check_integer
from .inputs import MAX_INDEX, indices

_FALSE_ALARM = 0.11  # its cost. A missed window costs 1, and an alarm on its first step earns 1.


@dataclass(frozen=True)
class WindowTally:
    """The `points` that alarms earn, with the counts behind them. `nab_score` scales the points."""

    points: float
    windows: int
    caught: int
    false_alarms: int


def probation(n: int) -> int:
    """The steps at the start of a series in which a detector may learn, unscored."""
    return min(15 * n // 100, 750)


def spans(windows: Iterable[Iterable[int]], n: int) -> Indices:
    """Checked windows in order: a row each, of its first and last step."""
    rows = []
    for k, window in enumerate(windows):
        indices(f"windows[{k}]", ends := list(window) if np.iterable(window) else window, n)
        if len(ends) != 2 or ends[0] > ends[1]:
            raise ValueError(f"windows[{k}] is {window!r}: give its first step and its last")
        rows.append(ends)
    found = np.array(sorted(rows), dtype=np.int64).reshape(-1, 2)
    if (overlap := found[1:, 0] <= found[:-1, 1]).any():
        raise ValueError(f"two windows hold step {found[1:, 0][overlap][0]}: join them")
    return found


def window_tally(alarms: Iterable[int], windows: Iterable[Iterable[int]], n: int) -> WindowTally:
    """Score the steps at which alarms were raised, in a series of `n`.

    A window's first alarm earns up to 1, more the earlier it comes. An alarm outside costs up to
    0.11, less just after a window: the weight at y widths past its end is -tanh(2.5 y).
    """
    check_integer("n", n, high=MAX_INDEX)
    times, (first, last) = indices("alarms", alarms, n), spans(windows, n).T
    times = times[times >= probation(n)]
    latest = np.searchsorted(first, times, side="right") - 1
    # Before the first window, -1 picks these ends, which are infinitely long ago.
    end, width = np.r_[last, -np.inf][latest], np.r_[last - first, 1][latest]
    inside = times <= end
    hits = np.unique(latest[inside], return_index=True)[1]
    early = ((end + 1 - times) / (width + 1))[inside][hits]
    late = ((times - end) / np.maximum(width, 1))[~inside]
    earned = np.tanh(2.5 * early).sum() / math.tanh(2.5) - (len(first) - len(hits))
    cost = _FALSE_ALARM * np.where(late <= 3, np.tanh(2.5 * late), 1).sum()
    return WindowTally(float(earned - cost), len(first), len(hits), len(late))


def nab_score(points: Any, windows: Any) -> Any:
    """Summed points on NAB's scale, where silence is 0 and perfection 100. NaN with no window."""
    return 100 * (points + windows) / np.where(windows > 0, 2 * windows, np.nan)
