"""A cycle that starts, stops or takes on another period, as when a job's schedule is changed."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import call

import numpy as np

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .candidates import about_level, first_fit
from .cycles import ALWAYS, Cycle
from .robust import dot, memory, middle, rms, tamed, trimmed_size
from .seasons import first_cycle, total
from .shifts import Shifts, find_shifts, swings_of
from .timeline import Periods

Known = dict[int, Cycle]
"""Cycles in order, each under a step at which it holds. One that has stopped is flat."""
Timing = tuple[Shifts, list[Cycle]]


class Eras(Shifts):
    """Each of the positions `at` ends one cycle's `span`, and begins the next one's."""

    def sides(self, cycles: Sequence[Cycle], positions: Floats, which: Indices) -> list[Floats]:
        parts = np.split(positions, which.searchsorted(range(1, len(self.at))))
        whole = [replace(cycle, span=ALWAYS) for cycle in cycles]
        return [np.concatenate([*map(call, whole[side:], parts)]) for side in (0, 1)]


def _thirds(n: int) -> list[slice]:
    return [slice(n * j // 3, n * (j + 1) // 3) for j in range(3)]


def _centre(steps: slice) -> int:
    return int(steps.start + steps.stop) // 2


def _size(r: Floats, swing: Floats) -> float:
    """How much of that swing there is in r."""
    return dot(r, swing) / (dot(swing, swing) + 1e-300)


def _is_uneven(
    r: Floats, swing: Floats, positions: Floats, lag: float, norm: Callable[[Floats], float]
) -> bool:
    """Whether the swing is far smaller in one third than in another, or each turn is told far
    better by the last one than by it."""
    sizes = [_size(r[p], swing[p]) for p in _thirds(len(r))]
    if min(sizes) < max(sizes) / 2:
        return True
    start = min(positions.searchsorted(positions[0] + lag), len(r) - 1)
    moves = r[start:] - np.interp(positions[start:] - lag, positions, r)
    return norm(r - swing) > 1.25 * norm(moves) / math.sqrt(2) + tuned.MISFIT * rms(swing)


def _may_change(r: Floats, positions: Floats, tried: Cycle, believed: bool) -> bool:
    """A quick look: whether it explains much of some third, yet does not hold throughout."""
    swing = tried(positions)
    share = max(_size(r[p], swing[p]) * _size(swing[p], r[p]) for p in _thirds(len(r)))
    if share > 0.5 and not believed:
        return True
    return share > 0.25 and _is_uneven(r, swing, positions, tried.beat, rms)


def _holds(r: Floats, positions: Floats, cycle: Cycle, others: Iterable[Cycle]) -> bool:
    """Whether it neither wanders nor fades in its era, and no other goes on there in its place."""
    if not cycle.flat:
        return not _is_uneven(r, cycle(positions), positions, cycle.beat, trimmed_size)
    return all(_size(r, other(positions)) < 1 / 3 for other in others)


def _distinct(known: Known, positions: Floats) -> Known:
    """Those that slip most of a turn from the one before, over the series."""
    span = np.ptp(positions)
    turns = [0 if cycle.flat else span / cycle.beat for cycle in known.values()]
    slips = np.abs(np.diff(turns, prepend=-math.inf))
    return {step: known[step] for step, slip in zip(known, slips, strict=True) if slip > 0.75}


def _in_thirds(y: Floats, positions: Floats, periods: Periods) -> Known:
    """A third with no cycle holds the change of period, if there is one."""
    found = {_centre(p): first_cycle(y[p], positions[p], periods) for p in _thirds(len(y))}
    known = _distinct({step: cycle for step, cycle in found.items() if cycle}, positions)
    if len(known) != 1:
        return known
    (only,) = known.values()
    return {step: cycle or replace(only, profile=0 * only.profile) for step, cycle in found.items()}


def _crossing(old: Floats, new: Floats) -> int:
    """Where the residuals of one fit give way to those of another."""
    return 1 + int((np.abs(old) - np.abs(new))[:-1].cumsum().argmin())


def _bound(y: Floats, r: Floats, positions: Floats, old: Cycle, new: Cycle) -> int:
    """Roughly from `r`, whose running level blurs a step there, and then from each side's own."""
    swings = old(positions), new(positions)
    at, reach = _crossing(*(r - swing for swing in swings)), 2 * max(old.beat, new.beat)
    first, end = positions.searchsorted([positions[at] - reach, positions[at] + reach])
    first = max(first - 1, 0)  # so that a gap leaves neither side empty
    before, after = (y[first:end] - swing[first:end] for swing in swings)
    levels = middle(before[: at - first]), middle(after[at - first :])
    return int(first) + _crossing(before - levels[0], after - levels[1])


def _eras(y: Floats, r: Floats, positions: Floats, known: Known) -> list[tuple[slice, Cycle]]:
    """Of those that last for two turns. A briefer one only lay across a change."""
    cuts = [
        a + _bound(y[a:b], r[a:b], positions[a:b], known[a], known[b]) for a, b in pairwise(known)
    ]
    eras = [*zip(map(slice, [0, *cuts], [*cuts, len(y)]), known.values(), strict=True)]
    kept = {_centre(e): cycle for e, cycle in eras if np.ptp(positions[e]) >= 2 * cycle.period}
    if len(kept) == len(known):
        return eras
    return _eras(y, r, positions, kept) if kept else []


def _refitted(cycle: Cycle, y: Floats, positions: Floats, periods: Periods) -> Cycle:
    return cycle if cycle.flat else first_fit(y, positions, cycle.period, periods)


def _find_eras(y: Floats, positions: Floats, rival: Timing, periods: Periods) -> Timing:
    """Or else the `rival`. Each must fill most of a third of the series."""
    known, swing = _in_thirds(y, positions, periods), np.zeros(len(y))
    for _ in range(3):  # better ends give better periods and a better level, and the reverse
        if len(known := _distinct(known, positions)) < 2:
            return rival
        longest = max(cycle.period for cycle in known.values())
        r = swing + about_level(y - swing, positions, longest)
        if len(eras := _eras(y, r, positions, known)) < 2:
            return rival
        known = {_centre(e): _refitted(cycle, y[e], positions[e], periods) for e, cycle in eras}
        at = positions[[era.start for era, _ in eras[1:]]]
        spans = pairwise([-math.inf, *at, math.inf])
        cycles = [replace(cycle, span=next(spans)) for cycle in known.values()]
        swing = total(cycles, positions)
    if not all(_holds(r[e], positions[e], known[_centre(e)], known.values()) for e, _ in eras):
        return rival
    shifts, usual = rival
    swings = swing, total(usual, shifts(positions))
    new, old = (tamed(about_level(y - own, positions, longest), 50) for own in swings)
    # A drift has fitted a lag to every few turns, so it need only be nearly matched.
    bar = 1.05 if shifts.drift else max(math.exp(-(tuned.SURE**2) * memory(new) / len(y)), 0.9)
    return (Eras(at, 0 * at), cycles) if rms(new) < bar * rms(old) else rival


def find_timing(
    y: Floats, positions: Floats, tried: Cycle, cycles: list[Cycle], periods: Periods
) -> Timing:
    """The `cycles` as they are, or found afresh with shifts of phase, or in eras."""
    r = swings_of(y, positions, tried)
    shifted = find_shifts(y, r, positions, tried, cycles, periods)
    sought = periods.given is None and len(y) >= 6 * tuned.LASTING
    if sought and _may_change(r, positions, tried, bool(shifted[1])):
        return _find_eras(y, positions, shifted, periods)
    return shifted
