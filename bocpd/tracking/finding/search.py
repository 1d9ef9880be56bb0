"""From candidates to changes: drop, move and add cuts until the evidence bears out each one."""

from dataclasses import dataclass, replace

import numpy as np

from ...answers.defaults.excursions import SPIKE, Flags
from ...answers.offline.intervals import LEVEL
from ...plumbing.checks import Floats, Indices
from .candidates import propose, without_hops
from .constants import REVERTED
from .evidence import by_ranks, weigh, window_of
from .hops import Chains, Hops
from .noise import Noise, short_memory
from .panel import Panel
from .pooling import Places, pooled, unpooled

_MOVES = 2  # turns, after which cuts are only dropped
_STALE = 0.6, 0.6, 0.4, 0.25  # changes in the logarithms of a verdict's `terms` that void it


@dataclass(frozen=True)
class Verdicts:
    """One row for each cut.

    Attributes:
        places: Where else it may lie.
        jumps: Its step in level.
        plain: Whether that is far beyond the noise.
        terms: What it was weighed with: its segments' lengths, and the noise's width and memory.
    """

    cuts: Indices
    places: Places
    jumps: Floats
    plain: Flags
    terms: Floats

    def __getitem__(self, k: Indices) -> "Verdicts":
        return Verdicts(*(part[k] for part in vars(self).values()))

    @classmethod
    def joined(cls, parts: list["Verdicts"]) -> "Verdicts":
        names = "cuts", "jumps", "plain", "terms"
        arrays = {k: np.concatenate([getattr(part, k) for part in parts]) for k in names}
        return cls(places=Places.joined([part.places for part in parts]), **arrays)


@dataclass(frozen=True)
class Cuts:
    """The changes of a panel: each one's cell, probability, and credible first and last cell."""

    cells: Indices
    probability: Floats
    earliest: Indices
    latest: Indices
    plain: Flags
    noise: Noise


