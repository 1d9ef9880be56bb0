"""The prior for a change at each cell, learnt from what the other series did at that commit.

Commit `t` changes each series with probability `p_t`. The `p_t` are drawn from a distribution on a
grid, which is learnt too. A series with Bayes factor `B` there has the likelihood `1 - p + p B`.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...answers.defaults import constants as tuned
from ...plumbing.checks import Floats, Indices
from .panel import Panel, Spans

_BIN = 0.5
_LOGS = np.arange(-3.0, 16.5, _BIN)  # of B
_ROUNDS = 6
_NEGLIGIBLE = 10.0  # nats under the best of a window
_MOST = 0.9


def _base(panel: Panel) -> Floats:
    """Each series' hazard, knowing nothing."""
    return 1 / (tuned.ODDS * np.maximum(panel.series.counts, tuned.LASTING))


@dataclass(frozen=True)
class Places:
    """The cells of some windows at which a change is plausible. A window holds at most one.

    Attributes:
        cells: In order within each window.
        factors: The Bayes factor at each, over the greatest in its window.
        groups: Those of each window.
        top: The logarithm of that greatest factor.
    """

    cells: Indices
    factors: Floats
    groups: Spans
    top: Floats

    @classmethod
    def of(cls, windows: Spans, curve: Floats, least: float = -np.inf) -> "Places":
        top = np.maximum.reduceat(curve, windows.offsets)
        kept = curve >= windows.spread(np.minimum(np.maximum(top - _NEGLIGIBLE, least), top))
        counts = windows.sums(kept).astype(np.int64)
        return cls._counted(
            windows.cells[kept], np.exp(curve[kept] - top.repeat(counts)), counts, top
        )

    @classmethod
    def _counted(cls, cells: Indices, factors: Floats, counts: Indices, top: Floats) -> "Places":
        return cls(cells, factors, Spans(counts.cumsum() - counts, counts.cumsum()), top)

    @classmethod
    def joined(cls, parts: list["Places"]) -> "Places":
        arrays: Any = zip(
            *((o.cells, o.factors, o.groups.counts, o.top) for o in parts), strict=True
        )
        return cls._counted(*map(np.concatenate, arrays))

    def __getitem__(self, which: Indices) -> "Places":
        chosen = self.groups[which]
        return self._counted(
            self.cells[chosen.cells], self.factors[chosen.cells], chosen.counts, self.top[which]
        )

    def posterior(self, hazard: Floats) -> tuple[Floats, Floats]:
        """Each cell's share of its window's change, and the log odds that each window has one."""
        total = self.groups.sums(terms := self.factors * hazard / (1 - hazard))
        return terms / self.groups.spread(total), self.top + np.log(total)


def unpooled(panel: Panel) -> Floats:
    """The hazard at each cell, from no evidence."""
    return panel.series.spread(_base(panel))


def _prior(base: float) -> tuple[Floats, Floats]:
    """A grid of `p`, and weights whose mean is `base`. Half of all changes come in crowds."""
    lone = base * np.array([0.003, 0.03, 0.15, 0.5, 1.5])
    crowded = np.geomspace(min(4 * base, _MOST / 2), _MOST, 12)
    weights = base / 2 / len(crowded) / crowded
    grid = np.concatenate([lone, crowded])
    weights = np.concatenate([np.full(len(lone), (1 - weights.sum()) / len(lone)), weights])
    return grid, weights


def pooled(panel: Panel, places: Places, hazard: Floats, redundancy: float) -> Floats:
    """The hazard at each cell given every other series, by belief propagation from `hazard`."""
    n, groups, firsts = panel.height, places.groups, panel.rows[places.cells] * len(_LOGS)
    factors, unchanged = places.factors, np.exp(-places.top.clip(-50, 50))
    grid, prior = _prior(float(_base(panel).min()))
    logs = np.log1p(np.outer(np.expm1(_LOGS), grid)) / redundancy
    # A series with no place at a commit has a small B there, as noise gives.
    quiet = int(np.abs(_LOGS + 0.5 * math.log(1 + n / 4)).argmin())
    present, own, weights = np.bincount(panel.rows, minlength=n), hazard[places.cells], prior
    gapped = np.flatnonzero(np.diff(panel.rows) > 1) + 1
    skipped, late = (
        np.zeros(len(hazard)),
        np.flatnonzero(np.isin(places.cells, gapped, kind="table")),
    )
    for _ in range(_ROUNDS):
        # B weighs a change at the cell against none in its window, or one elsewhere there.
        terms = factors * own / (1 - own)
        others = groups.spread(groups.sums(terms) * (1 + 1e-9) + unchanged) - terms
        bins = np.log((factors / others).astype(np.float32)) / _BIN + (0.5 - _LOGS[0] / _BIN)
        slots = firsts + bins.clip(0, len(_LOGS) - 1).astype(np.int64)
        counts = np.bincount(slots, minlength=n * len(_LOGS)).reshape(n, -1)
        counts[:, quiet] += np.maximum(present - counts.sum(axis=1), 0)
        likelihood = counts @ logs
        belief = np.exp(likelihood - likelihood.max(axis=1, keepdims=True)) * weights
        belief /= belief.sum(axis=1, keepdims=True)
        # Weights follow the suite as far as it has series to learn from.
        trust = 1 - (1 + (len(panel.series.first) - 1) / redundancy / 4) ** -1
        weights = trust * belief.mean(axis=0) + (1 - trust) * prior
        # A series' own evidence comes out again, with its echo in those that share its noise.
        alone, echoed = (
            (belief * grid) @ without / (belief @ without)
            for without in (np.exp(-logs).T, np.exp(-logs * redundancy).T)
        )
        table = np.minimum(alone, np.maximum(echoed, weights @ grid))
        # A value after a gap answers for every commit in the gap.
        passed = table[:, quiet].cumsum()
        skipped[gapped] = passed[panel.rows[gapped] - 1] - passed[panel.rows[gapped - 1]]
        fresh = table.ravel()[slots]
        fresh[late] = np.minimum(fresh[late] + skipped[places.cells[late]], _MOST)
        own = np.sqrt(own * fresh)
    hazard = np.minimum(table[panel.rows, quiet] + skipped, _MOST)
    hazard[places.cells] = 1
    np.minimum.at(hazard, places.cells, fresh)
    return hazard
