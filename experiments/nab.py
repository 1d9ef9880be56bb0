"""Reads a checkout of the Numenta Anomaly Benchmark, and scores alarms by its standard profile."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

LABELS = "labels/combined_windows.json"
FALSE_ALARM = 0.11
"""The cost of a false alarm. A missed window costs 1, and an alarm on its first row earns 1."""


@dataclass(frozen=True)
class Series:
    """The values, and the first and last row of each labelled window, in order."""

    values: np.ndarray
    windows: list[tuple[int, int]]

    @property
    def probation(self) -> int:
        """The rows at the start in which a detector may learn, unscored."""
        return min(15 * len(self.values) // 100, 750)


def read(root: Path) -> dict[str, Series]:
    """Each series under `root/data`, by its file's stem."""
    if not (root / LABELS).is_file():
        raise FileNotFoundError(f"{root} has no {LABELS}: give the top folder of a checkout of NAB")
    labels = json.loads((root / LABELS).read_text(encoding="utf-8"))
    series = {}
    for name, windows in sorted(labels.items()):
        if (file := root / "data" / name).is_file():
            frame = pd.read_csv(file, parse_dates=["timestamp"])
            rows = [
                (_row(frame["timestamp"], first, name), _row(frame["timestamp"], last, name))
                for first, last in windows
            ]
            series[file.stem] = Series(frame["value"].to_numpy(float), sorted(rows))
    if not series:
        raise FileNotFoundError(f"{root}/data has no series of {LABELS}: check that it is complete")
    return series


def _row(times: pd.Series, stamp: str, name: str) -> int:
    """The first row at that time: some series repeat a timestamp."""
    if not len(rows := np.flatnonzero(times == pd.Timestamp(stamp))):
        raise ValueError(f"{name} has no row at {stamp}: take data and labels from one checkout")
    return int(rows[0])


def tally(series: Series, alarms: Iterable[int]) -> dict[str, float]:
    """The points that alarms on these rows earn, with the counts behind them.

    NAB's weight at y widths past a window's end is 2 / (1 + exp(5 y)) - 1 = -tanh(2.5 y).
    """
    left = {row for row in alarms if row >= series.probation}
    points, caught = 0.0, 0
    for first, last in series.windows:
        if inside := {row for row in left if first <= row <= last}:
            early = (last + 1 - min(inside)) / (last + 1 - first)
            points += math.tanh(2.5 * early) / math.tanh(2.5)
            caught += 1
            left -= inside
        else:
            points -= 1
    for row in left:
        late = math.inf
        for first, last in series.windows:
            if last < row:
                late = (row - last) / max(last - first, 1)
        points -= FALSE_ALARM * (math.tanh(2.5 * late) if late <= 3 else 1)
    return {"points": points, "windows": len(series.windows), "caught": caught, "false": len(left)}


def score(points: float, windows: float) -> float:
    """Points on NAB's scale, where silence is 0 and perfection 100. NaN with no window."""
    return 100 * (points + windows) / (2 * windows) if windows else math.nan
