"""What each series' noise is like, learnt from what its segments leave."""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.robust import MEDIAN_SIZE, memory
from .panel import Panel

_WIDTH, _SIDE = 0.1, 80  # the density's bins are even in asinh(z), so many on each side of 0
_GRID = np.arange(-_SIDE, _SIDE + 1) * _WIDTH
_BLUR = np.exp(-0.5 * (np.subtract.outer(_GRID, _GRID) / 0.25) ** 2)
_BLUR /= _BLUR.sum(axis=1, keepdims=True)
_STUDENT = np.cosh(_GRID) * (1 + np.sinh(_GRID) ** 2 / 3) ** -2
_PRIOR = tuned.LASTING * _STUDENT / _STUDENT.sum()  # a few values' worth of t(3)
_NINE_TENTHS = 1.645  # of unit Normal noise lie within this


def _bins(z: Floats) -> Indices:
    return (
        (np.arcsinh(z.astype(np.float32)) / _WIDTH + (_SIDE + 0.5)).clip(0, 2 * _SIDE).astype(int)
    )


@dataclass(frozen=True)
class Noise:
    """One row a series.

    Attributes:
        sd: Of the noise's core.
        width: The sd of Normal noise that reaches as far, with a second mode and without spikes.
        memory: The values that are worth one independent value.
        table: The log density in each bin.
        residuals: One for each cell, not each series.
    """

    sd: Floats
    width: Floats
    memory: Floats
    table: Floats
    residuals: Floats

    @classmethod
    def of(cls, panel: Panel, cuts: Indices, least: Floats) -> "Noise":
        """`least` is each series' lowest sd."""
        segments, series = panel.segments(cuts), panel.series
        residuals = panel.y - segments.spread(panel.levels(segments))
        sizes = np.concatenate([np.sort(part) for part in panel.split(np.abs(residuals))])
        fitted = np.bincount(panel.owners[cuts], minlength=len(least)) + 1
        freedom = series.counts / np.maximum(series.counts - fitted, 1)
        width = np.maximum(series.quantile(sizes, 0.9) / _NINE_TENTHS, least)
        # Where most values are tied, their median size says nothing.
        sd = np.maximum(series.quantile(sizes, 0.5) / MEDIAN_SIZE * freedom, least)
        sd = np.maximum(sd, width / 20)
        width = np.maximum(width, sd)
        tame = (residuals / series.spread(width)).clip(-3, 3)
        tame -= segments.spread(segments.sums(tame) / segments.counts)
        lasting = np.array([*map(memory, panel.split(tame), fitted.tolist())])
        slots = panel.owners * len(_GRID) + _bins(residuals / series.spread(sd))
        counts = np.bincount(slots, minlength=len(sd) * len(_GRID)).reshape(len(sd), -1)
        table = np.log((counts @ _BLUR + _PRIOR) / np.cosh(_GRID))
        return cls(sd, width, np.maximum(lasting, 1), table, residuals)

    def log_density(self, owners: Indices, residuals: Floats) -> Floats:
        """Up to a constant for each series."""
        return self.table.ravel()[owners * len(_GRID) + _bins(residuals / self.sd[owners])]

    def redundancy(self, panel: Panel) -> float:
        """The series that are worth one independent series, as noise that they share repeats.

        It is how much more the sum of the squares varies by row than their own variances allow.
        """
        squares = np.minimum((self.residuals / panel.series.spread(self.width)) ** 2, 4)
        squares -= panel.series.spread(panel.series.sums(squares) / panel.series.counts)
        sums, own = (np.bincount(panel.rows, v) for v in (squares, squares**2))
        ratios = sums[own > 0] ** 2 / own[own > 0]
        if len(ratios) < tuned.LASTING:
            return 1.0
        return max(float(np.median(ratios)) / MEDIAN_SIZE**2 / (1 + 3 / len(ratios) ** 0.5), 1.0)
