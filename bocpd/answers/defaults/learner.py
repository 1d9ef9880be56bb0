"""Learns what a series ordinarily does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .accounts import account_of, fitted_by, ranks_of
from .bins import Binned, in_bins
from .cycles import Cycle, fit_spread
from .excursions import SPIKE, Flags, flickers
from .paths import curve_of, sawtooth_of, wandering_path
from .robust import (
    clipped,
    middle,
    moves_of,
    rms,
    trimmed_size,
)
from .scale import Scale, choose_scale
from .search import only_alternates
from .seasons import find_cycles, refit, total, try_cycles
from .shifts import NO_SHIFTS, Shifts, find_shifts
from .timeline import Periods
from .trials import LEVELS, LINES, Track, Trial

LEAST_NOISE = 1e-99
_FARTHEST = 1e12  # noise sds; nothing farther is any surer, and its square would swamp the rest


@dataclass(frozen=True)
class Ordinary:
    """What a series ordinarily does, between its changes.

    Attributes:
        scale: On which its cycles and its noise add to its level.
        spread: The noise sd through the cycle, over its usual value, if that varies.
        hold: Steps for which a reading is repeated, or 1.
        steps: Those that were learnt from: observed, and no repeats.
        level: At each of them, the value on that scale, less the cycles.
        aside: Which of them are spikes or bursts.
        trial: The best segmentation of the rest; if the noise is `rough`, of the ranks of all.
        wanders: Whether it has no level to return to.
        curve: The smooth path that it then follows, at the trial's steps, if it has one.
        sawtooth: The same for a climb that is reset again and again.
        shifts: Of its cycles' phase.
        binned: What the engine is to see in place of the ranks, if anything.
    """

    scale: Scale
    cycles: tuple[Cycle, ...]
    spread: Cycle | None
    hold: int
    steps: Indices
    level: Floats
    aside: Flags
    trial: Trial
    rough: bool = False
    wanders: bool = False
    curve: Floats | None = None
    sawtooth: Floats | None = None
    shifts: Shifts = NO_SHIFTS
    binned: Binned | None = None

    @property
    def segmented(self) -> Indices:
        """The steps that the trial saw."""
        return self.steps if self.rough else self.steps[~self.aside]

    @property
    def noise(self) -> float:
        """The sd of an innovation, on the ordinary scale."""
        if not self.rough:
            return self.trial.noise
        return max(trimmed_size(moves_of(self.level)) / math.sqrt(2), _least_noise(self.level))

    @property
    def residuals(self) -> Floats:
        """What the trial's levels leave, at each of the `steps`."""
        return self.level - fitted_by(self.level, self.aside, self.trial, self.rough)

    def cycle(self, positions: Floats) -> Floats:
        return total(self.cycles, self.shifts(positions))

    def sizes(self, positions: Floats) -> Floats:
        """The `spread` at each."""
        return self.spread(self.shifts(positions)) if self.spread else np.ones(len(positions))


def _fresh_readings(x: Floats) -> tuple[Indices | slice, int]:
    """The steps that do not repeat a reading, and how long one is held for.

    Counts and rounded values repeat by chance. Unlike a held reading, they also come back.
    """
    if 3 * np.count_nonzero(moved := x[1:] != x[:-1]) > 2 * len(x):
        return slice(None), 1
    edges = np.concatenate([[True], moved, [True]]).nonzero()[0]
    firsts, holds = edges[:-1], moves_of(edges)
    hold = int(middle(holds))
    if not 1 < hold <= tuned.LASTING < len(holds) or (
        2 * len(np.unique(x[firsts])) < len(firsts) and np.gcd.reduce(holds[1:-1]) == 1
    ):
        return slice(None), 1
    age = np.arange(len(x)) - firsts.repeat(holds)
    return np.flatnonzero((age == 0) | ((age % hold == 0) & (age > tuned.LASTING))), hold


def _least_noise(y: Floats) -> float:
    """What rounding hides: float64's, or the data's own if its values repeat."""
    moves, centre = np.abs(moves_of(y)), middle(y)
    least = max(4 * math.ulp(abs(centre)), tuned.ROUNDED * trimmed_size(y - centre), 1e-150)
    if not (moved := np.count_nonzero(moves)):
        return max(least, 1e-9 * abs(y[0]), LEAST_NOISE)
    if moved == len(moves):
        return least
    # A flicker by the least move is noise. If every value lasts, there is none.
    return max(least, float(moves[moves > 0].min()) / (3 if flickers(moves > 0) else 100))


def _count_noise(y: Floats, scale: Scale) -> float:
    """The least noise of counts that flicker between 0 and 1, where a scale stretches them most."""
    if not scale.power or np.count_nonzero(y == 0) <= SPIKE:
        return 0.0
    one = float(scale(np.ones(1))[0])
    return one / 3 if np.count_nonzero(y == one) > SPIKE and y[y > 0].min() == one else 0.0


def _scaled(
    x: Floats, positions: Floats, periods: Periods, plain: bool
) -> tuple[Scale, list[Cycle], Cycle | None]:
    """The scale, and `try_cycles` on it. A cycle passes for noise, and spikes can hide a cycle."""
    if plain:
        return Scale(), *try_cycles(x, positions, periods)
    scale = first = choose_scale(x, 1)
    cycles, tried = try_cycles(first(x), positions, periods)
    if cycles and positions[-1] - positions[0] + 1 == len(x):
        scale = choose_scale(x, round(cycles[-1].period))
    if scale.power == first.power:
        return first, cycles, tried
    return scale, *try_cycles(scale(x), positions, periods)


