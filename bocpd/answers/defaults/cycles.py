"""The shape of a cycle, phase by phase."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats
from . import constants as tuned
from .robust import read, rms, upper

ALWAYS = -math.inf, math.inf
_MOST_PHASES = 4096
_REFINEMENTS = 4
_PERIODIC = ffi.typeof("bocpd_periodic *")


@dataclass(frozen=True)
class Cycle:
    """A `profile` at evenly spaced phases of a `period`, in steps. Phase 0 is at position 0.

    It is 0 before the first position of its `span`, and from the second on.
    """

    period: float
    profile: Floats
    span: tuple[float, float] = ALWAYS

    def __call__(self, positions: Floats) -> Floats:
        out, own = np.empty(len(positions)), (read(self.profile), len(self.profile), self.period)
        lib.bocpd_cycle_at(*own, read(positions), len(out), doubles(out))
        if self.span != ALWAYS:
            out[(positions < self.span[0]) | (positions >= self.span[1])] = 0
        return out

    @cached_property
    def power(self) -> Floats:
        """Of each harmonic."""
        return np.abs(np.fft.rfft(self.profile)) ** 2

    @property
    def beat(self) -> float:
        """The shortest period in which most of it repeats. Sharp edges fit a multiple better."""
        return self.period / self.repeats(0.8)

    @property
    def flat(self) -> bool:
        return not self.profile.any()

    def saved(self) -> dict[str, Any]:
        return {"period": self.period, "profile": self.profile}

    def repeats(self, share: float) -> int:
        """The most times that this `share` of its power repeats within one period."""
        power = self.power
        top, most = max(int(power.argmax()), 1), share * power.sum()
        return next((k for k in range(top, 1, -1) if top % k == 0 and power[::k].sum() > most), 1)


def _phases(period: float) -> int:
    return min(int(period) if period % 1 == 0 else 2 * math.ceil(period), _MOST_PHASES)


def by_phase(x: Floats, positions: Floats, period: float, median: bool = False) -> Floats:
    """The mean or the median at each phase. A phase with no value takes its neighbours'."""
    size = _phases(period)
    out, room = np.empty(size), doubles(np.empty(size + 2 * len(x) + 4))
    lib.bocpd_by_phase(read(x), read(positions), len(x), size, period, median, room, doubles(out))
    return out


def _smoothed(period: float, profile: Floats, noise: float) -> Cycle:
    """Less the harmonics that `noise`, the sd of each entry, could explain."""
    waves = np.fft.rfft(profile)
    room = doubles(np.empty(len(waves)))
    lib.bocpd_shrink_harmonics(doubles(waves.view(float)), len(waves), len(profile), noise, room)
    cycle = Cycle(period, np.fft.irfft(waves, len(profile)))
    vars(cycle)["power"] = np.abs(waves) ** 2  # which spares a transform
    return cycle


class _Turns:
    """Values with their level taken out, to which cycles are fitted turn by turn."""

    def __init__(self, r: Floats, positions: Floats) -> None:
        self.given = read(r), read(positions), len(r)
        self.room = doubles(np.empty(4 * len(r) + 2 * _MOST_PHASES + 4))

    def at(self, period: float) -> Any:
        """For C, while this lasts."""
        own = _phases(period), period, 2 * tuned.LASTING, tuned.FAR / MEDIAN_SIZE, self.room
        return ffi.new(_PERIODIC, (*self.given, *own))

    def shaped(self, period: float) -> Cycle:
        profile = np.empty(_phases(period))
        noise = lib.bocpd_fit_profile(self.at(period), doubles(profile))
        return _smoothed(period, profile, noise)


def count_turns(cycle: Cycle, r: Floats, positions: Floats) -> Any:
    """How many values lie in turns that are `live`, `matching` and `mirrored`."""
    turns = _Turns(r, positions)
    return lib.bocpd_turn_by_turn(turns.at(cycle.period), read(cycle.profile))


def fit_cycle(r: Floats, positions: Floats, period: float, exact: bool) -> Cycle:
    """From values with their level taken out.

    Unless the period is `exact` it is refined, and is whole if it may be.
    """
    turns = _Turns(r, positions)
    cycle = turns.shaped(period)
    for _ in range(0 if exact else _REFINEMENTS):
        drift = lib.bocpd_cycle_drift(turns.at(period), read(cycle.profile))
        step, doubt = drift.step, drift.error
        period = max(cycle.period + min(max(step, -0.1 * period), 0.1 * period), 2.0)
        slack = max(tuned.FAR * doubt, period / (positions[-1] - positions[0]) / 2)  # half a step
        period = float(round(period)) if abs(period - round(period)) < slack else period
        if abs(period - cycle.period) < 1e-9 + doubt * bool(period % 1):
            break
        cycle = turns.shaped(period)
    return cycle


def fit_spread(r: Floats, positions: Floats, period: float) -> Cycle | None:
    """The residuals' sd through the cycle, with a mean precision of 1, if it varies much."""
    sizes = np.minimum(sizes := np.abs(r), upper(sizes, 100))
    if not (usual := sizes.sum() / len(r)):
        return None
    roots = np.cbrt(by_phase(sizes / usual, positions, period))  # which are nearly Normal
    noise = 0.33 * math.sqrt(len(roots) / len(r))
    swing = _smoothed(period, roots, noise).profile
    spread = np.maximum(roots.sum() / len(roots) + swing, 0.5) ** 3
    spread *= rms(1 / spread)
    return Cycle(period, spread) if spread.max() > 2 * spread.min() else None


def turn_mean(y: Floats, period: float) -> Floats:
    """The mean over the turn around each step. At either end it goes on along a line."""
    out = np.empty(n := len(y))
    lib.bocpd_running_mean(read(y), n, min(round(period), n), doubles(out))
    return out
