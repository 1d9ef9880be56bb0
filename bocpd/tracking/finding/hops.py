"""A rival for each clean cut: noise that hops between its two levels.

The values near a cut are each on the low or the high level, and follow a Markov chain. A change
draws the chain afresh, and the steady chains are among those drawn. Sums forward and backward over
the neighbouring cuts weigh them all together, as no one hop can be dropped while the rest stand.
"""

from dataclasses import dataclass

import numpy as np

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import Flags
from ...plumbing.checks import Floats, Indices
from .constants import HOPPING, PLAIN, REVERTED
from .noise import Noise
from .panel import Panel, Spans
from .pooling import unpooled

_STEADY = (1e-3, 0.95, 0.6), (0.025, 0.75, 0.25), (0.12, 0.8, 0.1), (0.4, 0.6, 0.05)
_HOPS = (0.015, 0.25, 0.25), (0.05, 0.25, 0.2), (0.17, 0.17, 0.3), (0.25, 0.35, 0.25)
"""The chances of leaving the low and the high level, and a weight. Each has a mirror image."""
_UP, _DOWN, _WEIGHTS = np.array(
    [chain for p, q, w in _STEADY + _HOPS for chain in ((p, q, w / 2), (q, p, w / 2))]
).T
_HOPPING = np.arange(len(_UP)) >= 2 * len(_STEADY)
_PRIOR = _WEIGHTS * np.where(_HOPPING, HOPPING, 1 - HOPPING)
_TRUST = 3.0  # series that the prior is worth
_ROUNDS = 5
_DISTINCT = 4.0  # noise sds between two levels
_MOVES = np.log([1 - _UP, _UP, _DOWN, 1 - _DOWN])  # by 2 * last level + this level
_STARTS = np.array([_DOWN, _UP]) / (_UP + _DOWN)
_REACH = 8 * tuned.LASTING  # values on each side
_CUTS = 4  # on each side


def _two_levels(panel: Panel, cuts: Indices, around: Spans) -> tuple[Floats, Floats, Flags]:
    """The levels at each cut, and whether they are distinct and the same on both of its sides."""
    reach = 2 * tuned.LASTING
    near = Spans(np.maximum(around.first, cuts - reach), np.minimum(around.end, cuts + reach))
    sides = Spans(near.first, cuts), Spans(cuts, near.end)
    ordered = [panel.y[panel.ascending(side)] for side in sides]
    ends = [s.quantile(v, q) for s, v in zip(sides, ordered, strict=True) for q in (0.25, 0.74)]
    low, high = np.min(ends, axis=0), np.max(ends, axis=0)
    y = panel.y[near.cells].clip(
        near.spread(1.5 * low - high / 2), near.spread(1.5 * high - low / 2)
    )
    above, late = y > near.spread((low + high) / 2), near.cells >= near.spread(cuts)
    slots = near.spread(4 * np.arange(len(cuts))) + 2 * above + late
    n, sums = (np.bincount(slots, v, 4 * len(cuts)).reshape(-1, 2, 2) for v in (None, y))
    low, high = (sums.sum(axis=2) / np.maximum(n.sum(axis=2), 1)).T
    means = sums / np.maximum(n, 1)
    variance = near.sums((y - means.ravel()[slots]) ** 2) / np.maximum(near.counts - 2, 1)
    worth = n.prod(axis=2) / np.maximum(n.sum(axis=2), 1)
    moved = (worth * (means[..., 1] - means[..., 0])).sum(axis=1)
    stayed = moved**2 <= PLAIN**2 * variance * worth.sum(axis=1)
    return low, high, stayed & (high - low > _DISTINCT * np.sqrt(variance))


