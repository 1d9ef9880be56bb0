"""What a stream keeps of its ordinary behaviour: enough to say what each step should be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models import RegressionNIG
from ...engine.models.model import Model
from ...plumbing.checks import Floats, check_integer, check_number, check_numbers
from . import constants as tuned
from .conditional import learn_rate, learn_regression
from .cycles import Cycle
from .excursions import runs_of
from .fits import Pieces, trusted
from .learner import Ordinary, learn
from .robust import dot, middle, moves_of, read, rms, trimmed_size
from .scale import Scale
from .schedule import LATEST
from .seasons import total
from .timeline import Periods
from .trials import LINES
from .window import Native, Stretch

_HABIT, _CYCLES, _DOUBLES = map(ffi.typeof, ("bocpd_habit *", "bocpd_cycle[]", "double[]"))
_SAME = "noise", "slope", "origin", "phi", "reach", "resolution", "normal", "tidy", "hold", "burst"


class Segment(NamedTuple):
    """What the segment from the step `first` has of its own.

    Attributes:
        more: How much more of the cycle it has: -1 in an outage.
        tilt: How much steeper it is than the habit's line.
    """

    first: float
    noise: float
    more: float = 0.0
    tilt: float = 0.0


@dataclass(frozen=True)
class Habit:
    """Of one column. On its `scale`, a value is a level, plus what is `expected`, plus noise.

    Attributes:
        burst: The most values in a row that may be one of its ordinary bursts.
        reach: How far its ordinary spikes and bursts go, or 0.
        resolution: Innovations that differ by less are equal, on a line or cycle with no noise.
        slope: Of the line, which is 0 at the position `origin`.
        phi: The noise's memory; 1 if the series wanders.
        noise: The sd of an innovation.
        normal: Whether the innovations are Normal.
        tidy: Whether they are independent, between changes that are plain steps.
        changes: Where the learner saw the level step, if the noise is Normal and has the memory
            to hide some steps from a monitor.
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
    slope: float = 0.0
    origin: float = 0.0
    phi: float = 0.0
    normal: bool = False
    tidy: bool = True
    changes: tuple[int, ...] = ()
    coefficients: tuple[float, ...] = ()
    dispersion: tuple[float, ...] = ()
    segments: tuple[Segment, ...] = ()

    def _tilt(self, y: Floats, positions: Floats, noise: float) -> float:
        """The slope of a line through them, if it is plain and no step does surely better."""
        n, line, flat = len(y), Pieces.of(y, regressor=positions), y - y.mean()
        left, before = dot(line.residuals, line.residuals), np.arange(1.0, n)
        gain = dot(flat, flat) - left
        step = (flat.cumsum()[:-1] ** 2 * n / (before * (n - before))).max()
        explained = left / n * (1 - self.phi**2) < (2 * noise) ** 2
        surely = gain * (1 - self.phi) > 2 * tuned.SURE * max(left / n, noise**2) * (1 + self.phi)
        straight = gain > step - tuned.SURE * noise**2  # a step has chosen its place too
        return float(line.slopes[0]) if explained and surely and straight else 0.0

    def _measured(self, rows: Stretch, column: int, own: Segment) -> Segment:
        """With the cycle, the slope and the noise that its `rows` plainly show."""
        y, spread = self.departures(rows, column)
        y, positions = y[seen := y == y], rows.positions[seen]
        if len(y) < 3 or self.dispersion:
            return own
        if self.cycles:
            cycle = total(self.cycles, positions)
            fit = Pieces.of(y, regressor=cycle)
            left, whole = rms(fit.residuals), rms(Pieces.of(y - own.more * cycle).residuals)
            explained = left**2 * (1 - self.phi**2) < (2 * self.noise) ** 2
            surely = len(y) * (whole**2 - left**2) > 2 * tuned.SURE * left**2
            if explained and surely and len(y) >= tuned.LASTING / 2:
                own = own._replace(more=float(fit.slopes[0]))
            y -= own.more * cycle
        own = own._replace(tilt=self._tilt(y, positions, max(own.noise, self.noise)))
        moves = moves_of(y - own.tilt * (positions - positions[0])) / spread[seen][1:]
        noise = trimmed_size(moves) * math.sqrt((1 + self.phi) * self.hold / 2)
        if len(y) < tuned.LASTING / 2 or noise <= self.resolution:
            return own
        other = abs(math.log(noise / own.noise)) > 0.3 + 2 / math.sqrt(len(y))
        return own._replace(noise=noise) if other else own

    def in_segments(self, rows: Stretch, column: int, starts: Sequence[int]) -> "Habit":
        """For segments from these `starts`. It measures the last, and any that it does not know."""
        known, segments = {own.first: own for own in self.segments}, list[Segment]()
        for first, end in pairwise([*(starts or [0]), rows.end]):
            own = known.get(first) or Segment(first, self._after(segments, first))
            if first not in known or end == rows.end:
                own = self._measured(rows.between(max(first, end - LATEST), end), column, own)
            segments.append(own)
        return replace(self, segments=tuple(segments))

    def following(self, earlier: "Habit | None", now: int) -> "Habit":
        """Keeps the size of the cycle in a last segment that is still short, as an outage is."""
        last = earlier.segments[-1] if earlier and earlier.segments and self.cycles else None
        if not last or now - last.first >= tuned.FLEETING:
            return self
        return replace(self, segments=(Segment(last.first, self.noise, last.more),))

    def _after(self, segments: Sequence[Segment], end: int) -> float:
        """The noise that those hand on. The quiet of an outage ends with it."""
        last = segments[-1] if segments else Segment(0, self.noise)
        return max(last.noise, self.noise) if end - last.first < tuned.FLEETING else last.noise

    def native(self, column: int, kind: str) -> Native:
        """For a segment that has nothing of its own."""
        cycles = [
            (read(c.profile), len(c.profile), c.period) for c in (*self.cycles, self.spread) if c
        ]
        arrays = ffi.new(_CYCLES, cycles), ffi.new(_DOUBLES, self.coefficients)
        steady, wobble = self.dispersion or (0, 0)
        members = {name: getattr(self, name) for name in _SAME} | {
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
            "far": tuned.FAR,
        }
        return Native(ffi.new(_HABIT, members), (cycles, arrays))

    def departures(self, rows: Stretch, column: int) -> tuple[Floats, Floats]:
        """Each value on its scale, less what is expected of any segment; and its spread."""
        habit, given, out = self.native(column, rows.kind), rows.native(), np.empty((2, len(rows)))
        lib.bocpd_departures(habit.pointer, given.pointer, len(rows), doubles(out))
        return out[0], out[1]

    def saved(self) -> dict[str, Any]:
        cycles = [vars(cycle) for cycle in self.cycles]
        return vars(self) | {
            "scale": vars(self.scale),
            "cycles": cycles,
            "segments": [list(own) for own in self.segments],
            "spread": self.spread and vars(self.spread),
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Habit":
        def cycle(own: dict[str, Any]) -> Cycle:
            profile = check_numbers("a cycle", own["profile"].tolist(), -1e101, 1e101)
            return Cycle(check_number("a period", own["period"], 2, 1e9), np.array(profile))

        segments = (check_numbers("a segment", v, -1e300, 1e300, 4) for v in saved["segments"])
        own: dict[str, Any] = {
            **{name: tuple(map(float, saved[name])) for name in ("coefficients", "dispersion")},
            "scale": Scale(**saved["scale"]),
            "cycles": tuple(map(cycle, saved["cycles"])),
            "spread": saved["spread"] and cycle(saved["spread"]),
            "segments": tuple(map(Segment._make, segments)),
            "changes": tuple(check_integer("a change", v, 0, 2**52) for v in saved["changes"]),
        }
        habit = cls(**saved | own)
        check_numbers("a habit", [habit.noise, habit.scale.floor], 1e-300, 1e300)
        check_number("phi", habit.phi, 0, 1)
        check_integer("hold", habit.hold, 1, tuned.LASTING)
        check_integer("burst", habit.burst, 0, 2 * tuned.LASTING)
        return habit


def _habit(o: Ordinary, rows: Stretch) -> Habit:
    trial = o.trial
    lines = trial.kind == LINES and not o.wanders
    slope = float(trial.pieces.slopes[trusted(trial.pieces.counts)]) if lines else 0.0
    fits = max(trial.dependence, trial.allowed) < 1.2
    few_spikes = int(o.aside.sum()) <= 2 + len(o.aside) / 1000
    normal = fits and few_spikes and trial.tails < 1.5 and not o.rough
    steps = normal and trial.only_steps and trial.lasting > 2 and not o.wanders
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
        phi=1.0 if o.wanders else trial.phi,
        normal=normal,
        tidy=normal or (fits and not trial.phi),
        changes=tuple((rows.first + o.segmented[trial.cuts]).tolist()) if steps else (),
    )


def learn_habit(rows: Stretch, column: int, periods: Periods) -> tuple[Habit, Model] | None:
    """With the model of its last trial, or `None` if the column has too few values."""
    x, positions, own = rows.values[:, column].copy(), rows.positions, dict[str, Any]()
    for beside in rows.input.T if rows.kind else ():
        x[np.isnan(beside) | ((beside == 0) & (rows.kind != "covariates"))] = np.nan
    if rows.weights is not None:
        x[~(rows.weights > 0)] = np.nan
    if np.count_nonzero(x == x) < 4:
        return None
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
    o = learn(x, positions, periods, plain=bool(own), latest=LATEST)
    return replace(_habit(o, rows), **own), o.trial.model()
