"""What each series' noise is like, learnt from what its segments leave."""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.robust import MEDIAN_SIZE, memory
from .panel import Panel, Spans

_SIDE = 96  # the density's bins on each side of 0: eight to each doubling of 1 + |z|
_EDGES = (2.0 ** (np.arange(_SIDE + 1) // 8)) * (1 + np.arange(_SIDE + 1) % 8 / 8) - 1
_EDGES = np.r_[-_EDGES[:0:-1], _EDGES]
_WIDTHS, _CENTRES = np.diff(_EDGES), (_EDGES[1:] + _EDGES[:-1]) / 2
_BLUR = _WIDTHS / np.hypot(1, _CENTRES)
_BLUR = _BLUR * np.exp(-8 * np.subtract.outer(*[np.arcsinh(_CENTRES)] * 2) ** 2)
_BLUR /= _BLUR.sum(axis=1, keepdims=True)
_STUDENT = _WIDTHS * (1 + _CENTRES**2 / 3) ** -2
_PRIOR = tuned.LASTING * _STUDENT / _STUDENT.sum()  # a few values' worth of t(3)
_NINE_TENTHS = 1.645  # of unit Normal noise lie within this


def _bins(z: Floats) -> Indices:
    """A single-precision number's exponent and first three bits count those bins."""
    small = z.astype(np.float32)
    out = (
        np.minimum(np.abs(small) + 1, _EDGES[-1], dtype=np.float32).view(np.int32) >> 20
    ) - 127 * 8
    return (out ^ (small.view(np.int32) >> 31)) + _SIDE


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
        sizes = panel.ordered(np.abs(residuals))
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
        slots = panel.owners * len(_WIDTHS) + _bins(residuals / series.spread(sd))
        counts = np.bincount(slots, minlength=len(sd) * len(_WIDTHS)).reshape(len(sd), -1)
        table = np.log((counts @ _BLUR + _PRIOR) / _WIDTHS)
        return cls(sd, width, np.maximum(lasting, 1), table, residuals)

    def gains(self, y: Floats, spans: Spans, owners: Indices, old: Floats, new: Floats) -> Floats:
        """How much likelier each value of the spans is at the `old` level than the `new`, in nats."""
        sd, table = self.sd[owners], self.table.ravel()
        z, row = (y - spans.spread(old)) * spans.spread(1 / sd), spans.spread(owners * len(_WIDTHS))
        return table[row + _bins(z)] - table[row + _bins(z - spans.spread((new - old) / sd))]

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
