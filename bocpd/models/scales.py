"""Robust sizes of a data set, from which `from_data` makes weak priors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import Floats
from ..observations import REAL, Support

_MAD_TO_SD = 1.4826


def observed(data: Any, support: Support, owner: str, shape: tuple[int, ...] = ()) -> Floats:
    """The steps of `data` that are not missing. There must be one."""
    values = support.series(data, owner, shape)
    missing = np.isnan(values)
    values = values[~(missing.any(axis=1) if shape else missing)]
    if not len(values):
        raise ValueError(f"{owner}.from_data got no observed value: give data, or hyperparameters")
    return values


def robust_sd(deviations: Floats) -> float:
    """From the median size; or, where most deviations are 0, their root mean square."""
    sizes = np.abs(deviations)
    if not sizes.any():
        return 0.0
    top = sizes.max()
    return float(_MAD_TO_SD * np.median(sizes) or top * np.sqrt(np.mean((sizes / top) ** 2)))


@dataclass(frozen=True)
class Scales:
    """Where a series lies, how far its levels range, and how noisy it is about them."""

    centre: float
    spread: float
    noise: float

    @classmethod
    def of(cls, values: Floats) -> "Scales":
        """Noise comes from successive differences, which a few changes of level hardly touch."""
        centre = float(np.median(values))
        noise = robust_sd(np.diff(values)) / np.sqrt(2) or abs(centre) or 1.0
        noise = float(np.clip(noise, 1e-99, 1e99))
        spread = float(np.quantile(np.abs(values - centre), 0.9))
        return cls(centre, min(max(spread, 3 * noise), 1e14 * noise), noise)

    def normal_gamma(self) -> tuple[float, float, float, float]:
        """`mu0, kappa0, alpha0, beta0`: noise worth two observations, levels over the spread."""
        return self.centre, (self.noise / self.spread) ** 2, 1.0, self.noise**2


def scales_of(data: Any, owner: str) -> Scales:
    """Of a real series that a user gave."""
    return Scales.of(observed(data, REAL, owner))
