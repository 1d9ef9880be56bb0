"""Cycles that shift in phase and stay shifted, as when the clocks change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .candidates import about_level
from .cycles import Cycle, turn_mean
from .fits import NO_CUTS, Pieces
from .robust import dot, fast_size, memory, middle, moves_of, rms, running_median, tamed
from .seasons import find_cycles, refit, total
from .timeline import Periods

_MOST_ROWS = 256
_FEWEST_ROWS = 3  # on either side of a shift


@dataclass(frozen=True)
class Shifts:
    """From each of the positions `at`, the cycles come later by one more of the `sizes`.

    Or else their lag wanders, which is no change: `drift` holds some positions, and the lag there.
    """

    at: Floats = field(default_factory=lambda: np.empty(0))
    sizes: Floats = field(default_factory=lambda: np.empty(0))
    drift: tuple[Floats, Floats] | None = None

    def lags(self, passed: Indices) -> Floats:
        return np.append(0, self.sizes.cumsum())[passed]

    def __call__(self, positions: Floats) -> Floats:
        """As the cycles' own clock has them."""
        if self.drift:
            return positions - np.interp(positions, *self.drift)
        if not len(self.at):
            return positions
        return positions - self.lags(self.at.searchsorted(positions, "right"))

    def nearest(self, positions: Floats) -> Indices:
        return (self.at[1:] - moves_of(self.at) / 2).searchsorted(positions)

    def sides(self, cycles: Sequence[Cycle], positions: Floats, which: Indices) -> list[Floats]:
        """The cycles as they are before each position's shift `which`, and after it."""
        return [total(cycles, positions - self.lags(which + side)) for side in (0, 1)]


NO_SHIFTS = Shifts()


def _shortest(cycle: Cycle) -> tuple[float, int]:
    """The shortest period in which most of it repeats, and the harmonics of that which matter."""
    parts = cycle.repeats(0.7)
    below = cycle.power[::parts].cumsum()
    return cycle.period / parts, max(int(below.searchsorted(0.99 * below[-1])), 1)


