"""What each series' noise is like, learnt from what its segments leave."""

from dataclasses import dataclass

import numpy as np

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import SPIKE
from ...answers.defaults.robust import memory
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, Indices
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
_MEAN_MOVE = 1.13  # of unit Normal noise
_SWELL = 16.0  # the squared t that shows a change of width
_NINE_TENTHS = 1.645  # of unit Normal noise lie within this


def _bins(z: Floats) -> Indices:
    """A single-precision number's exponent and first three bits count those bins."""
    small = z.astype(np.float32)
    out = (
        np.minimum(np.abs(small) + 1, _EDGES[-1], dtype=np.float32).view(np.int32) >> 20
    ) - 127 * 8
    return (out ^ (small.view(np.int32) >> 31)) + _SIDE


def short_memory(panel: Panel) -> Floats:
    """`(1 + phi) / (1 - phi)`, as moves over two values vary `1 + phi` times those over one.

    Steps hardly touch that. A short series measures it poorly, and leans on the others.
    """
    series, y = panel.series, panel.y
    reach, powers = series.spread(2.5 * panel.move), []
    for lag in 1, 2:
        moves = np.minimum(np.abs(y - np.roll(y, lag)), reach)
        moves[np.minimum(series.first + lag - 1, series.end - 1)] = moves[series.first] = 0
        powers.append((series.sums(moves) / np.maximum(series.counts - lag, 1)) ** 2)
    doubt = 2 / series.counts  # the variance of each estimate
    phi = ((powers[1] + 1e-30) / (powers[0] + 1e-30) - 1).clip(-1, 1) * (series.counts > 2 * SPIKE)
    # The series' own phi vary about their mean, whose prior is 0 within 0.2.
    weights = 1 / (doubt + 0.2**2)
    mean = (weights @ phi) / (weights.sum() + 0.2**-2)
    varied = max(((phi - mean) ** 2 - doubt).sum() + 4 * 0.3**2, 0) / (len(phi) + 4)
    share = varied / (varied + doubt)
    phi = mean + share * (phi - mean)
    # A faint memory gets the benefit of the doubt, and a plain one may be longer than it looks.
    phi = (phi + np.sqrt(share * doubt) * (3 * phi - 1)).clip(0, 0.9)
    return (1 + phi) / (1 - phi)


def _bursts(panel: Panel, residuals: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """The usual height and memory of each series' far values, if they keep coming in runs."""
    series, sizes = panel.series, np.abs(residuals)
    far = sizes > series.spread((tuned.FAR - 1) * sd)
    again = far & np.r_[False, far[:-1] & (residuals[1:] * residuals[:-1] > 0)]
    again[series.first] = False
    count, pairs = series.sums(far), series.sums(again)
    runs, share = series.sums(again & ~np.r_[False, again[:-1]]), count / series.counts
    phi = ((pairs / np.maximum(count, 1) - share) / np.maximum(1 - share, 0.5)).clip(0, 0.9)
    usual = (runs > 1) & (phi > 1 / 3)
    return usual * series.sums(sizes * again) / np.maximum(pairs, 1), (1 + phi) / (1 - phi)


def error_under_swell(panel: Panel, cuts: Indices, around: Spans) -> Floats:
    """The standard error of each cut's step if the noise `around` it changes its width, or else 0.

    Ranks mislead there, as the wide values take both ends.
    """
    if not len(cuts):
        return np.empty(0)
    spans, owners = Spans(around.first + 1, around.end), panel.owners[cuts]
    moves, n = panel.moves[spans.cells], spans.spread(spans.counts)
    moves[spans.offsets + cuts - spans.first] = panel.move[owners] * MEDIAN_SIZE  # not the step
    logs = np.log(moves + spans.spread(panel.move[owners] / 4 + 1e-30))  # which spikes hardly sway
    logs -= spans.spread(spans.sums(logs) / spans.counts)
    left = spans.cells - spans.spread(spans.first)
    gains = spans.before(logs) ** 2 * n / np.maximum(left * (n - left), 1)
    best = spans.best(gains)
    sure = gains[best] > _SWELL * (spans.sums(logs**2) - gains[best]) / spans.counts
    early = left < spans.spread(left[best])
    sd = [
        spans.sums(moves * k) / np.maximum(spans.sums(k), 1) / _MEAN_MOVE for k in (early, ~early)
    ]
    variances, before = (
        np.where(early, *map(spans.spread, sd)) ** 2,
        spans.cells < spans.spread(cuts),
    )
    total = sum(
        spans.sums(variances * k) / np.maximum(spans.sums(k), 1) ** 2 for k in (before, ~before)
    )
    return np.sqrt(total) * (sure & (np.maximum(*sd) > 2 * np.minimum(*sd)))


@dataclass(frozen=True)
class Noise:
    """What each series' noise is like. Each array has one row a series.

    Attributes:
        sd: Of the noise's core.
        width: The sd of Normal noise that reaches as far, with a second mode and without spikes.
        memory: The values that are worth one independent value.
        height: How far its bursts or hops go, or 0.
        burst: The `memory` of those.
        table: The log density in each bin.
        below: The share of the residuals up to each bin.
        segments: How many it was cut into.
        residuals: One for each cell, not each series.
    """

    sd: Floats
    width: Floats
    memory: Floats
    height: Floats
    burst: Floats
    table: Floats
    below: Floats
    segments: Indices
    residuals: Floats

    @classmethod
    def of(
        cls, panel: Panel, cuts: Indices, least: Floats, known: Floats, last: "Noise | None" = None
    ) -> "Noise":
        """`least` is each series' lowest sd, and `known` its least memory.

        A series keeps its `last` memory, which is slow to measure, if it has as many segments.
        """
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
        lasting, parts = np.ones(len(sd)) if last is None else last.memory.copy(), panel.split(tame)
        for k in np.flatnonzero(fitted != (last.segments if last else 0)).tolist():
            lasting[k] = memory(parts[k], int(fitted[k]))
        slots = panel.owners * len(_WIDTHS) + _bins(residuals / series.spread(sd))
        counts = np.bincount(slots, minlength=len(sd) * len(_WIDTHS)).reshape(len(sd), -1)
        below = counts.cumsum(axis=1) / series.counts[:, None]
        table = np.log((counts @ _BLUR + _PRIOR) / _WIDTHS)
        return cls(
            sd,
            width,
            np.maximum(lasting, known),
            *_bursts(panel, residuals, sd),
            table,
            below,
            fitted,
            residuals,
        )

    def gains(self, y: Floats, spans: Spans, owners: Indices, old: Floats, new: Floats) -> Floats:
        """The log odds of the `old` level against the `new`, for each value of the spans."""
        sd, table = self.sd[owners], self.table.ravel()
        z, row = (y - spans.spread(old)) * spans.spread(1 / sd), spans.spread(owners * len(_WIDTHS))
        return table[row + _bins(z)] - table[row + _bins(z - spans.spread((new - old) / sd))]

    def beyond(self, owners: Indices, distances: Floats) -> Floats:
        """The share of each owner's residuals that go farther than that, on that side."""
        below = self.below[owners, _bins(distances / self.sd[owners])]
        return np.where(distances > 0, 1 - below, below)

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
        return max(float(np.median(ratios)) / MEDIAN_SIZE**2 / (1 + 1.5 / len(ratios) ** 0.5), 1.0)
