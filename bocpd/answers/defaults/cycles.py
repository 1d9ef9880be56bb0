"""The shape of a cycle, phase by phase."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from bocpd_kernels import doubles, lib

from ...plumbing.checks import Floats
from . import constants as tuned
from .robust import moves_of, read, rms, tamed, trimmed_size, upper

_MOST_PHASES = 4096
_REFINEMENTS = 4


@dataclass(frozen=True)
class Cycle:
    """A `profile` at evenly spaced phases of a `period`, in steps. Phase 0 is at position 0."""

    period: float
    profile: Floats

    def __call__(self, positions: Floats) -> Floats:
        out, own = np.empty(len(positions)), (read(self.profile), len(self.profile), self.period)
        lib.bocpd_cycle_at(*own, read(positions), len(out), doubles(out))
        return out

    @property
    def power(self) -> Floats:
        """Of each harmonic."""
        return np.abs(np.fft.rfft(self.profile)) ** 2

    def repeats(self, share: float) -> int:
        """The most times that this `share` of its power repeats within one period."""
        power = self.power
        top, most = max(int(power.argmax()), 1), share * power.sum()
        return next((k for k in range(top, 1, -1) if top % k == 0 and power[::k].sum() > most), 1)


def by_phase(x: Floats, positions: Floats, period: float, median: bool = False) -> Floats:
    """The mean or the median at each phase. A phase with no value takes its neighbours'."""
    size = min(int(period) if period % 1 == 0 else 2 * math.ceil(period), _MOST_PHASES)
    out, room = np.empty(size), doubles(np.empty(size + 2 * len(x) + 4))
    lib.bocpd_by_phase(read(x), read(positions), len(x), size, period, median, room, doubles(out))
    return out


def _smoothed(profile: Floats, noise: float) -> Floats:
    """Less the harmonics that `noise`, the sd of each entry, could explain."""
    waves = np.fft.rfft(profile)
    room = doubles(np.empty(len(waves)))
    lib.bocpd_shrink_harmonics(doubles(waves.view(float)), len(waves), len(profile), noise, room)
    return np.fft.irfft(waves, len(profile))


def turn_by_turn(cycle: Cycle, r: Floats, positions: Floats) -> tuple[Floats, Any]:
    """What would correct the cycle, and how many values are `live`, `matching` and `mirrored`.

    An outage or a new size spoils only its own turns.
    """
    n, length = len(r), cycle.period * math.ceil(2 * tuned.LASTING / cycle.period)
    given, left = (read(r), doubles(cycle(positions)), read(positions), n), np.empty(n)
    counts = lib.bocpd_turn_by_turn(*given, length, doubles(np.empty(2 * n)), doubles(left))
    return tamed(left, 3), counts


def _shaped(r: Floats, positions: Floats, period: float) -> Cycle:
    """The cycle of that period."""
    cycle = Cycle(period, by_phase(r, positions, period, median=True))
    size = len(cycle.profile)
    for _ in range(_REFINEMENTS):
        left = turn_by_turn(cycle, r, positions)[0]
        step = by_phase(left, positions, period)
        noise = trimmed_size(moves_of(left)) * math.sqrt(size / max(len(r) - size, 1) / 2)
        cycle = Cycle(period, cycle.profile + step)
        if rms(step) < noise:
            break
    return Cycle(period, _smoothed(cycle.profile, noise))


def _drift(cycle: Cycle, r: Floats, positions: Floats) -> tuple[float, float]:
    """One Gauss-Newton step on the period, and its standard error, from the turns' own scatter."""
    own, n = (read(cycle.profile), len(cycle.profile), cycle.period, read(positions)), len(r)
    left = turn_by_turn(cycle, r, positions)[0]
    found = lib.bocpd_cycle_drift(*own, doubles(left), n, doubles(np.empty(n)))
    return found.step, found.error


def fit_cycle(r: Floats, positions: Floats, period: float, exact: bool) -> Cycle:
    """From values with their level taken out.

    Unless the period is `exact` it is refined, and is whole if it may be.
    """
    cycle = _shaped(r, positions, period)
    for _ in range(0 if exact else _REFINEMENTS):
        step, doubt = _drift(cycle, r, positions)
        period = max(cycle.period + min(max(step, -0.1 * period), 0.1 * period), 2.0)
        slack = max(tuned.FAR * doubt, period / (positions[-1] - positions[0]) / 2)  # half a step
        period = float(round(period)) if abs(period - round(period)) < slack else period
        if abs(period - cycle.period) < 1e-9 + doubt * bool(period % 1):
            break
        cycle = _shaped(r, positions, period)
    return cycle


def fit_spread(r: Floats, positions: Floats, period: float) -> Cycle | None:
    """The residuals' sd through the cycle, with a mean precision of 1, if it varies much."""
    sizes = np.minimum(sizes := np.abs(r), upper(sizes, 100))
    if not (usual := sizes.sum() / len(r)):
        return None
    roots = np.cbrt(by_phase(sizes / usual, positions, period))  # which are nearly Normal
    noise = 0.33 * math.sqrt(len(roots) / len(r))
    spread = np.maximum(roots.sum() / len(roots) + _smoothed(roots, noise), 0.5) ** 3
    spread *= rms(1 / spread)
    return Cycle(period, spread) if spread.max() > 2 * spread.min() else None


def turn_mean(y: Floats, period: float) -> Floats:
    """The mean over the turn around each step. At either end it goes on along a line."""
    out = np.empty(n := len(y))
    lib.bocpd_running_mean(read(y), n, min(round(period), n), doubles(out))
    return out
