"""A prior for a stream, from the first values of its current segment."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..checks import Floats
from ..models import GaussianNIG, Model, StudentTNG
from .outliers import outlyingness
from .priors import LEAST_NOISE, variance
from .profile import FAR, SHORTEST_FLAT, holds_of, middle, noise_of, typical_move
from .residuals import residuals_of

OPENING = 20
"""Observed values that it takes to measure the noise."""
SHORTEST_OPENING = 8
"""The fewest that will do when no more are coming."""
_GATE = 7.0  # noise sds within which a value is taken at once
_KAPPA = 0.01
_NU = 8.0
_KNOWN = 1e9  # an `alpha0` that fixes the variance
_VISITS = 4  # more returns to one value than a few spikes explain
_JUDGED = 40  # values that it takes to judge the noise's memory and tails
_MOST_INFLATION = 3.0


@dataclass(frozen=True)
class Calibration:
    """A segment's level and noise sd.

    A `noise` of 0 is a constant. Where values are `rounded`, a run of equal ones would pass for a
    fall in the variance, so it is fixed.
    """

    level: float
    noise: float
    rounded: bool = False

    @property
    def unit(self) -> float:
        """The noise, or float64's rounding if that is more."""
        return max(self.noise, math.ulp(self.level), LEAST_NOISE)

    @property
    def gate(self) -> tuple[float, float]:
        """Outside this range a value is a spike, unless the next one is outside it too."""
        return self.level - _GATE * self.unit, self.level + _GATE * self.unit

    @cached_property
    def model(self) -> Model:
        if self.rounded or not self.noise:
            return GaussianNIG(self.level, _KAPPA, _KNOWN, variance(_KNOWN * self.unit**2))
        return StudentTNG(self.level, _KAPPA, 1.0, variance(self.unit**2), _NU)


def is_rounded(x: Floats) -> bool:
    """Whether `x` flickers among a few values, and often repeats one."""
    moves = x[1:] - x[:-1]
    if moves.all():
        return False
    holds = holds_of(moves)
    visits = np.unique(x[holds.cumsum() - 1], return_counts=True)[1]
    if len(holds) < _VISITS or holds[1:-1].min() >= SHORTEST_FLAT:
        return False
    return len(visits) == 2 or (visits.max() > _VISITS and 3 * len(holds) < 2 * len(x))


def inflation_after(segment: Floats, calibration: Calibration, inflation: float) -> float:
    """Update the factor on the log odds against a change, from a segment that has just ended."""
    low, high = calibration.gate
    x = segment[(segment >= low) & (segment <= high)]
    if len(x) < _JUDGED:
        return inflation
    times, scaled = np.arange(len(x)), (x - calibration.level) / calibration.unit
    noise = residuals_of(scaled[None], times, times[:0], lines=False)
    found = max(noise.memory, noise.tails if noise.heavy else 1.0)
    return (inflation + min(found, _MOST_INFLATION)) / 2


def calibrate(sample: Floats, window: Floats) -> Calibration:
    """From the observed values that begin a segment. `window` ends with them."""
    if is_rounded(window):
        moves = np.diff(window)
        noise = max(noise_of(moves), float(np.abs(moves[moves != 0]).min()) / 2)
        return Calibration(float(sample.mean()), noise, rounded=True)
    moves = sample[1:] - sample[:-1]
    if not moves.all() or sample.max() - sample.min() > FAR * typical_move(moves):
        sample = sample[outlyingness(sample) <= FAR]
    # The level is that of the first few, since the sample may hold the next change.
    return Calibration(float(middle(sample[:5])), noise_of(sample[1:] - sample[:-1]))
