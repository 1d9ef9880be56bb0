"""The shape of a cycle, phase by phase."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..checks import Floats, Indices
from . import constants as tuned
from .robust import dot, tamed, trimmed_size, typical_size

_MOST_PHASES = 4096
_REFINEMENTS = 4


@dataclass(frozen=True)
class Cycle:
    """A `profile` at evenly spaced phases of a `period`, in steps. Phase 0 is at position 0."""

    period: float
    profile: Floats

    def __call__(self, positions: Floats) -> Floats:
        size = len(self.profile)
        place = positions * (size / self.period)
        below = np.floor(place)
        at = below.astype(np.int64) % size
        low = self.profile[at]
        return low + (place - below) * (self.profile[(at + 1) % size] - low)

    def phases(self, positions: Floats) -> Indices:
        """The nearest one to each position."""
        size = len(self.profile)
        return np.rint(positions * (size / self.period)).astype(np.int64) % size


def _flat(period: float) -> Cycle:
    size = int(period) if period % 1 == 0 else 2 * math.ceil(period)
    return Cycle(period, np.zeros(min(size, _MOST_PHASES)))


def _filled(values: Floats, counts: Indices) -> Floats:
    """A phase with no value takes its neighbours'."""
    if counts.all():
        return values
    places = np.arange(len(values))
    return np.interp(places, places[counts > 0], values[counts > 0], period=len(values))


def _medians(r: Floats, phases: Indices, size: int) -> Floats:
    """One sort serves all phases, once the values are squashed into the gaps between them."""
    unit, counts = typical_size(r) or 1.0, np.bincount(phases, minlength=size)
    squashed = np.arctan(r / unit) / 4
    ordered, ends = np.sort(phases + squashed), counts.cumsum()
    low, high = ((ends - 1 - k).clip(0, len(r) - 1) for k in (counts // 2, (counts - 1) // 2))
    places = np.arange(size)
    both = np.tan(4 * (ordered[low] - places)) + np.tan(4 * (ordered[high] - places))
    return _filled(unit * both / 2, counts)


def _smoothed(profile: Floats, noise: float) -> Floats:
    """Less the harmonics that `noise`, the sd of each entry, could explain."""
    harmonics = np.fft.rfft(profile)
    power = (harmonics.real**2 + harmonics.imag**2) / len(profile)
    # A sharp edge has many weak harmonics, which stand out together.
    around = np.convolve(np.minimum(power, 8 * noise**2), np.ones(15) / 15)[7:-7]
    keep = np.where(power > 6 * noise**2, 1, np.maximum(1 - 1.5 * noise**2 / (around + 1e-300), 0))
    keep[0] = 0
    return np.fft.irfft(harmonics * keep, len(profile))


def _averaged(cycle: Cycle, left: Floats, positions: Floats) -> Cycle:
    """With each phase moved by the mean of the residuals there."""
    phases, size = cycle.phases(positions), len(cycle.profile)
    counts = np.bincount(phases, minlength=size)
    shift = _filled(np.bincount(phases, left, size) / np.maximum(counts, 1), counts)
    return replace(cycle, profile=cycle.profile + shift)


def _shaped(r: Floats, positions: Floats, period: float) -> tuple[Cycle, Floats]:
    """The cycle of that period, and its tamed residuals."""
    cycle = _flat(period)
    cycle = replace(cycle, profile=_medians(r, cycle.phases(positions), size := len(cycle.profile)))
    for _ in range(1 + bool(period % 1)):
        cycle = _averaged(cycle, left := tamed(r - cycle(positions), 3), positions)
    noise = trimmed_size(np.diff(left)) * math.sqrt(size / max(len(r) - size, 1) / 2)
    cycle = replace(cycle, profile=_smoothed(cycle.profile, noise))
    return cycle, tamed(r - cycle(positions), 3)


def _drift(cycle: Cycle, left: Floats, positions: Floats) -> tuple[float, float]:
    """One Gauss-Newton step on the period, and its standard error, from the turns' own scatter."""
    effect = cycle(positions + 0.5) - cycle(positions - 0.5)
    effect *= positions - (positions[0] + positions[-1]) / 2
    if not (size := dot(effect, effect)):
        return 0.0, math.inf
    share = dot(effect, left) / size
    turns = ((positions - positions[0]) / cycle.period).astype(np.int64)
    scatter = np.bincount(turns, effect * (left - share * effect))
    return -cycle.period * share, cycle.period * math.sqrt(dot(scatter, scatter)) / size


def fit_cycle(r: Floats, positions: Floats, period: float, exact: bool) -> Cycle:
    """From values with their level taken out.

    Unless the period is `exact` it is refined, and is whole if it may be.
    """
    cycle, left = _shaped(r, positions, period)
    for _ in range(0 if exact else _REFINEMENTS):
        step, doubt = _drift(cycle, left, positions)
        period = max(cycle.period + min(max(step, -0.1 * period), 0.1 * period), 2.0)
        slack = max(tuned.FAR * doubt, period / (positions[-1] - positions[0]) / 2)  # half a step
        period = float(round(period)) if abs(period - round(period)) < slack else period
        if abs(period - cycle.period) < 1e-9 + doubt * bool(period % 1):
            break
        cycle, left = _shaped(r, positions, period)
    return cycle


def fit_spread(r: Floats, positions: Floats, period: float) -> Cycle | None:
    """The residuals' sd through the cycle, with a mean precision of 1, if it varies much."""
    cycle, sizes = _flat(period), np.abs(r)
    phases, size = cycle.phases(positions), len(cycle.profile)
    counts = np.bincount(phases, minlength=size)
    sizes = np.minimum(sizes, np.partition(sizes, k := len(r) - 1 - len(r) // 100)[k])
    if not (usual := sizes.mean()):
        return None
    # The cube root of a mean size is nearly Normal.
    roots = _filled(
        np.cbrt(np.bincount(phases, sizes / usual, size) / np.maximum(counts, 1)), counts
    )
    noise = 0.33 * math.sqrt(size / len(r))
    spread = np.maximum(roots.mean() + _smoothed(roots, noise), 0.5) ** 3
    spread *= math.sqrt(np.mean(spread**-2))
    return replace(cycle, profile=spread) if spread.max() > 2 * spread.min() else None


def turn_mean(y: Floats, period: float) -> Floats:
    """The mean over the turn around each step, or over the first or last one."""
    width = min(round(period), len(y))
    total = np.concatenate([[0], y.cumsum()])
    means = (total[width:] - total[:-width]) / width
    return means[(np.arange(len(y)) - width // 2).clip(0, len(means) - 1)]
