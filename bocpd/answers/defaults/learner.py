"""Learns what a series ordinarily does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .accounts import account_of, fitted_by, ranks_of
from .bins import in_bins
from .cycles import Cycle, fit_spread
from .eras import Eras, find_timing
from .excursions import SPIKE
from .heights import uneven_turns
from .memories import as_memories
from .ordinary import Ordinary
from .paths import curve_of, sawtooth_of, wandering_path
from .readings import LEAST_NOISE, creep_of, fresh_readings, least_noise
from .robust import (
    clipped,
    middle,
    moves_of,
    rms,
    trimmed_size,
)
from .scale import Scale, choose_scale
from .schedule import LATEST
from .search import only_alternates
from .seasons import refit, total, try_cycles
from .shifts import NO_SHIFTS, Shifts
from .timeline import Periods
from .trials import LEVELS, LINES, MEMORIES, SWINGS, Track, Trial

_FARTHEST = 1e12  # noise sds; nothing farther is any surer, and its square would swamp the rest


def _count_noise(y: Floats, scale: Scale) -> float:
    """The least noise of counts that flicker between 0 and 1, where a scale stretches them most."""
    if not scale.power or np.count_nonzero(y == 0) <= SPIKE:
        return 0.0
    one = float(scale(np.ones(1))[0])
    return one / 3 if np.count_nonzero(y == one) > SPIKE and y[y > 0].min() == one else 0.0


def _scaled(
    x: Floats, positions: Floats, periods: Periods, plain: bool
) -> tuple[Scale, Floats, list[Cycle], Cycle | None]:
    """The scale, the values on it, and `try_cycles` on those.

    A cycle passes for noise, and spikes can hide a cycle.
    """
    scale = first = Scale() if plain else choose_scale(x, 1)
    cycles, tried = try_cycles(y := first(x), positions, periods)
    if cycles and not plain and positions[-1] - positions[0] + 1 == len(x):
        scale = choose_scale(x, round(cycles[-1].period))
    if scale.power == first.power:
        return first, y, cycles, tried
    return scale, (y := scale(x)), *try_cycles(y, positions, periods)


def _spread(y: Floats, clock: Floats, cycles: Sequence[Cycle]) -> Cycle | None:
    moves = np.abs(moves_of(y - total(cycles, clock)))
    return fit_spread(np.minimum(moves[1:], moves[:-1]), clock[1:-1], cycles[0].period)


@dataclass(frozen=True)
class _Series:
    """Fresh readings `y` on their scale, with all that is known before they are segmented.

    Attributes:
        clock: The positions, as the cycles have them.
        rounding: The least noise sd to believe in.
        whole: Whether they are all of a series, and not the latest of a stream.
        plain: Whether they stand for other values, whose own model will see them.
    """

    scale: Scale
    hold: int
    steps: Indices
    y: Floats
    positions: Floats
    clock: Floats
    shifts: Shifts
    spread: Cycle | None
    rounding: float
    periods: Periods
    whole: bool
    plain: bool

    def segmented(self, cycles: Sequence[Cycle]) -> Ordinary:
        swing = total(cycles, self.clock) if cycles else None
        level = self.y if swing is None else self.y - swing
        least = self.rounding if swing is None else max(self.rounding, tuned.MISFIT * rms(swing))
        reach = _FARTHEST * max(trimmed_size(moves_of(level)), least)
        low, high = (centre := middle(level)) - reach, centre + reach
        y = level if low <= level.min() and level.max() <= high else clipped(level, low, high)
        period, grain = (cycles[0].period, 0.0) if cycles else (0, creep_of(y))
        track = Track(y, self.positions, least, swing, period, grain)
        parts = account_of(track, self.spread(self.clock) if self.spread else None)
        known = self.scale, tuple(cycles), self.spread, self.hold, self.steps, level
        o = Ordinary(*known, *parts, shifts=self.shifts)
        o, free = self._with_path(o), self.whole and not self.plain
        smooth = o.sawtooth is not None or (o.curve is not None and not o.trial.swell)
        if free and not smooth and (own := as_memories(track, o.aside, o.trial)):
            return replace(o, trial=own, rough=False, wanders=False, curve=None)
        if not (binned := free and not o.wanders and in_bins(level, o.trial, o.rough)):
            return o
        ranks = Trial(ranks_of(level, self.positions), LEVELS, binned.cuts, 0.0)
        return replace(o, trial=ranks, rough=True, binned=binned)

    def _with_path(self, o: Ordinary) -> Ordinary:
        """Any that passes for its changes. A stream follows a swell as it goes."""
        trial = o.trial
        bends = len(trial.cuts) * (not o.rough and trial.kind == LINES)
        teeth = sawtooth_of(trial.track.y) if bends > 1 or o.wanders else None
        if teeth is not None:
            return replace(o, wanders=True, sawtooth=teeth)
        if self.whole and trial.swell and not o.rough:
            curve = wandering_path(trial, o.wanders)
        else:
            curve = curve_of(trial, bool(self.scale.power)) if bends else None
        return o if curve is None else replace(o, wanders=True, curve=curve)

    def evened(self, o: Ordinary) -> Ordinary | None:
        """With every turn of its cycle the same size, if that does away with changes."""
        if len(o.trial.cuts) < 2:
            return None
        if (chance := uneven_turns(o.level, self.clock, o.cycles[0])) is None:
            return None
        even = replace(self, y=np.subtract(self.y, chance, out=chance)).segmented(o.cycles)
        return even if len(even.trial.cuts) < len(o.trial.cuts) else None

    def alternates(self, o: Ordinary) -> bool:
        """Whether its cycle is only levels that take turns."""
        period = 0 if self.periods.given else o.cycles[0].period
        misfits = o.trial.phi or tuned.TURNS * len(o.trial.cuts) * period > len(self.y)
        if period < 2 * tuned.LASTING or not misfits or o.trial.kind in (SWINGS, MEMORIES):
            return False
        track = Track(o.level, self.positions, self.rounding, self.y - o.level, period)
        return only_alternates(track[~o.aside])

    def refitted(self, o: Ordinary) -> Ordinary:
        """Changes bend a cycle's first fit. The least of them may be the cycle's own."""
        changes = len(o.trial.cuts)
        if self.hold > 1 or o.wanders or o.binned or o.trial.kind == MEMORIES or not changes:
            return o
        surest = o.trial.again(0, tuned.ROUGH**2) if changes > 2 else o.trial
        rest = self.y - fitted_by(o.level, o.aside, surest, o.rough)
        cycles = refit(o.cycles, rest, self.clock, self.periods)
        # A move that half a turn's mean would not show makes no change, and hides none.
        shown = math.sqrt(cycles[-1].period / 2 / o.trial.lasting)
        moved = rms(self.y - total(cycles, self.clock) - o.level)
        return o if moved * shown < o.noise / 2 else self.segmented(cycles)


def learn(
    x: Floats, positions: Floats, periods: Periods, plain: bool = False, recent: int = 0
) -> Ordinary:
    """From one column with an observed value, at ascending `positions`.

    If `plain`, it is on the right scale already. A stream says how many values are `recent`, and
    only the `LATEST` readings among those are segmented.
    """
    if len(steps := (x == x).nonzero()[0]) < len(x):
        x, positions = x[steps], positions[steps]
    if 0 < x.max() - x.min() < LEAST_NOISE:
        raise ValueError(
            f"the data varies by about {np.ptp(x):.0e}, under the limit of {LEAST_NOISE:g}: "
            "multiply it by a constant"
        )
    scale, y, cycles, tried = _scaled(x, positions, periods, plain)
    shifts, (fresh, hold) = NO_SHIFTS, fresh_readings(x[-recent:])
    if tried and hold == 1 and not (recent or plain):
        shifts, cycles = find_timing(y, positions, tried, cycles, periods)
    clock, lasting = shifts(positions), bool(cycles) and not isinstance(shifts, Eras)
    spread = _spread(y, clock, cycles) if lasting and hold == 1 and len(y) > tuned.LASTING else None

    def kept(values: Any) -> Any:
        return values[-recent:][fresh][-LATEST if recent else 0 :]

    steps, y, positions, clock = map(kept, (steps, y, positions, clock))
    known = scale, hold, steps, y, positions, clock, shifts, spread
    series = _Series(
        *known, max(least_noise(y), _count_noise(y, scale)), periods, not recent, plain
    )
    o = series.segmented(cycles)
    if recent or not lasting:
        return o
    if even := series.evened(o):
        return even
    if series.alternates(o := series.refitted(o)):
        return replace(series, shifts=NO_SHIFTS, spread=None).segmented([])
    return o
