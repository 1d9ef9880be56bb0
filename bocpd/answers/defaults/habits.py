"""What a stream keeps of its ordinary behaviour: enough to say what each step should be."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bocpd_kernels import ffi

from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import check_integer, check_number, check_numbers
from . import constants as tuned
from .cycles import Cycle
from .readings import LONGEST_LINE
from .robust import read
from .scale import Scale
from .schedule import KEPT, LATEST, RECENT
from .window import Native, Stretch

_HABIT, _CYCLES, _DOUBLES = map(ffi.typeof, ("bocpd_habit *", "bocpd_cycle[]", "double[]"))
_NUMBERS = "slope", "origin", "reach", "resolution", "straight", "grain"
_SHARES = "phi", "swell", "gain"
_FLAGS = "by_row", "curved", "heavy", "normal", "tidy"
_SAME = *_NUMBERS, *_SHARES, "noise", "jumps", "hold", "burst", "stuck", *_FLAGS


@dataclass(frozen=True)
class Habit:
    """Of one column. On its `scale`, a value is a level, plus what is `expected`, plus noise.

    Attributes:
        burst: The most values in a row that may be one of its ordinary bursts.
        reach: How far its ordinary spikes and bursts go, or 0.
        resolution: Innovations that differ by less are equal, on a line or cycle with no noise.
        straight: If lines fill the `hold` steps between readings, the most that one bends.
        grain: What it moves by, if it is a slow signal that has been rounded.
        stuck: How many repeats of one value then mean that it has stopped.
        slope: Of the line, which is 0 at the position `origin`.
        phi: The noise's memory; 1 if the series wanders.
        swell: The memory of a slow swell under quick noise, for which `phi` only stands in.
        gain: The share of an innovation that moves that swell; 1 if there is none.
        jumps: How far its ordinary innovations go down and up, if they are large and they last.
        by_row: Whether each row is a step, as the stream's times were cut short.
        curved: Whether it follows a smooth curve, which a monitor takes piece by piece.
        noise: The sd of an innovation.
        heavy: Whether the innovations have spikes or heavy tails.
        normal: Whether they are Normal.
        tidy: Whether they are independent, between changes that are plain steps.
        contested: Whether steps between levels would have done nearly as well.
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
    grain: float = 0.0
    stuck: int = 0
    slope: float = 0.0
    origin: float = 0.0
    phi: float = 0.0
    swell: float = 0.0
    jumps: tuple[float, ...] = (0.0, 0.0)
    gain: float = 1.0
    by_row: bool = False
    curved: bool = False
    heavy: bool = False
    normal: bool = False
    tidy: bool = True
    contested: bool = False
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
        if self.contested or (self.phi and self.stepwise):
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
            "jumps": check_numbers("a jump", saved.get("jumps", cls.jumps), -1e300, 1e300, 2),
            "scale": Scale(**saved["scale"]),
            "cycles": tuple(map(cycle, saved["cycles"])),
            "spread": saved["spread"] and cycle(saved["spread"]),
            "changes": tuple(check_integer("a change", v, 0, 2**52) for v in saved["changes"]),
        }
        habit = cls(**saved | own)
        check_numbers("a habit", [habit.noise, habit.scale.floor], 1e-300, 1e300)
        for name in _NUMBERS:
            check_number(name, getattr(habit, name), -1e300, 1e300)
        for name in _SHARES:
            check_number(name, getattr(habit, name), 0, 1)
        check_integer("hold", habit.hold, 1, LONGEST_LINE)
        check_integer("stuck", habit.stuck, 0, 2**30)
        check_integer("burst", habit.burst, 0, 2 * tuned.LASTING)
        width = rows.input.shape[1] if rows.kind == "covariates" else 0
        rate = rows.kind in ("trials", "exposure")
        if (len(habit.coefficients), len(habit.dispersion)) != (width, 2 * rate):
            raise ValueError("the saved state's habits do not fit its inputs")
        return habit
