"""Ways to bound the number of runs. A filter applies one before each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .pair import Array, Pair, mix
from .runs import Runs, log_sum


@dataclass(frozen=True)
class Transfer:
    """Old entry `i` makes up `share[i]` of new entry `into[i]`."""

    into: Array
    share: Array


Reduction = Callable[[Runs, int, Pair], tuple[Runs, list[Transfer]]]


def _keep(runs: Runs, kept: Array) -> tuple[Runs, list[Transfer]]:
    """Drop the other runs, and renormalise."""
    left = runs[kept]
    transfer = Transfer(np.maximum(np.cumsum(kept) - 1, 0), kept.astype(float))
    return replace(left, log_weight=left.log_weight - log_sum(left.log_weight)), [transfer]


@dataclass(frozen=True)
class TopK:
    """Keep the heaviest runs, `k` with the one about to open."""

    k: int

    def __call__(self, runs: Runs, t: int, pair: Pair) -> tuple[Runs, list[Transfer]]:
        return _keep(runs, np.argsort(np.argsort(-runs.log_weight)) < self.k - 1)


@dataclass(frozen=True)
class Cap:
    """Drop the runs that would pass `max_run_length`."""

    max_run_length: int

    def __call__(self, runs: Runs, t: int, pair: Pair) -> tuple[Runs, list[Transfer]]:
        return _keep(runs, t - runs.start <= self.max_run_length)


def merge_pairs(runs: Runs, older: Array, pair: Pair) -> tuple[Runs, Transfer]:
    """Merge each entry in `older` with the next. No two pairs overlap."""
    flip = runs.log_weight[older + 1] > runs.log_weight[older]
    heavy, light = runs[older + flip], runs[older + ~flip]
    log_weight = np.logaddexp(heavy.log_weight, light.log_weight)
    odds = np.exp(light.log_weight - heavy.log_weight)
    share = odds / (1 + odds)
    peaks = [run.log_weight - log_weight + run.log_peak for run in (heavy, light)]
    with np.errstate(all="ignore"):
        stats = pair.merge(heavy.stats, light.stats, share)
    # Posteriors at opposite ends of a double's range have no finite mixture: keep the heavier.
    sound = np.all([np.isfinite(v).reshape(len(older), -1).all(1) for v in stats.values()], 0)
    for name, values in stats.items():
        values[~sound] = heavy.stats[name][~sound]
    origin = np.where(peaks[1] > peaks[0], light.origin, heavy.origin)
    merged = Runs(
        log_weight, mix(heavy.start, light.start, share), np.maximum(*peaks), origin, stats
    )

    index, shares = np.arange(len(runs)), np.ones(len(runs))
    shares[older + flip], shares[older + ~flip] = 1 - share, share
    source = index.copy()
    source[older] = len(runs) + np.arange(len(older))
    into = index - np.searchsorted(older, index)
    return (runs + merged)[np.delete(source, older + 1)], Transfer(into, shares)


@dataclass(frozen=True)
class Merge:
    """Merge neighbours in age: all that cost at most `tolerance`, and enough to fit `budget`."""

    budget: int
    tolerance: float = 0.0
    age_weight: float = 0.0
    """The cost of a squared step between two starts, for hazards that depend on age."""

    @property
    def period(self) -> int:
        """Steps between rounds: a power of two, at most 16 and an eighth of the budget."""
        return 2 ** int(np.clip(np.log2(self.budget / 8), 0, 4))

    def costs(self, runs: Runs, t: int, pair: Pair) -> Array:
        """For each entry and the next: their distance, over a leniency for light ones."""
        a, b = runs[:-1], runs[1:]
        with np.errstate(all="ignore"):
            distance = pair.distance(a.stats, b.stats)
        apart = (b.start - a.start) ** 2 * (0.1 / ((t - a.start) * (t - b.start)) + self.age_weight)
        deficit = -np.minimum(a.log_weight, b.log_weight) / np.log(2)
        young = np.arange(len(a)) >= np.argmax(runs.log_weight)
        deficit = np.minimum(deficit, np.where(young, 20, 1e30))
        return np.fmin(distance + apart, 1e100) / (1 + (deficit / 10) ** 4)

    def choose(self, runs: Runs, t: int, pair: Pair) -> Array:
        """The older entry of each pair to merge in one pass."""
        costs, limit = self.costs(runs, t, pair), self.tolerance
        excess = len(runs) - (self.budget - self.period)
        if excess > 0:
            limit = max(limit, np.sort(costs)[excess - 1])
        older: list[int] = []
        for i in np.flatnonzero(costs <= limit):
            if not older or older[-1] != i - 1:
                older.append(i)
        return np.array(older, dtype=int)

    def __call__(self, runs: Runs, t: int, pair: Pair) -> tuple[Runs, list[Transfer]]:
        transfers: list[Transfer] = []
        again = t >= self.budget and (t - self.budget) % self.period == 0
        while again and len(runs) > 1 and len(older := self.choose(runs, t, pair)):
            runs, transfer = merge_pairs(runs, older, pair)
            transfers.append(transfer)
            # A pass can only halve the count, so one that merged many is repeated.
            again = len(runs) > self.budget - self.period or len(older) > len(runs) / 2
        return runs, transfers
