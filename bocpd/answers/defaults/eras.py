"""A cycle that gives way to one of another period, as when a job's schedule is changed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .candidates import about_level, first_fit
from .cycles import ALWAYS, Cycle
from .robust import dot, rms, tamed, trimmed_size
from .seasons import first_cycle, total
from .shifts import Shifts
from .timeline import Periods

_PARTS = 3  # of a series, in each of which a cycle is sought


class Eras(Shifts):
    """Each of the positions `at` ends one cycle's `span`, and begins the next one's."""

    def sides(self, cycles: Sequence[Cycle], positions: Floats, which: Indices) -> list[Floats]:
        each = [replace(cycle, span=ALWAYS)(positions) for cycle in cycles]
        return [np.choose(which + side, each) for side in (0, 1)]


def _loses_time(r: Floats, positions: Floats, cycle: Cycle) -> bool:
    """Whether each turn is told far better by the last one than by the cycle."""
    start = positions.searchsorted(positions[0] + (lag := cycle.beat))
    last = np.interp(positions[start:] - lag, positions, r)
    misfit, rival = trimmed_size(r - cycle(positions)), trimmed_size(r[start:] - last) / 2**0.5
    return misfit > 1.25 * rival + tuned.MISFIT * rms(cycle.profile)


def _fits_in_part(r: Floats, swing: Floats, parts: Sequence[slice]) -> bool:
    """Whether the swing explains far less of one part than it does of another."""
    shares = [
        max(dot(r[p], swing[p]), 0) / (rms(r[p]) * rms(swing[p]) * len(r[p]) + 1e-300)
        for p in parts
    ]
    return max(shares) ** 2 > max(2 * min(shares) ** 2, 0.25)


def _distinct(cycles: dict[int, Cycle], span: float) -> dict[int, Cycle]:
    """Those that slip a quarter of a turn from the one before, over that span."""
    turns = [0, *(span / cycle.beat for cycle in cycles.values())]
    slips = dict(zip(cycles, np.abs(np.diff(turns)), strict=True))
    return {step: cycle for step, cycle in cycles.items() if slips[step] > 0.25}


def _bounds(r: Floats, positions: Floats, cycles: dict[int, Cycle]) -> list[int]:
    """Of the cycles' eras. Each cycle is known to hold at the step that is its key."""
    bounds = [0]
    for first, end in pairwise(cycles):
        old, new = (np.abs(r[first:end] - cycles[k](positions[first:end])) for k in (first, end))
        bounds.append(first + 1 + int((old - new).cumsum().argmin()))
    return [*bounds, len(r)]


def find_eras(
    y: Floats, positions: Floats, tried: Cycle, rival: tuple[Shifts, list[Cycle]], periods: Periods
) -> tuple[Shifts, list[Cycle]]:
    """With their cycles, or else the `rival`. Each must fill most of one part of the series."""
    n, (shifts, usual) = len(y), rival
    if periods.given is not None or n < 2 * tuned.LASTING * _PARTS:
        return rival
    parts = [slice(n * j // _PARTS, n * (j + 1) // _PARTS) for j in range(_PARTS)]
    r = tamed(about_level(y, positions, tried.period), 50)
    if not (_fits_in_part(r, tried(positions), parts) or _loses_time(r, positions, tried)):
        return rival
    found = {(p.start + p.stop) // 2: first_cycle(y[p], positions[p], periods) for p in parts}
    cycles, swing = {step: cycle for step, cycle in found.items() if cycle}, np.zeros(n)
    for _ in range(3):  # better ends give better periods and a better level, and the reverse
        if len(cycles := _distinct(cycles, np.ptp(positions) / _PARTS)) < 2:
            return rival
        longest = max(cycle.period for cycle in cycles.values())
        r = swing + about_level(y - swing, positions, longest)
        bounds = _bounds(r, positions, cycles)
        eras = dict(zip(cycles, map(slice, bounds, bounds[1:]), strict=True))
        for step, era in eras.items():
            if np.ptp(positions[era]) < 2 * cycles[step].period:
                return rival
            cycles[step] = first_fit(y[era], positions[era], cycles[step].period, periods)
        spans = pairwise([-math.inf, *(at := positions[bounds[1:-1]]), math.inf])
        timed = [replace(cycle, span=next(spans)) for cycle in cycles.values()]
        swing = total(timed, positions)
    if any(_loses_time(r[era], positions[era], cycles[step]) for step, era in eras.items()):
        return rival  # it is a wave that wanders
    swings = swing, total(usual, shifts(positions))
    new, old = (rms(tamed(about_level(y - own, positions, longest), 50)) for own in swings)
    # A drift has fitted a lag to every few turns, so it need only be nearly matched.
    return (Eras(at, 0 * at), timed) if new < old * (1.05 if shifts.drift else 0.9) else rival
