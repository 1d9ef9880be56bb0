"""Inference given the whole series: smoothing, and the posterior over segmentations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .filter import Filter, Hazard
from .pair import Array, Pair
from .reduction import Reduction


@dataclass(frozen=True)
class Smoothed:
    """What the whole series says."""

    probability: Array
    """P(a segment starts at t | all the data), and 0 at t = 0."""
    changepoints: Array
    """Of the most probable segmentation."""
    log_evidence: float
    no_change: float
    """The probability that the series is one segment."""
    begun: Array
    """With c the changepoint nearest to t, and b the next one or the series' end:
    P(a segment starts from t to b - 1 | the data before b, a segment ends there)."""


class Hindsight:
    """Filters forward once. Every answer then goes back through the steps, where the probability
    of a start passes to the runs that ended there:

    P(start at s | all) = sum_t P(start at t + 1 | all) P(start = s | x_0..x_t, a segment ends at t)
    """

    def __init__(
        self,
        pair: Pair,
        hazard: Hazard,
        xs: Sequence[Any] | Array,
        reduction: Reduction | None = None,
    ) -> None:
        self.filter = Filter(pair, hazard, reduction, viterbi=True)
        self.steps = [self.filter.step(x) for x in xs]
        self.n, self.last = len(xs), np.exp(self.filter.runs.log_weight)

    def _unmerged(self, t: int, rows: Array) -> Array:
        """From a row for each run that met step t, to one for each run that left step t - 1."""
        for transfer in reversed(self.steps[t].transfers):
            rows = (rows[transfer.into].T * transfer.share).T
        return rows

    def _before(self, t: int, rows: Array, opened: Array) -> Array:
        """Takes off the run that opened at t, and shares `opened` among those that ended."""
        return self._unmerged(t, rows[:-1] + np.multiply.outer(self.steps[t].ending, opened))

    def starts(self, end: int, earliest: int = 0) -> Array:
        """P(a segment is [s, end) | one ends there, the data before), for s from `earliest`."""
        out = np.zeros(end)
        mass = self.last if end == self.n else self._unmerged(end, self.steps[end].ending)
        for t in range(end - 1, earliest - 1, -1):
            out[t], mass = mass[-1], self._unmerged(t, mass[:-1])
        return out[earliest:]

    def smoothed(self) -> Smoothed:
        probability, mass, runs = np.zeros(self.n), self.last, self.filter.runs
        for t in range(self.n - 1, 0, -1):
            probability[t], mass = mass[-1], self._before(t, mass, mass[-1])

        bounds = [int(runs.origin[runs.likeliest()]), self.n]
        while bounds[0]:
            bounds.insert(0, self.steps[bounds[0]].parent)
        begun = np.zeros(self.n)
        for j in range(1, len(bounds) - 1):
            first = (bounds[j - 1] + bounds[j]) // 2 + 1 if j > 1 else 0
            begun[first : bounds[j + 1]] = self.starts(bounds[j + 1], first)[::-1].cumsum()[::-1]
        changepoints, unbroken = np.array(bounds[1:-1], dtype=np.int64), self.starts(self.n)[0]
        return Smoothed(probability, changepoints, self.filter.log_evidence, float(unbroken), begun)

    def sample(self, n: int, rng: "np.random.Generator") -> list[Array]:
        """The changepoints of `n` segmentations, each drawn from its last segment back."""
        start, drawn = np.full(n, self.n), [list[int]() for _ in range(n)]
        while end := int(start.max()):
            waiting, p = np.flatnonzero(start == end), self.starts(end)
            start[waiting] = rng.choice(end, len(waiting), p=p / p.sum())
            for k in waiting:
                drawn[k].append(int(start[k]))
        return [np.array(starts[-2::-1], dtype=np.int64) for starts in drawn]

    def segments(self, n: int, rng: "np.random.Generator") -> tuple[Array, Array, Array]:
        """The first step, end and share of each segment in `n` draws, by first step."""
        held, ending = np.zeros((0, 3), dtype=np.int64), np.zeros(self.n + 1, dtype=np.int64)
        ending[-1] = n
        for end in range(self.n, 0, -1):
            if ending[end]:
                below = self.starts(end).cumsum()
                counts = np.floor(below / below[-1] * ending[end] + rng.random()).astype(np.int64)
                counts = np.diff(counts.clip(max=ending[end]), prepend=0)
                ending[:end] += counts
                held = np.r_[held, np.c_[np.arange(end), np.full(end, end), counts][counts > 0]]
        first, ends, counts = held[np.argsort(held[:, 0], kind="stable")].T
        return first, ends, counts / n

    def counts(self, counted: Array) -> Array:
        """Entry k is P(exactly k of the `counted` steps start a segment). Step 0 is not counted."""
        rows = self.last[:, None]
        for t in range(self.n - 1, 0, -1):
            if rows[-1, -1] > 1e-30:
                rows = np.pad(rows, [(0, 0), (0, 1)])
            rows = self._before(t, rows, np.r_[0, rows[-1, :-1]] if counted[t] else rows[-1])
        return rows[0, : np.count_nonzero(counted) + 1]


def smooth(
    pair: Pair, hazard: Hazard, xs: Sequence[Any] | Array, reduction: Reduction | None = None
) -> Smoothed:
    """The probability of a change at each step, and the most probable segmentation."""
    return Hindsight(pair, hazard, xs, reduction).smoothed()
