"""The result of `detect` with no model: the engine's answers to several views, as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...engine.models.model import Contrasts, Stats
from ...plumbing.checks import Floats, Indices
from ..defaults.conditional import Conditional
from ..defaults.learner import Ordinary
from ..defaults.seasons import total
from .describing import Described
from .estimates import Differences, by_column, largest
from .intervals import Located
from .posterior import Counted
from .segmentation import Segmentation

_APART = 5  # steps within which two views have found the same thing
_QUANTITIES = "mean", "sd", "slope", "spikes", "phase"


@dataclass(frozen=True)
class Answer:
    """The engine's segmentation of one view. `column` is `None` if that pooled several."""

    found: Segmentation
    finds: str
    column: int | None


def combine(answers: Sequence[Answer], n: int) -> tuple[dict[int, tuple[int, int]], Floats, float]:
    """Each changepoint's answer and its place there; the probability at each step, and of any.

    Of two that may be the same change, the one with the narrower interval stands. Turns come last.
    """
    entries = [
        (answer.finds == "turn", last - first, k, j, first, last)
        for k, answer in enumerate(answers)
        for j, (first, last) in enumerate(answer.found.intervals.tolist())
    ]
    owner, sources = np.full(n + _APART + 1, -1, np.int16), dict[int, tuple[int, int]]()
    repeated: list[list[int]] = [[] for _ in answers]
    for turn, _, k, j, first, last in sorted(entries):
        at = int(answers[k].found.changepoints[j])
        first, last = (at, at) if turn else (first, last)
        near = owner[max(first - _APART, 0) : last + _APART + 1]
        if ((near >= 0) & (near != k)).any():
            repeated[k].append(j)
        else:
            owner[at], sources[at] = k, (k, j)
    probability, none = np.zeros(n), 1.0
    for answer, dropped in zip(answers, repeated, strict=True):
        if answer.finds != "turn":
            own = answer.found._located.cleared(answer.found.probability, dropped)
            probability += np.multiply(own, 1 - probability, out=own)
            none *= 1 - answer.found.any_change
    return sources, probability, 1 - none


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Segmentation):
    """`model`, `hazard` and `log_evidence` are those of the first answer."""

    answers: Sequence[Answer] = ()
    sources: dict[int, tuple[int, int]] = field(default_factory=dict)
    learnt: Sequence[Ordinary] = ()
    positions: Any = None

    def _gathered(self, of: Any) -> Any:
        """For each changepoint, its entry in `of(answer)`."""
        places = [self.sources[at] for at in self.changepoints.tolist()]
        each = {k: of(self.answers[k]) for k in {k for k, _ in places}}
        return np.array([each[k][j] for k, j in places])

    @cached_property
    def _finds(self) -> np.ndarray:
        return self._gathered(lambda a: [a.finds] * len(a.found.changepoints)).astype(str)

    @property
    def kinds(self) -> np.ndarray:
        return np.where(self._finds == "turn", "turn", "change")

    @cached_property
    def _located(self) -> Located:
        parts = {
            f.name: self._gathered(lambda a, f=f: getattr(a.found._located, f.name))
            for f in fields(Located)
        }
        whole = {name: v.astype(np.int64) for name, v in parts.items() if name != "mass"}
        whole["intervals"] = whole["intervals"].reshape(-1, 2)
        whole["end"] = np.where(self._finds == "turn", whole["first"], whole["end"])
        return Located(**whole, mass=parts["mass"])

    @cached_property
    def _sure(self) -> Floats:
        return self._gathered(
            lambda a: np.nan * a.found.changepoints if a.finds == "turn" else a.found._sure
        )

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
                views.append(Counted(found._engine(), found._records, own & (self.probability > 0)))
        return views

    def _band(self, tail: float) -> Floats:
        from .curves import ordinary_band  # needs SciPy

        drawn = self._drawn_segments()
        return np.stack([ordinary_band(d, drawn, tail, self.backend) for d in self._described], 1)

    def _contrasts(self, column: int, whose: Indices) -> Contrasts:
        """With an effect of NaN wherever a view did not find the change in this column."""
        described, finds = self._described[column], self._finds
        own = (whose == column) | (whose < 0)
        jumps = (finds == "change") & described.ordinary.wanders
        kinds = [
            (described.contrasts, own & ((finds == "change") | (finds == "turn")) & ~jumps),
            (described.spikes, own & (finds == "spikes")),
            (described.phases, own & (finds == "phase")),
        ]
        found = {name: np.full((3, len(finds)), np.nan) for name in _QUANTITIES}
        found["mean"][0] = described.estimates["mean"][:-1]
        for contrasts, where in (*kinds, (described.jumps, jumps & (whose == column))):
            for name, values in contrasts().items() if where.any() else ():
                found[name][:, where] = np.array(values)[:, where]
        return found  # type: ignore[return-value]

    @cached_property
    def _most(self) -> Differences:
        if not len(at := self.changepoints):
            return Differences(at.astype(str), at, *np.empty((4, 0)))
        whose = self._gathered(
            lambda a: [-1 if a.column is None else a.column] * len(a.found.changepoints)
        )
        each = [self._contrasts(column, whose) for column in range(len(self.learnt))]
        found: Any = {name: np.stack([own[name] for own in each], axis=-1) for name in each[0]}
        most = largest(found, np.diff(self.positions[self.bounds.clip(max=len(self.data) - 1)]))
        for j in np.flatnonzero(most.quantity == "phase"):
            most.gap[j] = self._described[most.column[j]].displaced(j)
        if "spikes" not in most.quantity:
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
