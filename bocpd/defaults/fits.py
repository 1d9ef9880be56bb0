"""Least squares within given segments."""

import math
from dataclasses import dataclass

import numpy as np

from ..checks import Floats, Indices
from . import constants as tuned
from .robust import dot


def trusted(counts: Indices) -> int:
    """Of segments of these lengths, the last that can measure a slope, or else the longest."""
    return int(np.flatnonzero(counts >= min(2 * tuned.LASTING, counts.max()))[-1])


@dataclass(frozen=True)
class Pieces:
    """`y = level + slope (regressor - centre) + residual`, with one of each a segment."""

    counts: Indices
    levels: Floats
    slopes: Floats
    centres: Floats
    residuals: Floats

    @classmethod
    def of(cls, y: Floats, cuts: Indices, regressor: Floats | None = None) -> "Pieces":
        """`cuts` are ascending, and leave no segment empty."""
        firsts = np.concatenate([[0], cuts]).astype(np.int64)
        counts = np.diff(firsts, append=len(y))

        def means(values: Floats) -> Floats:
            return np.add.reduceat(values, firsts) / counts

        levels = means(y)
        residuals, slopes, centres = y - levels.repeat(counts), 0 * levels, 0 * levels
        if regressor is not None:
            away = regressor - (centres := means(regressor)).repeat(counts)
            slopes = means(away * residuals) / np.maximum(means(away * away), 1e-300)
            residuals -= away * slopes.repeat(counts)
        return cls(counts, levels, slopes, centres, residuals)

    def variances(self, values: Floats, prior: float) -> Floats:
        """Each segment's mean square, with two observations' worth of `prior`."""
        squares = np.add.reduceat(values * values, self.counts.cumsum() - self.counts)
        return (squares + 2 * prior) / (self.counts + 2)

    def standardised(self, values: Floats, prior: float) -> Floats:
        return values / np.sqrt(self.variances(values, prior)).repeat(self.counts)

    def phi(self, fitted: int) -> float:
        """The residuals' lag-one correlation, less its bias from `fitted` numbers a segment.

        It is 0 if chance explains it.
        """
        n = len(self.residuals)
        r = self.standardised(
            self.residuals, 1e-6 * dot(self.residuals, self.residuals) / n + 1e-300
        )
        later = r.copy()
        later[self.counts.cumsum() - self.counts] = 0
        earlier = r[:-1] * (later[1:] != 0)
        if n <= tuned.LASTING or not (power := dot(earlier, earlier)):
            return 0.0
        phi = float(dot(later[1:], earlier) / power)
        phi += (1 + 2 * phi) * fitted * len(self.counts) / n
        return min(phi, 1 - 1 / n) if phi > 2.5 / math.sqrt(n) else 0.0

    def innovations(self, phi: float) -> Floats:
        """Of AR(1) residuals. Each segment's noise starts afresh."""
        r, firsts = self.residuals, self.counts.cumsum() - self.counts
        out = r - phi * np.concatenate([[0], r[:-1]])
        out[firsts] = r[firsts] * math.sqrt(1 - phi**2)
        return out
