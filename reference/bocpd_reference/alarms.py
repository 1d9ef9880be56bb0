"""The alarm rule: the runs that began after the last alarm hold more than the threshold."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .filter import Filter
from .pair import Stats, take
from .reduction import Merge
from .runs import nearest

PENDING = 4096
"""Observations held back, since they may yet belong to the next segment."""
INTERVAL_TAIL = 0.025


class Alarm(NamedTuple):
    """A change, with the statistics of the segments on either side."""

    onset: int
    detected_at: int
    earliest: int
    latest: int
    probability: float
    before: Stats
    after: Stats


class AlarmRule:
    """Steps a filter and reports each change once."""

    def __init__(self, f: Filter, threshold: float) -> None:
        self.filter, self.threshold = f, threshold
        self._begin(f.runs[[f.runs.likeliest()]].stats if f.t else f.pair.fresh())

    def _begin(self, stats: Stats) -> None:
        self.settled, self.pending = stats, list(self.filter.past)
        self.last = max(self.filter.t - 1, 0)

    def _settle(self, n: int) -> None:
        """Move the oldest `n` pending observations into the current segment's statistics."""
        pair = self.filter.pair
        self.settled = pair.fold(self.settled, self.pending[: n + pair.lags])
        self.pending = self.pending[n:]

    def update(self, x: Any) -> Alarm | None:
        f = self.filter
        if isinstance(f.reduction, Merge):  # mass carried across the last alarm would raise another
            f.reduction = replace(f.reduction, barrier=self.last + 0.5)
        f.update(x)
        if len(self.pending) - f.pair.lags == PENDING:
            self._settle(PENDING // 4)
        self.pending.append(x)

        later = f.runs[nearest(f.runs.start) > self.last]
        weight, start = np.exp(later.log_weight), nearest(later.start)
        if weight.sum() <= self.threshold:
            return None
        best, tail = later.likeliest(), INTERVAL_TAIL * weight.sum()
        low = min(best, int(np.searchsorted(np.cumsum(weight), tail)))
        high = max(best, len(later) - 1 - int(np.searchsorted(np.cumsum(weight[::-1]), tail)))
        onset, earliest, latest = (int(start[i]) for i in (best, low, high))

        self._settle(max(len(self.pending) - f.pair.lags - (f.t - onset), 0))
        before, after = take(self.settled, 0), take(later.stats, best)
        self._begin(later[[best]].stats)
        return Alarm(onset, f.t - 1, earliest, latest, float(weight.sum()), before, after)
