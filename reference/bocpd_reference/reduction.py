"""Ways to bound the number of runs. A filter applies one before each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .pair import Array, Pair, mix
from .runs import Runs, log_sum, nearest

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


class Prices(NamedTuple):
    """What a merge costs. A run's deficit is `-log2` of its probability, to the nearest bit."""

    distance: float
    """For each unit of distance between the two posteriors."""
    far_distance: float
    """The same under a far prior."""
    heavy: float
    """More for that, if both runs are probable."""
    span: float
    """The deficit from which a run no longer counts as probable."""
    gap: float
    """For the squared gap in age, over the product of the ages."""
    rounding: float
    """Over the product of the ages: a merged start is reported to half a step."""
    birth: float
    """The deficit that the hazard gives any young run."""
    occam: float
    """What any prior adds to that as the leader's age doubles. The toll is any more deficit."""
    far: float
    """The toll at which the prior counts as half far."""
    care: float
    """How many times more merges cost under a far prior, once the leading run is long."""
    lasting: float
    """The age at which it counts as half long. That is sooner if it outlasts the hazard."""
    caution: float
    """The same until then, if the hazard is so low that changes are put off."""
    light: float
    """The deficit that halves the cost, unless the prior is far."""
    lightest: float
    """The most deficit that counts for that."""
    rare: float
    """The deficit that does not count. Changes may be commoner than a low hazard says."""
    doubt: float
    """Divides that for runs before the leader: the prior may be far from their data alone."""
    sunk: float
    """The deficit that halves the cost for young runs, if the prior is far."""
    ease: float
    """The most that this may add to the cost's divisor."""
    young: float
    """The age at which a run counts as half young."""
    plausible: float
    """A run is lost if it and all older ones have a larger deficit."""
    repaid: float
    """The share of the toll that a lost run may get back, when a rival has to pay it."""
    onset: float
    """The leader's age at which only half of that toll has shown. A younger run leads only if
    the others are no longer plausible."""
    lost: float
    """The rest of its deficit that halves the cost."""
    stake: float
    """Offline, for the squared probability of a change from one start to the other."""
    alike: float
    """The distance below which that falls, as later data can hardly choose between the runs."""
    warned: float
    """What the rest of the cost then adds to its divisor. Neither holds under a far prior."""
    roughness: tuple[float, ...]
    """For the squared gap in age, by `log2` of the age. Empty under a constant hazard."""


@dataclass(frozen=True)
class Merge:
    """After `opening` steps, merge neighbours in age: all that cost at most `tolerance`, and enough
    to fit `budget`."""

    budget: int
    opening: int
    tolerance: float
    prices: Prices
    hazard: Callable[[Array], tuple[Array, Array]] | None = None
    """The filter's own, unless it is constant."""
    foreseen: Array | None = None
    """Offline, the number of changes that an earlier pass expects before each step."""
    barrier: float = -1.0
    """Runs that began before this merge with later ones only as a last resort."""

    @property
    def period(self) -> int:
        """Steps between rounds: a power of two, at most 16 and an eighth of the budget."""
        return 2 ** int(np.clip(np.log2(self.budget / 8), 0, 4))

    @property
    def room(self) -> int:
        """How many runs may stay after a round."""
        return self.budget - self.period

    def costs(self, runs: Runs, t: int, pair: Pair) -> Array:
        """For each entry and the next: their distance, over a leniency for light ones."""
        p, age, deficit = self.prices, t - runs.start, np.round(-runs.log_weight / np.log(2))
        leader = np.argmin(deficit + p.plausible * (age < p.onset))
        later = deficit[leader:]
        usual = p.birth + p.occam * np.floor(np.log2(age[leader]))
        toll = np.clip(later[later < _RULED_OUT].max() - usual, 0, 1e30)
        trust = 1 / (1 + (toll / p.far) ** 4)
        brief = 1 / (1 + (age[leader] / p.lasting) ** 4)
        care = 1 + (1 - brief) * (1 - trust) * p.care
        care += brief * p.caution * toll**2 / (toll**2 + p.far**2)

        a, b = runs[:-1], runs[1:]
        with np.errstate(all="ignore"):
            distance = np.fmin(pair.distance(a.stats, b.stats), 1e60)
        apart, ages = np.diff(age) ** 2, age[:-1] * age[1:]
        lighter = np.maximum(deficit[:-1], deficit[1:])
        far_price = p.far_distance + p.heavy * np.maximum(1 - lighter / p.span, 0) ** 2
        price = trust * p.distance + (1 - trust) * far_price
        cost = care * (price * distance + p.gap * apart / ages) + p.rounding / ages

        is_lost = np.minimum.accumulate(deficit)[:-1] > p.plausible
        is_lost[leader:] = False
        owed = p.repaid * toll * (1 + p.onset / age[leader])
        if self.hazard:  # an older run may end more readily than the leader, and so open the next
            owed += min(-self.hazard(nearest(age[[leader]]))[0][0] / np.log(2), 1e30)
        lost = np.clip(lighter - owed, 0, 1e60) * (is_lost | (lighter > _RULED_OUT))
        light = (trust * np.clip(lighter - p.rare, 0, p.lightest) / p.light) ** 3
        light[:leader] /= p.doubt**3
        sunk = np.minimum((np.minimum(lighter, 1e60) / p.sunk) ** 3, p.ease)
        cost /= 1 + light + (1 - trust) / care * sunk / (1 + ages / p.young**2)
        if p.roughness:  # which may end the leader, and leave the light runs
            cost += apart * np.take(p.roughness, np.log2(age[1:]).astype(int), mode="clip")
        if self.foreseen is not None:
            step = (runs.start + 0.499).astype(int)
            stake = self.foreseen[step[1:] + 1] - self.foreseen[step[:-1]]
            cost /= 1 + trust * p.warned
            # Under a hazard that depends on age, runs that predict alike may yet end differently.
            unlike = 1 if self.hazard else np.minimum(distance / (trust * p.alike + 1e-12), 1)
            cost += p.stake * stake**2 * unlike
        cost /= 1 + (lost / p.lost) ** 3
        return np.where((a.start < self.barrier) & (b.start >= self.barrier), 1e300, cost)

    def choose(self, runs: Runs, t: int, pair: Pair) -> Array:
        """The older entry of each pair to merge in one pass."""
        costs, excess = self.costs(runs, t, pair), len(runs) - self.room
        older = _disjoint(costs <= self.tolerance)
        if len(older) < excess:
            rank = min(excess + excess // 2, len(costs))  # some of the cheapest overlap
            older = _disjoint(costs <= max(np.sort(costs)[rank - 1], self.tolerance))
        return older

    def __call__(self, runs: Runs, t: int, pair: Pair) -> tuple[Runs, list[Transfer]]:
        transfers: list[Transfer] = []
        again = t >= self.opening and (t - self.opening) % self.period == 0
        while again and len(runs) > 1 and len(older := self.choose(runs, t, pair)):
            runs, transfer = merge_pairs(runs, older, pair)
            transfers.append(transfer)
            # A pass can only halve the count, so one that merged many is repeated.
            again = len(runs) > self.room or len(older) > max(len(runs), 3 * self.period) / 2
        return runs, transfers
