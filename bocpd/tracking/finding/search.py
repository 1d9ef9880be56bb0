"""From candidates to changes: drop, move and add cuts until the evidence bears out each one."""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats, Indices
from ...defaults.excursions import SPIKE, Flags
from ...offline.intervals import LEVEL
from .candidates import propose, without_hops
from .constants import REVERTED
from .evidence import by_ranks, weigh, window_of
from .noise import Noise
from .panel import Panel, Spans
from .pooling import Options, pooled, unpooled

_PASSES = 30


@dataclass(frozen=True)
class Verdicts:
    """One row for each cut, in order.

    Attributes:
        options: Where else it may lie.
        around: Its two segments when it was weighed.
        jumps: Its step in level.
        plain: Whether that is far beyond the noise.
    """

    cuts: Indices
    options: Options
    around: Spans
    jumps: Floats
    plain: Flags

    def __getitem__(self, k: Indices) -> "Verdicts":
        around = Spans(self.around.first[k], self.around.end[k])
        return Verdicts(self.cuts[k], self.options[k], around, self.jumps[k], self.plain[k])

    def replaced(self, stale: Flags, by: "Verdicts") -> "Verdicts":
        def both(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            return np.concatenate([old, new])

        around = Spans(
            both(self.around.first, by.around.first), both(self.around.end, by.around.end)
        )
        jumps, plain = both(self.jumps, by.jumps), both(self.plain, by.plain)
        every = Verdicts(both(self.cuts, by.cuts), self.options + by.options, around, jumps, plain)
        return every[np.where(stale, len(stale) + stale.cumsum() - 1, np.arange(len(stale)))]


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
        self.cuts = without_hops(panel, propose(panel))
        self.noise = Noise.of(panel, self.cuts, least)

    def _weigh(self, cuts: Indices, which: Flags) -> Verdicts:
        around = self.panel.around(cuts)
        around = Spans(around.first[which], around.end[which])
        windows = window_of(self.panel, self.noise, cuts[which], around)
        found = weigh(self.panel, self.noise, self.weights, cuts[which], windows)
        options = Options.of(windows, found.curve)
        return Verdicts(cuts[which], options, around, found.jumps, found.plain)

    def _odds(self, v: Verdicts) -> tuple[Floats, Floats]:
        """Each option's share, and each cut's log odds."""
        shares, odds = v.options.posterior(self.hazard[v.options.cells])
        joined, lengths, sizes = self.panel.joined(v.cuts), np.diff(v.cuts), np.abs(v.jumps)
        turns = joined & (v.jumps[1:] * v.jumps[:-1] < 0)
        # The two ends of a visit rest on the same values, so each also pays for the other.
        visits = turns & (np.abs(v.jumps[1:] + v.jumps[:-1]) < np.minimum(sizes[1:], sizes[:-1]))
        toll = np.log(np.minimum(REVERTED + self.hazard[v.cuts], 1))
        odds += np.minimum(np.r_[toll[1:] * visits, 0], np.r_[0, toll[:-1] * visits])
        # Of a spike's two cuts, the lesser goes. The other may be a step.
        spikes = turns & (lengths <= SPIKE)
        lesser = sizes[:-1] < sizes[1:]
        odds[np.r_[spikes & lesser, False] | np.r_[False, spikes & ~lesser]] = -np.inf
        series, owners = self.panel.series, self.panel.owners[v.cuts]
        odds[(v.cuts == series.first[owners] + 1) | (v.cuts == series.end[owners] - 1)] = -np.inf
        return shares, odds

    def settle(self, bar: float) -> Verdicts | None:
        """Drop the cuts with log odds under `bar`, and move the rest to their likeliest cells."""
        panel, cuts = self.panel, self.cuts
        v = self._weigh(cuts, np.ones(len(cuts), bool)) if len(cuts) else None
        for turn in range(_PASSES):
            if v is None:
                break
            shares, odds = self._odds(v)
            joined = panel.joined(cuts)
            left, right = np.r_[False, joined], np.r_[joined, False]
            # Only the weakest of neighbours goes, as the others may then stand.
            dropped = (odds < bar) & ~(left & (np.roll(odds, 1) <= odds))
            dropped &= ~(right & (np.roll(odds, -1) < odds))
            best = v.options.cells[v.options.groups.best(shares)]
            moved = (best != cuts) & ~dropped & (turn < _PASSES // 5)
            moved &= ~(left & np.roll(moved, 1) & (np.roll(best, 1) >= best))
            moved &= ~(right & (np.roll(np.where(moved, best, cuts), -1) <= best))
            if not (dropped.any() or moved.any()) or turn == _PASSES - 1:
                break
            kept = np.flatnonzero(~dropped)
            cuts = np.where(moved, best, cuts)[kept]
            if not len(cuts):
                v = None
                break
            v, around = v[kept], panel.around(cuts)
            stale = (around.first != v.around.first) | (around.end != v.around.end) | moved[kept]
            if stale.any():
                v = v.replaced(stale, self._weigh(cuts, stale))
        self.cuts = cuts
        return v

    def pool(self, v: Verdicts | None, bar: float) -> None:
        """Learn the noise and the hazard afresh, and add the cuts that now seem worth a test."""
        panel = self.panel
        self.noise = Noise.of(panel, self.cuts, self.least)
        segments = panel.segments(self.cuts)
        lasting = self.noise.memory[panel.owners[segments.first]]
        further = Options.of(segments, by_ranks(panel, segments, self.weights, lasting), 0.0)
        if len(self.least) > 1:
            every = further + v.options if v else further
            self.hazard = pooled(panel, every, self.hazard, self.noise.redundancy(panel))
        shares, odds = further.posterior(self.hazard[further.cells])
        self.cuts = np.union1d(self.cuts, further.cells[further.groups.best(shares)][odds > bar])


def find_cuts(panel: Panel, weights: Floats, least: Floats) -> Cuts:
    """The changes that are likelier than not. `least` is each series' lowest noise sd."""
    search = _Search(panel, weights, least)
    search.pool(search.settle(-2.0), -2.0)
    search.pool(search.settle(-0.5), -0.5)
    v, none = search.settle(0.0), np.empty(0, np.int64)
    if v is None:
        return Cuts(none, np.empty(0), none, none, np.empty(0, bool), search.noise)
    shares, odds = search._odds(v)
    groups, cells, tail = v.options.groups, v.options.cells, (1 - LEVEL) / 2
    below = groups.before(shares)
    earliest, latest = (
        cells[groups.best(below + shares > tail)],
        cells[groups.best(below + shares > 1 - tail)],
    )
    probability = 1 / (1 + np.exp(-odds.clip(-50, 50)))
    earliest, latest = np.minimum(earliest, v.cuts), np.maximum(latest, v.cuts)
    return Cuts(v.cuts, probability, earliest, latest, v.plain, search.noise)
