"""From a series' ordinary behaviour to questions for the engine."""

import math
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from ...engine.hazard import ConstantHazard
from ...engine.models import BernoulliBeta, KernelModel, LinearTrendNIG, Model, RegressionNIG
from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .bins import BINS
from .fits import Pieces
from .ordinary import Ordinary
from .paths import without_usual_jumps
from .robust import dot, median, memory, rms, tamed, whitened
from .search import best_levels
from .trials import (
    LEVELS,
    MEMORIES,
    SWINGS,
    Trial,
    best_path,
    default_hazard,
    gaps_of,
    pins,
    variance,
)

_PLOTTED = 4096  # means of blocks, which are enough to show the turns of any series


@dataclass(frozen=True)
class View:
    """A series for the engine to segment, with a value or NaN at every step.

    Attributes:
        beside: The other columns of its records, by name.
        finds: What its changepoints are: `"change"`, `"spikes"` or `"phase"`.
        budget: The most run lengths that are worth holding, if there is such a limit.
        joined: Its records, if `values` and `beside` are only views of their columns.
    """

    values: Floats
    model: KernelModel
    hazard: ConstantHazard
    beside: dict[str, Floats] = field(default_factory=dict)
    finds: str = "change"
    budget: int | None = None
    joined: Floats | None = None

    def records(self) -> Floats:
        if self.joined is not None:
            return self.joined
        return self.model.layout().join(self.values, self.beside) if self.beside else self.values

    def compact(self) -> "View":
        """The same, with each number held once."""
        if not self.beside or self.joined is not None:
            return self
        records, layout = self.records(), self.model.layout()
        beside = {k: layout.column(records, k).reshape(v.shape) for k, v in self.beside.items()}
        return replace(self, values=layout.values(records), beside=beside, joined=records)


def placed(values: Floats, steps: Indices, n: int) -> Floats:
    """Among `n` steps, of which the rest are missing."""
    if len(steps) == n:
        return values
    out = np.full((n, *values.shape[1:]), np.nan)
    out[steps] = values
    return out


def _timing(model: Model, positions: Floats) -> dict[str, Floats]:
    return {"elapsed": gaps} if model.timed and (gaps := gaps_of(positions)) is not None else {}