def _hazards(panel: Panel, cuts: Indices, hazard: Floats) -> Floats:
    """At each cut, from the `hazard` at each cell."""
    # Hops raise the hazard of every commit, so only one that stands out is believed.
    usual = np.median(hazard[:: len(hazard) // 5000 + 1]) / unpooled(panel)[cuts]
    hazard = hazard[cuts] / np.maximum(usual, 1)
    # The two ends of a visit share the chance that a change is undone.
    soon = panel.joined(cuts) & (np.diff(cuts) < 2 * tuned.LASTING)
    undone = REVERTED * (np.r_[soon, False] | np.r_[False, soon])
    return np.minimum(np.sqrt(hazard * (hazard + undone)), 0.9)


@dataclass(frozen=True)
class Chains:
    """A suite's `prior` for each chain. It says nothing of a step beyond the `highest`."""

    prior: Floats
    highest: float


@dataclass(frozen=True)
class Hops:
    """For each cut that may be a hop, what the segments around it say. The cut is the middle edge.

    Attributes:
        tried: The numbers of those cuts.
        heights: The distance between each one's two levels.
        lone: Whether its series crosses nowhere else near it, spikes aside.
        hazard: By cut and segment, the prior probability that a change opens it.
        within: By cut, segment and chain, the likelihood of its moves, up to a factor.
        entered: Likewise, of the move into it.
        begun: Likewise, of its first level in a fresh chain.
    """

    cuts: Indices
    tried: Indices
    heights: Floats
    lone: Flags
    hazard: Floats
    within: Floats
    entered: Floats
    begun: Floats

    @classmethod
    def of(cls, panel: Panel, cuts: Indices, jumps: Floats, hazard: Floats) -> "Hops":
        around = panel.around(cuts)
        # A hop has a short stay on one side, which is no stair on the way to a third level.
        stairs = panel.joined(cuts) & (jumps[1:] * jumps[:-1] > 0)
        short = np.array([cuts - around.first, around.end - cuts]) < 2 * tuned.LASTING
        tried = np.flatnonzero(
            (short & ~np.array([np.r_[False, stairs], np.r_[stairs, False]])).any(axis=0)
        )
        low, high, two = _two_levels(panel, cuts[tried], around[tried])
        tried, low, high = tried[two], low[two], high[two]
        at, series = cuts[tried, None], panel.series[panel.owners[cuts[tried]]]
        edges = tried[:, None] + np.arange(-_CUTS - 1, _CUTS + 2)
        bounds = np.r_[np.zeros(_CUTS + 1, int), cuts, np.full(_CUTS + 1, len(panel.y))]
        bounds = bounds[edges + _CUTS + 1].clip(
            np.maximum(series.first[:, None], at - _REACH),
            np.minimum(series.end[:, None], at + _REACH),
        )
        windows = Spans(bounds[:, 0], bounds[:, -1])
        z = (panel.y[windows.cells] - windows.spread(low)) / windows.spread(high - low)
        # Spikes and third levels say nothing of these two.
        known = np.abs(np.abs(z - 0.5) - 0.5) < 0.4
        lengths = np.diff(bounds)
        above, parts = (z > 0.5)[known], np.arange(lengths.size).repeat(lengths.ravel())[known]
        moves, opens = 2 * np.roll(above, 1) + above, np.diff(parts, prepend=-1) > 0
        counts = np.bincount((4 * parts + moves)[~opens], minlength=4 * lengths.size)
        # A crossing that is no spike has two values on each level.
        inside = np.diff(parts // lengths.shape[1], prepend=-1) == 0
        settled = (moves % 3 > 0) & inside & np.roll(inside & (moves % 3 == 0), -1)
        settled &= np.roll(moves % 3 == 0, 1)
        lone = np.bincount(parts[settled] // lengths.shape[1], minlength=len(tried)) <= 1
        logs = counts.reshape(-1, 4) @ _MOVES
        entered, begun = np.ones((2, *logs.shape))
        parts, moves = parts[opens], moves[opens]
        entered[parts], begun[parts] = np.exp(_MOVES)[moves], _STARTS[moves % 2]
        firsts = parts[np.diff(parts // lengths.shape[1], prepend=-1) > 0]
        entered[firsts] = begun[firsts]
        real = np.zeros(lengths.shape, bool)
        real.flat[parts], real.flat[firsts] = True, False
        real[:, _CUTS + 1] = True
        within = np.exp(logs - logs.max(axis=1, keepdims=True))
        tables = (v.reshape(*lengths.shape, len(_UP)) for v in (within, entered, begun))
        hazard = _hazards(panel, cuts, hazard).take(edges[:, :-1], mode="clip")
        return cls(cuts, tried, high - low, lone, hazard * real, *tables)

    def _terms(self, prior: Floats) -> tuple[Floats, Floats]:
        """By the chain after each cut, the probability with a change there, and without."""
        # A change is known to cross the line, which halves the chains that it may draw.
        hazard, middle = self.hazard[..., None], _CUTS + 1
        prior = np.atleast_2d(prior)
        kept, fresh = (1 - hazard) * self.entered, 2 * hazard * prior[:, None] * self.begun
        before, after = prior, self.within[:, -1]
        for k in range(middle):
            before = (before * kept[:, k] + fresh[:, k]) * self.within[:, k]
            before = before / before.sum(axis=1, keepdims=True)
        for k in range(2 * middle - 1, middle, -1):
            after = after * kept[:, k] + (after * fresh[:, k]).sum(axis=1, keepdims=True)
            after *= self.within[:, k - 1]
        return fresh[:, middle] * after, before * kept[:, middle] * after

    def chains(self, panel: Panel, noise: Noise) -> Chains:
        """What the suite shows of its hops. Each series has one vote."""
        owners = panel.owners[self.cuts[self.tried]]
        tries, prior = np.bincount(owners, minlength=len(noise.sd)), _PRIOR
        if len(tries) == 1:
            return Chains(prior, 0.0)
        # A series with no such cut has stayed on one level, unless its noise shows hops.
        quiet = (tries == 0) & (noise.height == 0)
        stays = np.minimum(panel.series.counts[quiet, None], 2 * _REACH) - 1
        still = _STARTS[0] * np.exp(stays * _MOVES[0]) + _STARTS[1] * np.exp(stays * _MOVES[3])
        for _ in range(_ROUNDS):
            beliefs = np.vstack([np.add(*self._terms(prior)), still * prior])
            votes = np.r_[1 / tries[owners], np.ones(len(still))] / beliefs.sum(axis=1) @ beliefs
            # Bursts have a usual direction, but a steady level is as often high as low.
            votes = np.where(_HOPPING, votes, votes.reshape(-1, 2).mean(axis=1).repeat(2))
            trust = _TRUST + votes.sum() / 8  # however large the suite, one series may differ
            prior = (votes + trust * _PRIOR) / (votes.sum() + trust)
        heights = self.heights[self.odds(Chains(prior, np.inf))[self.tried] < 0]
        return Chains(prior, 2 * np.quantile(heights, 0.9) if len(heights) else np.inf)

    def odds(self, chains: Chains) -> Floats:
        """Each cut's log odds on a change against a hop."""
        usual = self.heights[:, None] < chains.highest
        changed, same = self._terms(np.where(usual, chains.prior, _PRIOR))
        odds = np.full(len(self.cuts), np.inf)
        odds[self.tried] = np.log(changed.sum(axis=1) / same[:, _HOPPING].sum(axis=1))
        # With no sign of hops in its series or in the suite, a step is taken for what it seems.
        borrowed = usual[:, 0] & (chains.prior[_HOPPING].sum() > 2 * HOPPING)
        odds[self.tried[self.lone & ~borrowed]] = np.inf
        return odds
