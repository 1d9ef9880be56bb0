"""The result of `detect` with no model: the engine's answers to several views, as one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from ...engine.models.model import Contrasts, Stats
from ...plumbing.checks import Floats, Indices
from ..defaults.conditional import Conditional
from ..defaults.ordinary import Ordinary
from ..defaults.robust import dot, moves_of
from ..defaults.seasons import total
from .describing import Described
from .estimates import Differences, by_column, largest
from .intervals import Located
from .posterior import Counted
from .segmentation import Segmentation

_APART = 5  # steps within which two views have found the same thing
_BLOCK = 2**16  # steps at a time, as this is where detect holds the most memory
_QUANTITIES = "mean", "sd", "slope", "amplitude", "phi", "spikes", "phase", "period"


@dataclass(frozen=True)
class Answer:
    """The engine's segmentation of one view. `column` is `None` if that pooled several."""

    found: Segmentation
    finds: str
    column: int | None


def _shares(changepoints: Indices, n: int) -> list[int]:
    """The bounds of the steps that are nearest to each."""
    return [0, *((changepoints[1:] + changepoints[:-1] + 1) // 2).tolist(), n]


def combine(answers: Sequence[Answer], n: int) -> tuple[dict[int, tuple[int, int]], Floats, float]:
    """Each changepoint's answer and its place there; the probability at each step, and of any.

    Of two that may be the same change, the one with the narrower interval stands. Turns come last.
    Among `m` steps, the odds that two changes are one are `m sum p(t) q(t)`, where `q` counts once
    for each view that has found it.
    """
    if len(answers) == 1 and answers[0].finds != "turn":
        found = answers[0].found
        places = {at: (0, j) for j, at in enumerate(found.changepoints.tolist())}
        return places, found.probability, found.any_change
    entries = [
        (answer.finds == "turn", last - first, k, j, first, last)
        for k, answer in enumerate(answers)
        for j, (first, last) in enumerate(answer.found.intervals.tolist())
    ]
    owner, sources = np.full(n + _APART + 1, -1, np.int16), dict[int, tuple[int, int]]()
    repeated: list[list[int]] = [[] for _ in answers]
    shares, standing = [_shares(answer.found.changepoints, n) for answer in answers], np.zeros(n)
    for turn, _, k, j, first, last in sorted(entries):
        at, share = int(answers[k].found.changepoints[j]), slice(*shares[k][j : j + 2])
        if turn:
            first, last, share = at, at, slice(0)
        near = owner[max(first - _APART, 0) : last + _APART + 1]
        p, q = answers[k].found.probability[share], standing[share]
        both, others = dot(p, q), np.count_nonzero(owner[share] >= 0) or 1
        if ((near >= 0) & (near != k)).any() or len(p) * both > others:
            repeated[k].append(j)
            q *= 1 + p / (both + 1e-300)
        else:
            owner[at], sources[at] = k, (k, j)
            q += p
    probability, none = np.multiply(standing, 0, standing), 1.0
    for answer, dropped in zip(answers, repeated, strict=True):
        if answer.finds != "turn":
            own = answer.found.probability
            own = answer.found._located.cleared(own, dropped) if dropped else own
            for first in range(0, n, _BLOCK):
                part = probability[first : first + _BLOCK]
                part += own[first : first + _BLOCK] * (1 - part)
            none *= 1 - answer.found.any_change
    return sources, probability, 1 - none


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Segmentation):
    """`model`, `hazard` and `log_evidence` are those of the first answer."""

    answers: Sequence[Answer] = ()
    sources: dict[int, tuple[int, int]] = field(default_factory=dict)
    learnt: Sequence[Ordinary] = ()
    positions: Any = None

    @cached_property
    def _places(self) -> Indices:
        """Of each changepoint, among those of all the answers in turn."""
        firsts = [0, *accumulate(len(answer.found.changepoints) for answer in self.answers)]
        places = map(self.sources.__getitem__, self.changepoints.tolist())
        return np.array([firsts[k] + j for k, j in places], np.int64)

    @cached_property
    def _origins(self) -> list[Answer]:
        return [self.answers[self.sources[at][0]] for at in self.changepoints.tolist()]

    @property
    def kinds(self) -> np.ndarray:
        return np.array(["turn" if a.finds == "turn" else "change" for a in self._origins], str)

    @cached_property
    def _located(self) -> Located:
        each = [answer.found._located for answer in self.answers]
        if len(each) == 1 and not self.thinned:
            return each[0]
        parts = zip(*(vars(own).values() for own in each), strict=True)
        whole = Located(*(np.concatenate(part)[self._places] for part in parts))
        return replace(whole, end=np.where(self.kinds == "turn", whole.first, whole.end))

    @cached_property
    def _sure(self) -> Floats:
        each: list[Any] = [
            np.nan * a.found.changepoints if a.finds == "turn" else a.found._sure
            for a in self.answers
        ]
        return np.concatenate(each)[self._places]

    @cached_property
    def _described(self) -> list[Described]:
        return [Described(o, self.positions, self.bounds) for o in self.learnt]

    def _by_column(self, each: Sequence[Floats]) -> Floats:
        return np.column_stack(each) if self.data.ndim > 1 else each[0]

    @cached_property
    def estimates(self) -> Stats:
        each, flat = [d.estimates for d in self._described], np.zeros(len(self.bounds) - 1)
        names = {name: None for own in each for name in own}
        return {name: self._by_column([own.get(name, flat) for own in each]) for name in names}

    def drawn(self) -> tuple[Floats, Floats]:
        return by_column(self.data), np.column_stack([d.curve() for d in self._described])

    def _views(self) -> list[Counted]:
        """Where two views found the same change, only one counts it."""
        kept, views = set(self.sources.values()), []
        for k, answer in enumerate(self.answers):
            if answer.finds != "turn":
                found = answer.found
                repeated = [j for j in range(len(found.changepoints)) if (k, j) not in kept]
                own = found._located.cleared(found.probability, repeated) > 0
                views.append(found._counted(own & (self.probability > 0)))
        return views

    def _band(self, tail: float) -> Floats:
        from .curves import ordinary_band  # needs SciPy

        drawn = self._drawn_segments()
        return np.stack([ordinary_band(d, drawn, tail, self.backend) for d in self._described], 1)

    def _contrasts(self, column: int) -> Contrasts:
        """With an effect of NaN wherever a view did not find the change in this column."""
        described, k = self._described[column], len(self.changepoints)
        ways = {"spikes": described.spikes, "phase": described.phases}
        judged: dict[Callable[[], Contrasts], list[int]] = {}
        for j, answer in enumerate(self._origins):
            jump = answer.finds == "change" and described.ordinary.wanders
            if answer.column == column or (answer.column is None and not jump):
                way = described.jumps if jump else ways.get(answer.finds, described.contrasts)
                judged.setdefault(way, []).append(j)
        if len(judged.get(described.contrasts, ())) == k:
            return described.contrasts()
        found: Any = defaultdict(lambda: np.full((3, k), np.nan))
        found["mean"][0] = described.estimates["mean"][:-1]
        for way, where in judged.items():
            for name, values in way().items():
                found[name][:, where] = np.array(values)[:, where]
        return found

    @cached_property
    def _most(self) -> Differences:
        if not len(at := self.changepoints):
            return Differences(np.empty(0, str), at, *[np.empty(0)] * 4)
        found, *others = each = [*map(self._contrasts, range(len(self.learnt)))]
        if others:
            none = np.full((3, len(at)), np.nan)
            stacks: Any = {
                name: np.stack([own.get(name, none) for own in each], axis=-1)
                for name in _QUANTITIES
            }
            found = stacks
        most = largest(found, moves_of(self.positions.take(self.bounds, mode="clip")))
        for j, name in enumerate(names := most.quantity.tolist()):
            if name in ("phase", "period"):
                most.gap[j] = self._described[most.column[j]].displaced(j)
        if "spikes" not in names:
            return most
        # More spikes move the data by their share times their height.
        whole = by_column(self.data).copy()
        whole[self.outliers] = by_column(self.outlier_values).reshape(-1, whole.shape[1])
        sums, counts = (
            np.add.reduceat(v, self.bounds[:-1]) for v in (np.nan_to_num(whole), whole == whole)
        )
        moved = np.diff(sums / np.maximum(counts, 1), axis=0)[np.arange(len(most.gap)), most.column]
        return replace(most, gap=np.where(most.quantity == "spikes", moved, most.gap))


@dataclass(frozen=True, eq=False, repr=False)
class Cyclic(Segmentation):
    """Of a rate or a regression, whose cycles or trend were taken out of what the engine saw."""

    learnt: Sequence[Conditional] = ()
    positions: Any = None

    def drawn(self) -> tuple[Floats, Floats]:
        (data, curve), own = super().drawn(), self.learnt[0]
        cycle = (total(own.cycles, self.positions) + own.trend(self.positions))[:, None]
        if own.dispersion:
            return data, own.dispersion.rate(own.dispersion.stabilised(curve) + cycle)
        return data, curve + cycle

    def _band(self, tail: float) -> Floats:
        from .curves import conditional_band  # needs SciPy

        noise = float(np.median(self.estimates.get("sd", 0)))
        bands = super()._band(tail)[:, 0]
        return conditional_band(bands, self.learnt[0], self.positions, noise, tail)[:, None]
