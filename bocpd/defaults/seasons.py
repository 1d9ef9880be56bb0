"""Finds a series' cycles, one after another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..checks import Floats
from . import constants as tuned
from .cycles import Cycle, fit_cycle, turn_mean
from .periods import Spectrum
from .robust import rms, typical_size
from .trials import LEVELS, Track, Trial

_ROUNDS = 3


@dataclass(frozen=True)
class Periods:
    """In steps: those that the user gave, or else `None` and those that the dates suggest.

    A few turns through flat levels are more likely changes, so each level needs `turns_a_level`.
    """

    given: Sequence[float] | None = None
    suggested: Sequence[float] = ()
    turns_a_level: float = field(default_factory=lambda: tuned.TURNS)

    def exact(self, period: float) -> bool:
        return self.given is not None or period in self.suggested


def total(cycles: Sequence[Cycle], positions: Floats) -> Floats:
    return sum((cycle(positions) for cycle in cycles), np.zeros(len(positions)))


def _first_fit(y: Floats, positions: Floats, period: float, periods: Periods) -> Cycle:
    """About the mean over a turn, before there are segments."""
    low, high = np.partition(y, ends := [len(y) // 200, len(y) - 1 - len(y) // 200])[ends]
    steps = max(period * len(y) / (positions[-1] - positions[0] + 1), 2)
    about = turn_mean(y.clip(low, high) - low, steps) + low
    return fit_cycle(y - about, positions, period, periods.exact(period))


def refit(cycles: Sequence[Cycle], r: Floats, positions: Floats, periods: Periods) -> list[Cycle]:
    """The same cycles, from values with their level taken out. Each takes what the last leaves."""
    fitted: list[Cycle] = []
    for cycle in cycles:
        left = r - total(fitted, positions)
        fitted.append(fit_cycle(left, positions, cycle.period, periods.exact(cycle.period)))
    return fitted


def _levels(y: Floats, positions: Floats, cycle: Cycle) -> int:
    """How many lasting levels the cycle steps through; 0 if waves describe it as well."""
    size = len(cycle.profile)
    if cycle.period < 3 * tuned.LASTING or len(y) > 64 * cycle.period:
        return 0
    phases = cycle.phases(positions)
    means = np.bincount(phases, y - y.mean(), size) / np.maximum(
        np.bincount(phases, minlength=size), 1
    )
    means = np.roll(
        means, -1 - int(np.abs(np.diff(cycle.profile, append=cycle.profile[0])).argmax())
    )
    steps = (
        Trial(
            Track(means, np.arange(size, dtype=float), 1e-3 * rms(means) + 1e-150),
            LEVELS,
            np.empty(0, np.int64),
            0.0,
        )
        .again()
        .pieces
    )
    power = np.sort(np.abs(np.fft.rfft(means)[1:]) ** 2)[: -2 * len(steps.counts)]
    flat = (
        2 * power.sum() / size**2 > rms(steps.residuals) ** 2
        and steps.counts.min() > tuned.LASTING * size / cycle.period
    )
    return len(steps.counts) * flat


def _roughness(y: Floats, period: float) -> float:
    """The typical move over a quarter of a turn."""
    lag = min(max(round(period / 4), 1), len(y) // 2)
    return typical_size(y[lag:] - y[:-lag]) or math.inf


def find_cycles(y: Floats, positions: Floats, periods: Periods) -> list[Cycle]:
    """A day and a week are two cycles: the second is how the days differ."""
    span, cycles = positions[-1] - positions[0] + 1, list[Cycle]()
    if periods.given is not None:
        for period in sorted(p for p in periods.given if 2 * p <= span):
            cycles.append(_first_fit(y - total(cycles, positions), positions, period, periods))
        return cycles
    if len(y) < 2 * tuned.LASTING or not 2 * tuned.LASTING <= span < 8 * len(y):
        return cycles
    spectrum, known = Spectrum(y, positions), 0.0
    while len(cycles) < _ROUNDS and (period := spectrum.likeliest(periods.suggested, known)):
        cycle = _first_fit(y, positions, period, periods)
        left = Spectrum(rest := y - cycle(positions), positions, spectrum.phi)
        if not spectrum.confirms(cycle.period, known, left, periods.suggested):
            break
        if not periods.exact(cycle.period) and span / period < periods.turns_a_level * _levels(
            y, positions, cycle
        ):
            break
        if _roughness(rest, cycle.period) > 1.1 * _roughness(y, cycle.period):
            break  # it is a harmonic of a few steps, and bends the flat stretches between them
        y, spectrum, known = rest, left, cycle.period
        cycles.append(cycle)
    return cycles