def _lags(r: Floats, positions: Floats, period: float, harmonics: int) -> tuple[Floats, Floats]:
    """The middle of each row of whole turns that shows the cycle, and how late it comes there."""
    size, kept = max(math.ceil(period), 2 * harmonics), harmonics + 1
    turns = int((positions[-1] - positions[0] + 1) / period)
    rows = turns // (each := -(-turns // _MOST_ROWS))
    grid = positions[0] + np.arange(rows * each * size) * (period / size)
    waves = np.fft.rfft(np.interp(grid, positions, r).reshape(rows, each, size).sum(1))[:, :kept]
    waves[:, 0], fine, every = 0, fast_size(8 * kept), np.arange(rows)
    # A mean of all the turns would have a peak for each lag, so begin with a few in a row.
    shape = waves[rows // 8 : rows // 4 + 2].sum(0)
    for last in False, True:
        match = np.fft.irfft(waves * shape.conj(), fine)
        best = match.argmax(1)
        a, b, c = (match[every, (best + side) % fine] for side in (-1, 0, 1))
        lags = (best + (c - a) / np.maximum(2 * (2 * b - a - c), 1e-300)) / fine
        if not last:
            shape = (waves * np.exp(2j * np.pi * np.outer(lags, np.arange(kept)))).sum(0)
    shown = np.flatnonzero(b >= middle(b) / 2)
    moves = moves_of(lags[shown])
    lags = np.append(0, (moves - np.rint(moves)).cumsum()) * period
    return positions[0] + (shown + 0.5) * each * period, lags


def _stairs(lags: Floats, at: Floats, cuts: Indices) -> tuple[Floats, Floats, Floats]:
    """Steps at the cuts, on a line for any error in the period: their sizes, the residuals, and
    what the levels leave of `at`."""
    own, time = Pieces.of(lags, cuts), Pieces.of(at, cuts)
    slope = dot(own.residuals, time.residuals) / dot(time.residuals, time.residuals)
    sizes = moves_of(own.levels - slope * time.levels)
    return sizes, own.residuals - slope * time.residuals, time.residuals


def _jumps(lags: Floats, at: Floats, period: float) -> tuple[Indices, Floats]:
    """Where the lags step and by how much, unless they wander. A step is whole if it may be."""
    n, cuts = len(lags), NO_CUTS
    moves, places = moves_of(lags), np.arange(1, n)
    noise = max(typical_size(moves - middle(moves)) / math.sqrt(2), 0.02)
    price = 2 * (math.log(n) + tuned.SURE)
    sharp = int((np.abs(moves - middle(moves)) > tuned.FAR * noise).sum())
    while True:
        sizes, left, time = _stairs(lags, at, cuts)
        edges, own = np.concatenate([[0], cuts, [n]]), cuts.searchsorted(places)
        before, after = places - edges[own], edges[own + 1] - places
        free = before * after / (before + after) - time.cumsum()[:-1] ** 2 / dot(time, time)
        gain = left.cumsum()[:-1] ** 2 / np.maximum(free, 1e-9)
        gain *= np.minimum(before, after) >= _FEWEST_ROWS
        if gain.max() < price * noise**2 or len(cuts) > min(sharp + 1, n / tuned.SETTLED):
            break
        cuts = np.sort(np.append(cuts, places[gain.argmax()]))
    while len(cuts):
        counts, sd = np.diff(cuts, prepend=0, append=n), max(rms(left), noise)
        lasting = memory(left, len(counts))
        error = sd * np.sqrt((1 / counts[1:] + 1 / counts[:-1]) * 4 * lasting)
        least = np.maximum(error * price**0.5, max(tuned.FAR * sd * (len(cuts) > 2), 0.7))
        if lasting > 1:  # lags that wander take many rows over a move, and a shift takes two
            across = np.abs([lags[cuts + 1] - lags[cuts - 1], lags[cuts] - lags[cuts - 2]]).max(0)
            least[across < 0.8 * np.abs(sizes)] = math.inf
        if (np.abs(sizes) > least).all():
            split = cuts - (np.abs(left[cuts - 1]) > np.abs(left[cuts]))  # the rows that hold them
            rest = np.delete(lags, split), np.delete(at, split), cuts - split.searchsorted(cuts)
            sizes = _stairs(*rest)[0]
            whole = np.rint(sizes := sizes - period * np.rint(sizes / period))
            return cuts, np.where(np.abs(sizes - whole) < 3 * error + 0.15, whole, sizes)
        cuts = np.delete(cuts, (np.abs(sizes) / least).argmin())
        sizes, left, _ = _stairs(lags, at, cuts)
    return cuts, sizes


def _left(y: Floats, swing: Floats, period: float) -> Floats:
    rest = y - swing
    return rest - turn_mean(rest, period)


def _drift(at: Floats, lags: Floats, period: float) -> Shifts:
    """If the lags move smoothly, and far from a line. Levels that only take turns jerk them."""
    moves, away = moves_of(lags), Pieces.of(lags, NO_CUTS, at).residuals
    jerks, reach = typical_size(moves_of(moves)), typical_size(away - middle(away))
    if reach < max(jerks, period / 300) or jerks > period / 30 or np.abs(moves).max() > period / 4:
        return NO_SHIFTS
    ends = [2 * v[[0, -1]] - v[[1, -2]] for v in (at, away)]
    return Shifts(drift=tuple(np.r_[e[0], v, e[1]] for e, v in zip(ends, (at, away), strict=True)))


def swings_of(y: Floats, positions: Floats, tried: Cycle) -> Floats:
    """The values about their level over its shortest turn, with the farthest tamed."""
    return tamed(about_level(y, positions, _shortest(tried)[0]), 50)


def find_shifts(
    y: Floats, r: Floats, positions: Floats, tried: Cycle, cycles: list[Cycle], periods: Periods
) -> tuple[Shifts, list[Cycle]]:
    """With the cycles, which are found afresh on their own clock if there are any shifts.

    A shift blurs the cycle that was `tried`, which may therefore not be among the `cycles`.
    `r` is the `swings_of` y.
    """
    period, harmonics = _shortest(tried)
    if not 2 * _FEWEST_ROWS * period <= positions[-1] - positions[0] + 1 < 8 * len(y):
        return NO_SHIFTS, cycles
    at, lags = _lags(r, positions, period, harmonics)
    if len(at) < 2 * _FEWEST_ROWS:
        return NO_SHIFTS, cycles
    cuts, sizes = _jumps(lags, at, period)
    shifts = Shifts((at[cuts - 1] + at[cuts]) / 2, sizes)
    if len(cuts) > 2 and np.abs(sizes - np.sign(sizes[0])).max() < 0.5:
        return NO_SHIFTS, cycles  # sharp edges move a step at a time if the period is not whole
    if not len(cuts):
        lags[1:-1] = running_median(lags, 1)[1:-1]  # a step in the level jerks one
        shifts = _drift(at, lags, period)
    if shifts is NO_SHIFTS or not (found := find_cycles(y, shifts(positions), periods)):
        return NO_SHIFTS, cycles
    left = _left(y, swing := total(found, shifts(positions)), period)
    r, sd = left + swing, max(typical_size(left), tuned.MISFIT * rms(swing))
    for j, cut in enumerate(cuts):
        near = slice(*positions.searchsorted(at[[cut - _FEWEST_ROWS, cut + _FEWEST_ROWS - 1]]))
        sides = shifts.sides(found, positions[near], np.array([j]))
        old, new = (np.minimum(np.abs(r[near] - side) / sd, tuned.FAR) ** 2 for side in sides)
        cost = np.append(0, (old - new).cumsum()) / 2
        if np.ptp(cost) < 1:  # it is a whole turn
            return NO_SHIFTS, cycles
        below = np.exp(cost.min() - cost).cumsum()  # between two edges, any step is as likely
        shifts.at[j] = positions[min(near.start + below.searchsorted(below[-1] / 2), len(y) - 1)]
    found = refit(found, r, clock := shifts(positions), periods)
    old, new = (_left(y, s, period) for s in (total(cycles, positions), total(found, clock)))
    if shifts.drift:  # it has fitted a lag to each row, and must help in most of them
        better = typical_size(new) < 0.9 * typical_size(old)
    else:
        better = (moves_of(shifts.at) > 0).all() and np.abs(new).sum() < np.abs(old).sum()
    return (shifts, found) if better else (NO_SHIFTS, cycles)