def level_view(o: Ordinary, positions: Floats, sensitivity: float) -> View:
    """Changes of level, slope and noise."""
    n, trial = len(positions), o.trial
    steps = o.segmented
    if o.binned:
        hazard = default_hazard(n, sensitivity, len(trial.cuts))
        return View(placed(o.binned.codes, steps, n), o.binned.model, hazard)
    if o.curve is not None:
        trial = best_levels(replace(trial.track, y=trial.track.y - o.curve))
    elif o.wanders:  # its drift is ordinary, and its turns are no changes
        track = trial.track
        if (drift := o.sawtooth) is None:
            moves = np.diff(track.y) / np.maximum(np.diff(track.positions), 1)
            drift = median(moves) * (track.positions - track.positions[0])
        trial = Trial(
            replace(track, y=track.y - drift), LEVELS, trial.cuts[:0], 1 - 1 / len(steps)
        ).again()
        trial = trial.with_memory(1 - 1 / len(steps))
    left = (
        trial.inflation * min(trial.dependence, 2)
        if o.wanders
        else min(trial.inflation, tuned.ROUGH**2)
    )
    # No scale evens out the noise of counts as they near 0.
    even = bool(o.curve is not None and o.scale.power and o.level.min() <= 0)
    model, inflation = trial.model(even), max(left, trial.allowed)
    beside, weight = _timing(model, positions), 1 / inflation
    if trial.kind == SWINGS:
        beside["covariates"] = o.cycle(positions)
    elif trial.kind == MEMORIES:
        beside["covariates"] = placed(cast(Floats, trial.track.regressor(MEMORIES)), steps, n)
    if o.spread and not o.rough:
        beside["weights"] = weight / o.sizes(positions) ** 2
    elif weight < 0.75:
        beside["weights"] = np.full(n, weight)
    y, pinned = trial.track.y, trial.pinned
    if trial.phi > 0.5:
        y, pinned = without_usual_jumps(trial, inflation)
    if len(pinned):
        beside["change_prior"] = pins(steps[pinned], n)
    # Memory makes some of the trial's changes, which must not make more of them likely.
    seen = len(trial.cuts) * (1 - trial.phi**2) * (trial.allowed == 1)
    hazard = default_hazard(n, sensitivity, seen)
    # The runs of a walk differ only in their noise, so a few stand for them all.
    budget = max(2**19 // n, 64) if o.wanders else None
    return View(placed(y, steps, n), model, hazard, beside, budget=budget)


def spike_view(o: Ordinary, n: int, sensitivity: float) -> View | None:
    """Changes in how often a spike or a burst begins."""
    far = o.aside
    if o.rough:
        if o.aside.mean() > 0.1:
            return None
        parts = [part - median(part) for part in np.split(o.level, o.trial.cuts)]
        far = np.concatenate([np.abs(part) > tuned.FAR * typical_size(part) for part in parts])
    if o.binned and far.mean() > 1 / BINS:
        return None
    if np.count_nonzero(far) < tuned.LASTING / 2:
        return None
    free = ~np.concatenate([[False], far[:-1]])
    if np.count_nonzero(outcomes := far[free].astype(float)) < tuned.LASTING / 2:
        return None
    model, hazard = BernoulliBeta(0.5, 2), default_hazard(n, sensitivity)
    cuts, _ = best_path(outcomes, {}, model, hazard)
    if not len(cuts):
        return None
    # Spikes that come in clusters say less than their number.
    r = Pieces.of(outcomes, cuts[:0] if len(cuts) > 2 else cuts).residuals
    blocks = np.add.reduceat(r, np.arange(0, len(r), 4 * tuned.LASTING))
    weight = min((dot(r, r)) / max(dot(blocks, blocks), 1e-300), 1)
    beside = {"weights": np.full(n, weight)} if weight < 0.75 else {}
    return View(placed(outcomes, o.steps[free], n), model, hazard, beside, "spikes")


def _about_shifts(o: Ordinary, at: Floats) -> tuple[Floats, Floats]:
    """In noise sds: the values about the mean of the nearest shift's two sides, and half the gap
    between those."""
    left = np.where(o.aside, 0, o.residuals) / o.sizes(at)
    phi = Pieces.of(left).phi(1)
    left, nearest = tamed(whitened(left, phi), tuned.FAR), o.shifts.nearest(at)
    noise = rms(left) * math.sqrt(memory(left - left.mean()))
    half = whitened(np.subtract(*o.shifts.sides(o.cycles, at, nearest)) / o.sizes(at) / -2, phi)
    sd = max(noise, tuned.MISFIT * rms(half), 1e-150)
    left += np.where(at < o.shifts.at[nearest], -half, half)
    left[o.aside] = np.nan
    half[nearest % 2 == 1] *= -1
    return left / sd, half / sd


def phase_view(o: Ordinary, positions: Floats) -> View | None:
    """Shifts of the cycles. About the mean of its two sides, each is a slope that changes sign."""
    if not len(shifts := o.shifts.at):
        return None
    n, at = len(positions), positions[o.steps]
    near = np.abs(at - shifts[o.shifts.nearest(at)]) < max(2 * o.cycles[0].period, n / 100)
    values, half = (placed(v, o.steps, n) for v in _about_shifts(o, at))
    prior = np.zeros(n)
    prior[o.steps[near]] = min(len(shifts) / (np.count_nonzero(near) + 1), 0.5)
    model = RegressionNIG(0, n, n, n, 0, 1)  # only the slope is free
    beside = {"covariates": half, "change_prior": prior}
    return View(values, model, default_hazard(n), beside, "phase")


def turns_of(x: Floats, o: Ordinary, positions: Floats, sensitivity: float) -> Indices:
    """Of straight lines with a floor on their noise, so that a turn shows on a plot of it all."""
    steps, each = o.segmented, len(o.steps) // _PLOTTED + 1
    y, at = (Pieces.of(v[steps], np.arange(each, len(steps), each)).levels for v in (x, positions))
    floor = tuned.FLOOR / math.sqrt(sensitivity) * len(y) * float(y.var())
    model = LinearTrendNIG(float(y.mean()), 0.01, 1, variance(floor), 1.0)
    beside, hazard = _timing(model, at / each), default_hazard(len(y), sensitivity)
    return steps[each * best_path(y, beside, model, hazard)[0]]