def learn(
    x: Floats, positions: Floats, periods: Periods, plain: bool = False, latest: int = 0
) -> Ordinary:
    """From one column with an observed value, at ascending `positions`.

    If `plain`, it is on the right scale already. With `latest`, only so many values are segmented.
    """
    if len(steps := (x == x).nonzero()[0]) < len(x):
        x, positions = x[steps], positions[steps]
    if 0 < x.max() - x.min() < LEAST_NOISE:
        raise ValueError(
            f"the data varies by about {np.ptp(x):.0e}, under the limit of {LEAST_NOISE:g}: "
            "multiply it by a constant"
        )
    scale, cycles, tried = _scaled(x, positions, periods, plain)
    shifts, (fresh, hold) = NO_SHIFTS, _fresh_readings(x)
    if tried and hold == 1 and not (latest or plain):
        shifts, cycles = find_shifts(scale(x), positions, tried, cycles, periods)
    steps, y, positions = steps[fresh], scale(x[fresh]), positions[fresh]
    clock, spread = shifts(positions), None
    if cycles and hold == 1 and len(y) > tuned.LASTING:
        moves = np.abs(moves_of(y - total(cycles, clock)))
        spread = fit_spread(np.minimum(moves[1:], moves[:-1]), clock[1:-1], cycles[0].period)
        del moves
    steps, y, positions, clock = steps[-latest:], y[-latest:], positions[-latest:], clock[-latest:]
    rounding, sizes = (
        max(_least_noise(y), _count_noise(y, scale)),
        spread(clock) if spread else None,
    )

    def segmented(cycles: Sequence[Cycle]) -> Ordinary:
        swing = total(cycles, clock) if cycles else None
        level = y if swing is None else y - swing
        least = rounding if swing is None else max(rounding, tuned.MISFIT * rms(swing))
        reach = _FARTHEST * max(trimmed_size(moves_of(level)), least)
        low, high = (centre := middle(level)) - reach, centre + reach
        track = Track(
            level if low <= level.min() and level.max() <= high else clipped(level, low, high),
            positions,
            least,
            swing,
            cycles[0].period if cycles else 0,
        )
        parts = account_of(track, sizes)
        o = Ordinary(scale, tuple(cycles), spread, hold, steps, level, *parts, shifts=shifts)
        if not (latest or plain or o.wanders) and (binned := in_bins(level, o.trial, o.rough)):
            ranks = Trial(ranks_of(level, positions), LEVELS, binned.cuts, 0.0)
            return replace(o, trial=ranks, rough=True, binned=binned)
        bends = len(o.trial.cuts) * (not o.rough and o.trial.kind == LINES)
        # Lines can follow a sawtooth, which a stream knows from its record.
        teeth = sawtooth_of(o.trial.track.y) if (bends > 1 or o.wanders) and not latest else None
        curve = None
        if teeth is None and not (latest or o.rough) and o.trial.swell:
            curve = wandering_path(o.trial, o.wanders)
        elif teeth is None and bends:
            curve = curve_of(o.trial, bool(scale.power))
        if teeth is None and curve is None:
            return o
        return replace(o, wanders=True, curve=curve, sawtooth=teeth)

    def alternates(o: Ordinary) -> bool:
        period = o.cycles[0].period if o.cycles and not (latest or periods.given) else 0
        misfits = o.trial.phi or tuned.TURNS * len(o.trial.cuts) * period > len(y)
        if period < 2 * tuned.LASTING or not misfits:
            return False
        return only_alternates(Track(o.level, positions, rounding, y - o.level, period)[~o.aside])

    o = segmented(cycles)
    if alternates(o):
        shifts, spread, sizes = NO_SHIFTS, None, None
        return segmented([])
    changes = len(o.trial.cuts)
    if latest or hold > 1 or o.wanders or o.binned or changes < (1 if cycles else tuned.TURNS):
        return o
    if not cycles and 2 * len(o.trial.plain_steps()) > changes:
        return o
    # Changes bend a cycle's first fit, or hide it. The least of them may be the cycle's own.
    surest = o.trial.again(0, tuned.ROUGH**2) if changes > 2 else o.trial
    rest = y - fitted_by(o.level, o.aside, surest, o.rough)
    if cycles:
        cycles = refit(cycles, rest, clock, periods)
    elif 0 < len(surest.cuts) < changes / 2:
        cycles = find_cycles(rest, positions, periods)
    if not cycles:
        return o
    # A move that half a turn's mean would not show makes no change, and hides none.
    shown = math.sqrt(cycles[-1].period / 2 / o.trial.lasting)
    if o.cycles and rms(y - total(cycles, clock) - o.level) * shown < o.noise / 2:
        return o
    again = segmented(cycles)
    fewer = len(again.trial.cuts) < 0.75 * changes
    explains = again.noise < (1.05 if fewer else 0.9) * o.noise
    return again if o.cycles or (explains and not alternates(again)) else o