class _Search:
    def __init__(self, panel: Panel, weights: Floats, least: Floats) -> None:
        self.panel, self.weights, self.least = panel, weights, least
        self.hazard = unpooled(panel)
        self.verdicts: Verdicts | None = None
        self.chains: Chains | None = None
        cuts = propose(panel)
        jumps = np.diff(panel.levels(panel.segments(cuts)))[panel.after(cuts) - 1]
        self.cuts = without_hops(panel, cuts, jumps)
        self.known = short_memory(panel)
        self.noise = Noise.of(panel, self.cuts, least, self.known)

    def _weighed(self, cuts: Indices, old: Verdicts | None) -> Verdicts:
        """For all the cuts of some series. An `old` verdict stands unless its terms have moved."""
        panel, noise = self.panel, self.noise
        around, owners = panel.around(cuts), panel.owners[cuts]
        terms = np.log(
            [cuts - around.first, around.end - cuts, noise.width[owners], noise.memory[owners]]
        ).T
        stale, at = np.ones(len(cuts), bool), np.zeros(len(cuts), np.int64)
        if old:
            at = np.searchsorted(old.cuts, cuts).clip(max=len(old.cuts) - 1)
            stale = (old.cuts[at] != cuts) | (np.abs(old.terms[at] - terms) > _STALE).any(axis=1)
            if not stale.any():
                return old[at]
        cuts, terms, parts = cuts[stale], terms[stale], []
        windows = window_of(panel, noise, cuts, around[stale])
        for k in windows.batches():
            found = weigh(panel, noise, self.weights, cuts[k], windows[k])
            places = Places.of(found.windows, found.curve)
            parts.append(Verdicts(cuts[k], places, found.jumps, found.plain, terms[k]))
        order = np.where(stale, stale.cumsum() - 1, len(cuts) + at)
        return Verdicts.joined([*parts, old])[order] if old else Verdicts.joined(parts)

    def odds(self, v: Verdicts) -> tuple[Floats, Floats]:
        """Each place's share, and each cut's log odds."""
        shares, odds = v.places.posterior(self.hazard[v.places.cells])
        joined, lengths, sizes = self.panel.joined(v.cuts), np.diff(v.cuts), np.abs(v.jumps)
        turns = joined & (v.jumps[1:] * v.jumps[:-1] < 0)
        # The two ends of a visit rest on the same values, so each also pays for the other.
        visits = turns & (np.abs(v.jumps[1:] + v.jumps[:-1]) < np.minimum(sizes[1:], sizes[:-1]))
        undoing = np.log(np.minimum(REVERTED + self.hazard[v.cuts], 1))
        odds += np.minimum(np.r_[undoing[1:] * visits, 0], np.r_[0, undoing[:-1] * visits])
        # Changes come in series: a value halfway up a plain step is a commit that began it.
        stairs = joined & ~turns & (lengths <= SPIKE) & v.plain[1:] & v.plain[:-1]
        odds += (np.r_[stairs, False] | np.r_[False, stairs]) * np.log1p(
            REVERTED / self.hazard[v.cuts]
        )
        # Of a spike's two cuts, the lesser goes. The other may be a step.
        spikes = turns & (lengths <= SPIKE)
        lesser = sizes[:-1] < sizes[1:]
        odds[np.r_[spikes & lesser, False] | np.r_[False, spikes & ~lesser]] = -np.inf
        series, owners = self.panel.series, self.panel.owners[v.cuts]
        odds[(v.cuts == series.first[owners] + 1) | (v.cuts == series.end[owners] - 1)] = -np.inf
        return shares, odds

    def _mended(self, v: Verdicts, bar: float, may_move: bool) -> tuple[Indices, Flags]:
        """Each cut's next cell, and whether it is dropped."""
        shares, odds = self.odds(v)
        cuts, joined = v.cuts, self.panel.joined(v.cuts)
        left, right = np.r_[False, joined], np.r_[joined, False]
        # Only the weakest of neighbours goes, as the others may then stand.
        dropped = (odds < bar) & ~(left & (np.r_[0, odds[:-1]] <= odds))
        dropped &= ~(right & (np.r_[odds[1:], 0] < odds))
        best = v.places.cells[v.places.groups.best(shares)]
        best = np.where(~dropped & may_move, best, cuts)
        # No cut may pass another.
        crossed = joined & (np.maximum(best, cuts)[:-1] >= np.minimum(best, cuts)[1:])
        blocked = np.where(best > cuts, np.r_[crossed, False], np.r_[False, crossed])
        return np.where(blocked, cuts, best), dropped

    def settle(self, bar: float) -> None:
        """Drop the cuts with log odds under `bar`, and move the rest to their likeliest cells."""
        cuts, v, settled = self.cuts, self.verdicts, list[Verdicts]()
        while len(cuts):  # of the series that the last turn changed
            v = self._weighed(cuts, v)
            cuts, dropped = self._mended(v, bar, len(settled) < _MOVES)
            owners = self.panel.owners[cuts]
            changed = np.isin(owners, owners[dropped | (cuts != v.cuts)])
            settled.append(v[np.flatnonzero(~changed)])
            cuts = cuts[changed & ~dropped]
        v = Verdicts.joined(settled) if settled else None
        self.cuts = np.sort(v.cuts) if v else cuts
        self.verdicts = v[np.argsort(v.cuts)] if v and len(v.cuts) else None

    def pool(self, bar: float) -> None:
        """Learn the noise and the hazard afresh, and add the cuts that now seem worth a test."""
        panel = self.panel
        if self.verdicts:
            self.cuts = without_hops(panel, self.cuts, self.verdicts.jumps)
        limits = self.drop_hops(2 * bar)
        self.noise = Noise.of(panel, self.cuts, self.least, self.known, self.noise)
        segments = panel.segments(self.cuts)
        lasting = self.noise.memory[panel.owners[segments.first]]
        parts = [(segments[k], lasting[k]) for k in segments.batches()]
        further = Places.joined(
            [Places.of(s, by_ranks(panel, s, self.weights, m), 0.0) for s, m in parts]
        )
        if len(self.least) > 1:
            self.verdicts = v = self._weighed(self.cuts, self.verdicts) if len(self.cuts) else None
            every = further
            if v:  # a cut lends others no more evidence than it has against a hop
                top = np.minimum(v.places.top, limits[v.cuts] - np.log(self.hazard[v.cuts]))
                every = Places.joined([further, replace(v.places, top=top)])
            self.hazard = pooled(panel, every, self.hazard, self.noise.redundancy(panel))
        shares, odds = further.posterior(self.hazard[further.cells])
        self.cuts = np.union1d(self.cuts, further.cells[further.groups.best(shares)][odds > bar])

    def drop_hops(self, bar: float) -> Floats:
        """Drop the cuts with log odds under `bar` against a hop. Gives those odds at each cell."""
        odds, cuts = np.full(len(self.hazard), np.inf), self.cuts
        if not (v := self.verdicts) or not len(cuts):
            return odds
        hops = Hops.of(self.panel, cuts, v.jumps[np.searchsorted(v.cuts, cuts)], self.hazard)
        if not len(hops.tried):
            return odds
        if self.chains is None:  # learnt once, before any is dropped
            self.chains = hops.chains(self.panel, self.noise)
        odds[cuts] = hops.odds(self.chains)
        self.cuts = cuts[odds[cuts] >= bar]
        return odds


def find_cuts(panel: Panel, weights: Floats, least: Floats) -> Cuts:
    """The changes that are likelier than not. `least` is each series' lowest noise sd."""
    search = _Search(panel, weights, least)
    for bar in -2.0, -0.5:  # a doubtful cut may yet find others at its commit
        search.settle(bar)
        search.pool(bar)
    search.settle(0.0)
    limits = search.drop_hops(0.0)
    search.settle(0.0)
    v, none = search.verdicts, np.empty(0, np.int64)
    if v is None:
        return Cuts(none, np.empty(0), none, none, np.empty(0, bool), search.noise)
    shares, odds = search.odds(v)
    groups, cells, tail = v.places.groups, v.places.cells, (1 - LEVEL) / 2
    below = groups.before(shares)
    earliest, latest = (
        cells[groups.best(below + shares > tail)],
        cells[groups.best(below + shares > 1 - tail)],
    )
    probability = 1 / (1 + np.exp(-np.minimum(odds, limits[v.cuts]).clip(0, 50)))
    earliest, latest = np.minimum(earliest, v.cuts), np.maximum(latest, v.cuts)
    return Cuts(v.cuts, probability, earliest, latest, v.plain, search.noise)
