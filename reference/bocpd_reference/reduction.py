"""Ways to bound the number of runs. A filter applies one before each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .pair import Array, Pair, mix
from .runs import Runs, log_sum

_RULED_OUT = 1e290
"""The deficit of a weight of 0, which cannot revive."""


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


def _disjoint(cheap: Array) -> Array:
    """The cheap pairs, oldest first, but for those that overlap one already taken."""
    older: list[int] = []
    for i in np.flatnonzero(cheap).tolist():
        if not older or older[-1] != i - 1:
            older.append(i)
    return np.array(older, dtype=int)


@dataclass(frozen=True)
class Merge:
    """Merge neighbours in age: all that cost at most `tolerance`, and enough to fit `budget`."""

    budget: int
    tolerance: float = 0.0
    age_weight: float = 0.0
    """The cost of a squared step between two starts, for hazards that depend on age."""
    offline: bool = False
    """Be stricter under a far prior: later data cannot move mass within a merged run."""
    barrier: float = -1.0
    """Runs that began before this merge with later ones only as a last resort."""

    @property
    def period(self) -> int:
        """Steps between rounds: a power of two, at most 16 and an eighth of the budget."""
        return 2 ** int(np.clip(np.log2(self.budget / 8), 0, 4))

    def _sag(self, runs: Runs) -> tuple[Array, float]:
        """Which runs are no older than the heaviest, and how many bits they fall below the newest.

        That is little unless the prior is far from the data, and then light runs revive.
        """
        bits = runs.log_weight / np.log(2)
        young = (np.arange(len(runs)) >= np.argmax(bits)) & (self.age_weight == 0)
        live = bits[young & (bits > -_RULED_OUT)]
        return young, min(live[-1] - live.min(), 1e30) if len(live) else 0.0

    def room(self, runs: Runs) -> int:
        """How many runs may stay. Offline, a far prior gets three times the budget."""
        far = self.offline and self._sag(runs)[1] > 40
        return self.budget * (3 if far else 1) - self.period

    def costs(self, runs: Runs, t: int, pair: Pair) -> Array:
        """For each entry and the next: their distance, over a leniency for light ones."""
        deficit, (young, sag) = -runs.log_weight / np.log(2), self._sag(runs)
        trust = 1 / (1 + (sag / 15) ** 4)
        lighter = np.minimum(np.maximum(deficit[:-1], deficit[1:]), 1e60)
        revives = young[:-1] & (np.maximum(deficit[:-1], deficit[1:]) < _RULED_OUT)
        counted = np.where(revives, np.minimum(lighter, 20) * trust, lighter / (1 + sag / 100))

        a, b = runs[:-1], runs[1:]
        with np.errstate(all="ignore"):
            distance = np.fmin(pair.distance(a.stats, b.stats), 1e60)
        apart, ages = (b.start - a.start) ** 2, (t - a.start) * (t - b.start)
        timing = ((0.3 + self.offline * 2000 * (1 - trust) ** 4) * apart + 15) / ages
        cost = (distance + timing + self.age_weight * apart) / (1 + (counted / 7) ** 3)
        cost *= 1 + (2**-lighter / 0.007) ** 2
        return np.where((a.start < self.barrier) & (b.start >= self.barrier), 1e300, cost)

    def choose(self, runs: Runs, t: int, pair: Pair) -> Array:
        """The older entry of each pair to merge in one pass."""
        costs, excess = self.costs(runs, t, pair), len(runs) - self.room(runs)
        older = _disjoint(costs <= self.tolerance)
        if len(older) < excess:
            rank = min(excess + excess // 2, len(costs))  # some of the cheapest overlap
            older = _disjoint(costs <= max(np.sort(costs)[rank - 1], self.tolerance))
        return older

    def __call__(self, runs: Runs, t: int, pair: Pair) -> tuple[Runs, list[Transfer]]:
        transfers: list[Transfer] = []
        again = t >= self.budget and (t - self.budget) % self.period == 0
        while again and len(runs) > 1 and len(older := self.choose(runs, t, pair)):
            room = self.room(runs)
            runs, transfer = merge_pairs(runs, older, pair)
            transfers.append(transfer)
            # A pass can only halve the count, so one that merged many is repeated.
            again = len(runs) > room or len(older) > len(runs) / 2
        return runs, transfers
