"""Where changes may lie: one pass of the engine over every series."""

import math

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.excursions import SPIKE, brief
from ...defaults.robust import MEDIAN_SIZE, running_median
from ...defaults.trials import best_path
from ...hazard import ConstantHazard
from ...models import GaussianNIG
from .constants import PLAIN
from .panel import Panel

_MODEL = GaussianNIG(0.0, 2e-3, 4.0, 4.0)  # noise near 1, and levels within about 20 of 0
_EAGER = ConstantHazard(8.0)  # a candidate too many is dropped later


def _standardised(panel: Panel) -> Floats:
    """In noise sds, with spikes and huge steps cut down to a size that one prior can serve."""
    series, moves = panel.series, np.nan_to_num(panel.moves)
    sizes, moving = panel.ordered(moves), series.sums(moves > 0)
    typical = (
        series.quantile(sizes, 1 - np.maximum(moving + 1, 2) / 2 / series.counts) / MEDIAN_SIZE
    )
    # A second mode or ties widen the median move, and in a short series so does a step.
    sd = np.minimum(typical / math.sqrt(2), series.sums(moves) / np.maximum(series.counts - 1, 1))
    scale = series.spread(1 / np.maximum(sd, 1e-12))
    middle = np.concatenate([running_median(y, SPIKE) for y in panel.split(panel.y)])
    path = (np.diff(middle, prepend=0) * scale).clip(-2 * tuned.FAR, 2 * tuned.FAR).cumsum()
    path -= series.spread(series.sums(path) / series.counts)
    return path + ((panel.y - middle) * scale).clip(-PLAIN, PLAIN)


def propose(panel: Panel) -> Indices:
    """The likeliest cuts under Normal noise, which are more than other noise will bear out."""
    opens = np.full(len(panel.y), np.nan)
    opens[panel.series.first] = 1
    z = _standardised(panel)
    cuts, _ = best_path(z, {"change_prior": opens}, _MODEL, _EAGER)
    return cuts[opens[cuts] != 1]


def without_hops(panel: Panel, cuts: Indices) -> Indices:
    """Less the cuts of a series that keeps hopping to a second level and back."""
    segments, after = panel.segments(cuts), panel.after(cuts)
    jumps = np.diff(panel.levels(segments))[after - 1]
    lengths, sizes = segments.counts[after], np.abs(jumps)
    # The segment after each cut but the last is a visit if the next cut undoes the first.
    visits = panel.joined(cuts) & (np.abs(jumps[1:] + jumps[:-1]) < sizes[:-1] / 2)
    hops = np.flatnonzero(visits & brief(lengths[:-1]))
    kept, owners = np.ones(len(cuts), bool), panel.owners[cuts]
    for owner in np.flatnonzero(np.bincount(owners[hops]) > 3):
        own = slice(*np.searchsorted(owners, [owner, owner + 1]))
        height = np.median(sizes[hops[owners[hops] == owner]])
        alike = (sizes[own] < 1.5 * height) & (sizes[own] > height / 2)
        stay = np.minimum(lengths[own], segments.counts[after[own] - 1])
        if alike.sum() > 5 and np.median(lengths[own][alike]) <= tuned.LASTING:
            kept[own] = (sizes[own] >= 1.5 * height) | (stay > 2 * tuned.LASTING)
    return cuts[kept]
