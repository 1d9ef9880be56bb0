"""What a stream keeps of its ordinary behaviour: enough to say what each step should be."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bocpd_kernels import ffi

from ...engine.models import RegressionNIG
from ...engine.models.model import Model
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, check_integer, check_number, check_numbers
from . import constants as tuned
from .conditional import learn_rate, learn_regression
from .cycles import Cycle
from .excursions import brief, runs_of
from .fits import trusted
from .learner import learn
from .ordinary import Ordinary
from .readings import LEAST_NOISE, LONGEST_LINE, lines_of
from .robust import dot, middle, moves_of, read
from .scale import Scale
from .schedule import KEPT, LATEST, OPENING, RECENT
from .timeline import Periods
from .trials import LEVELS, LINES, Trial
from .window import Native, Stretch

_HABIT, _CYCLES, _DOUBLES = map(ffi.typeof, ("bocpd_habit *", "bocpd_cycle[]", "double[]"))
_SAME = "noise", "slope", "origin", "phi", "reach", "resolution", "straight", "hold", "burst"
_SAME_FLAGS = "curved", "heavy", "normal", "tidy"


@dataclass(frozen=True)
class Habit:
    """Of one column. On its `scale`, a value is a level, plus what is `expected`, plus noise.

    Attributes:
        burst: The most values in a row that may be one of its ordinary bursts.
        reach: How far its ordinary spikes and bursts go, or 0.
        resolution: Innovations that differ by less are equal, on a line or cycle with no noise.
        straight: If lines fill the `hold` steps between readings, the most that one bends.
        slope: Of the line, which is 0 at the position `origin`.
        phi: The noise's memory; 1 if the series wanders.
        curved: Whether it follows a smooth curve, which a monitor takes piece by piece.
        noise: The sd of an innovation.
        heavy: Whether the innovations have spikes or heavy tails.
        normal: Whether they are Normal.
        tidy: Whether they are independent, between changes that are plain steps.
        changes: Where the learner saw the level step, if it does nothing else in Normal noise.
        coefficients: Of the covariates.
        dispersion: `steady` and `wobble`, for trials or an exposure.
    """

    noise: float
    scale: Scale = field(default_factory=Scale)
    cycles: tuple[Cycle, ...] = ()
    spread: Cycle | None = None
    hold: int = 1
    burst: int = 0
    reach: float = 0.0
    resolution: float = 0.0
    straight: float = 0.0
    slope: float = 0.0
    origin: float = 0.0
    phi: float = 0.0
    curved: bool = False
    heavy: bool = False
    normal: bool = False
    tidy: bool = True
    changes: tuple[int, ...] = ()
    coefficients: tuple[float, ...] = ()
    dispersion: tuple[float, ...] = ()

    @property
    def stepwise(self) -> bool:
        return len(self.changes) > 1

    @property
    def longest(self) -> float:
        """Of its periods, or 0."""
        return max((cycle.period for cycle in self.cycles), default=0)

    def patience(self, steps: int) -> int:
        """The steps for which it will do, if it was learnt from so many.

        A warm-up passes for wandering, and small steps for memory until there have been several.
        """
        if self.phi and self.stepwise:
            return min(steps, LATEST // 2)
        provisional = self.phi > 0.7 or (self.normal and (self.phi or self.changes))
        return steps if provisional and steps < KEPT else 4 * steps

    def outweighs(self, later: "Habit", now: int) -> bool:
        """Whether the steps that it has seen lately are what a later habit takes for memory."""
        lately = len(self.changes) > tuned.TURNS + 1 and self.changes[-1] > now - LATEST
        return lately and later.phi > self.phi and 2 * len(later.changes) < len(self.changes)

    def native(self, column: int, kind: str, bar: float) -> Native:
        """For C, to raise alarms at the log evidence `bar`."""
        cycles = [
            (read(c.profile), len(c.profile), 1 / c.period, len(c.profile) / c.period)
            for c in (*self.cycles, self.spread)
            if c
        ]
        arrays = ffi.new(_CYCLES, cycles), ffi.new(_DOUBLES, self.coefficients)
        steady, wobble = self.dispersion or (0, 0)
        members = {name: getattr(self, name) for name in _SAME + _SAME_FLAGS} | {
            "column": column,
            "power": self.scale.power,
            "floor": self.scale.floor,
            "n_cycles": len(self.cycles),
            "n_coefficients": len(self.coefficients),
            "cycles": arrays[0],
            "coefficients": arrays[1],
            "spread": cycles[-1] if self.spread else (),
            "steady": steady,
            "wobble": wobble,
            "bounded": kind == "trials",
            "margin": tuned.MARGIN,
            "stepwise": self.stepwise,
            "far": tuned.FAR,
            "sure": tuned.SURE,
            "trim": tuned.FAR / MEDIAN_SIZE,
            "lasting": tuned.LASTING,
            "fleeting": tuned.FLEETING,
            "recent": RECENT,
            "bar": bar,
        }
        return Native(ffi.new(_HABIT, members), (cycles, arrays))

    def saved(self) -> dict[str, Any]:
        cycles = [cycle.saved() for cycle in self.cycles]
        return vars(self) | {
            "scale": vars(self.scale),
            "cycles": cycles,
            "spread": self.spread and self.spread.saved(),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any], rows: Stretch) -> "Habit":
        """That of a column of those rows."""

        def cycle(own: dict[str, Any]) -> Cycle:
            profile = check_numbers("a cycle", own["profile"].tolist(), -1e101, 1e101)
            return Cycle(check_number("a period", own["period"], 2, 1e9), np.array(profile))

        own: dict[str, Any] = {
            **{name: tuple(map(float, saved[name])) for name in ("coefficients", "dispersion")},
            "scale": Scale(**saved["scale"]),
            "cycles": tuple(map(cycle, saved["cycles"])),
            "spread": saved["spread"] and cycle(saved["spread"]),
            "changes": tuple(check_integer("a change", v, 0, 2**52) for v in saved["changes"]),
        }
        habit = cls(**saved | own)
        check_numbers("a habit", [habit.noise, habit.scale.floor], 1e-300, 1e300)
        for name in "slope", "origin", "reach", "resolution", "straight":
            check_number(name, getattr(habit, name), -1e300, 1e300)
        check_number("phi", habit.phi, 0, 1)
        check_integer("hold", habit.hold, 1, LONGEST_LINE)
        check_integer("burst", habit.burst, 0, 2 * tuned.LASTING)
        width = rows.input.shape[1] if rows.kind == "covariates" else 0
        rate = rows.kind in ("trials", "exposure")
        if (len(habit.coefficients), len(habit.dispersion)) != (width, 2 * rate):
            raise ValueError("the saved state's habits do not fit its inputs")
        return habit


def _echoes(shocks: Floats) -> bool:
    """Whether sums of four vary too much, as they do if the memory skips a step."""
    sums = moves_of(shocks.cumsum(), 4)
    return len(sums) > 0 and dot(sums, sums) / 4 > (1.2 + 4 / math.sqrt(len(sums))) * dot(
        shocks, shocks
    )


def _only_steps(trial: Trial) -> bool:
    """Whether it is of lasting levels in much the same noise, which differ by more than its sd."""
    if (
        trial.kind != LEVELS
        or not len(trial.cuts)
        or len(trial.track.y) < OPENING
        or not trial.settled
        or trial.unevenness >= 0.1
    ):
        return False
    jump = middle(np.abs(moves_of(trial.pieces.levels))) * math.sqrt(1 - trial.phi**2)
    return bool(jump > trial.noise and brief(trial.pieces.counts[:-1]).mean() < 0.1)


def _habit(o: Ordinary, rows: Stretch) -> Habit:
    trial = o.trial
    lines = trial.kind == LINES and not o.wanders
    slope = float(trial.pieces.slopes[trusted(trial.pieces.counts)]) if lines else 0.0
    fits = max(trial.dependence, trial.allowed) < 1.2 and not _echoes(trial.shocks)
    few_spikes = int(o.aside.sum()) <= 2 + len(o.aside) / 1000
    heavy = not few_spikes or trial.tails >= 1.5 or o.rough
    normal = fits and not heavy
    # A step in every few turns is more likely a cycle of uneven size.
    uneven = o.cycles and tuned.TURNS * (len(trial.cuts) - 1) * o.cycles[0].period > len(o.aside)
    steps = normal and not o.wanders and not uneven and _only_steps(trial)
    first, end = runs_of(o.aside)
    bursts = np.count_nonzero(end - first > 1) > 2
    heights = np.abs(o.level[first] - o.level[first - 1])
    return Habit(
        o.noise,
        o.scale,
        o.cycles,
        o.spread,
        o.hold,
        burst=2 * min(int((end - first).max()), tuned.LASTING) if bursts else 0,
        reach=middle(heights) if len(first) > 2 and not normal else 0.0,
        resolution=o.noise * trial.noiseless,
        slope=slope,
        origin=float(rows.positions[-1]),
        phi=1.0 if o.wanders and o.curve is None else trial.phi,
        curved=o.curve is not None,
        heavy=heavy,
        normal=normal,
        tidy=normal or (fits and not trial.phi),
        changes=tuple((rows.first + o.segmented[trial.cuts]).tolist()) if steps else (),
    )


def _without_lines(x: Floats) -> dict[str, Any]:
    """If x is interpolated, blank all but the first value of each line, and describe those."""
    seen = np.flatnonzero(x == x)
    if not (lines := lines_of(x[seen])):
        return {}
    x[seen[2:][~lines.bent]] = np.nan
    return {"straight": lines.straight, "hold": lines.hold}


def learn_habit(rows: Stretch, column: int, periods: Periods) -> tuple[Habit, Model] | None:
    """With the model of its last trial, or `None` if the column has too few values."""
    x, positions, own = rows.values[:, column].copy(), rows.positions, dict[str, Any]()
    for beside in rows.input.T if rows.kind else ():
        x[np.isnan(beside) | ((beside == 0) & (rows.kind != "covariates"))] = np.nan
    if rows.weights is not None:
        x[~(rows.weights > 0)] = np.nan
    if np.count_nonzero(x == x) < 4:
        return None
    if rows.first and np.ptp(x[x == x]) < LEAST_NOISE:  # it has died away, which is no bad input
        x[x == x] = np.nanmin(x)
    if rows.kind == "covariates":
        fit = learn_regression(
            x, rows.input, RegressionNIG.from_data(x, covariates=rows.input), positions, periods
        )
        own["coefficients"] = fit.coefficients
        x -= (rows.input * fit.coefficients).sum(axis=1)
    elif rows.kind:
        size = rows.input[:, 0]
        rates = learn_rate(x, size, rows.kind == "trials", positions, periods)
        dispersion, rate = rates.dispersion, np.array(np.nansum(x) / size[x == x].sum())
        assert dispersion
        own["dispersion"] = dispersion.steady, dispersion.wobble * float(dispersion.unit(rate))
        y = dispersion.stabilised(x / np.where(x == x, size, 1))
        o = learn(y, positions, periods, plain=True, latest=LATEST)
        habit = replace(_habit(o, rows), **own, noise=1.0, spread=None, hold=1)
        return replace(habit, normal=False), rates.model
    lines = {} if own else _without_lines(x)
    o = learn(x, positions, periods, plain=bool(own), latest=LATEST)
    return replace(_habit(o, rows), **own, **lines), o.trial.model()
