"""A prior for a stream, from the first values of its current segment."""

import math
from dataclasses import dataclass

import numpy as np

from ..checks import Floats
from ..hazard import ConstantHazard, Hazard
from ..models import GaussianNIG, Model, StudentTNG
from .outliers import outlyingness
from .priors import LEAST_NOISE, variance
from .profile import FAR, SHORTEST_FLAT, holds_of, middle, noise_of, typical_move
from .residuals import residuals_of
from .trials import stiffened

OPENING = 20
"""Observed values that it takes to measure the noise."""
SHORTEST_OPENING = 8
"""The fewest that will do when no more are coming."""
_GATE = 7.0  # noise sds within which a value is taken at once
_HAZARD = ConstantHazard(250)
_KAPPA = 0.01
_NU = 8.0
_KNOWN = 1e9  # an `alpha0` that fixes the variance
_VISITS = 4  # more returns to one value than a few spikes explain
_JUDGED = 40  # values that it takes to judge the noise's memory and tails
_MOST_INFLATION = 3.0


@dataclass(frozen=True)
class Calibration:
    """A segment's level and noise sd, where 0 is a constant, and the filter to watch it with.

    Further than `reach` from the level a value is a spike, unless the next one is as well.
    """

    level: float
    noise: float
    reach: float
    model: Model
    hazard: Hazard

    @classmethod
    def of(
        cls, level: float, noise: float, inflation: float, rounded: bool = False
    ) -> "Calibration":
        """Where values are `rounded`, a run of equal ones would pass for a fall in the variance,
        so it is fixed."""
        unit = max(noise, math.ulp(level), LEAST_NOISE)
        if rounded or not noise:
            model: Model = GaussianNIG(level, _KAPPA, _KNOWN, variance(_KNOWN * unit**2))
        else:
            model = StudentTNG(level, _KAPPA, 1.0, variance(unit**2), _NU)
        return cls(level, noise, _GATE * unit, model, stiffened(_HAZARD, inflation))

    @property
    def unit(self) -> float:
        """The noise, or float64's rounding if that is more."""
        return self.reach / _GATE

    @property
    def gate(self) -> tuple[float, float]:
        return self.level - self.reach, self.level + self.reach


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


def calibrate(sample: Floats, window: Floats, inflation: float) -> Calibration:
    """From the observed values that begin a segment. `window` ends with them."""
    if is_rounded(window):
        moves = np.diff(window)
        noise = max(noise_of(moves), float(np.abs(moves[moves != 0]).min()) / 2)
        return Calibration.of(float(sample.mean()), noise, inflation, rounded=True)
    moves = sample[1:] - sample[:-1]
    if not moves.all() or sample.max() - sample.min() > FAR * typical_move(moves):
        sample = sample[outlyingness(sample) <= FAR]
    # The level is that of the first few, since the sample may hold the next change.
    return Calibration.of(float(middle(sample[:5])), noise_of(sample[1:] - sample[:-1]), inflation)
