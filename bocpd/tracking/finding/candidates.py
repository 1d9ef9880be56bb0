"""Where changes may lie: one pass of the engine over every series."""

import math

import numpy as np

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import SPIKE, brief, runs_of
from ...answers.defaults.robust import running_median
from ...answers.defaults.trials import best_path
from ...engine.hazard import ConstantHazard
from ...engine.models import GaussianNIG
from ...plumbing.checks import Floats, Indices
from .constants import PLAIN
from .panel import Panel

_MODEL = GaussianNIG(0.0, 2e-3, 4.0, 4.0)  # noise near 1, and levels within about 20 of 0
_EAGER = ConstantHazard(25.0)  # a candidate too many is dropped later
_ALIKE = math.log(1.6)  # the heights of two visits


def _standardised(panel: Panel) -> tuple[Floats, Floats]:
    """In noise sds, with spikes and huge steps cut down to a size that one prior can serve.
    And the moves of its running median."""
    series, moves = panel.series, np.nan_to_num(panel.moves)

    # A second mode or ties widen the median move, and in a short series so does a step.
    sd = np.minimum(
        panel.move / math.sqrt(2), series.sums(moves) / np.maximum(series.counts - 1, 1)
    )
    scale = series.spread(1 / np.maximum(sd, 1e-12))
    middle = np.concatenate([running_median(y, SPIKE) for y in panel.split(panel.y)])
    moves = (np.diff(middle, prepend=0) * scale).clip(-2 * tuned.FAR, 2 * tuned.FAR)
    path = moves.cumsum()
    path -= series.spread(series.sums(path) / series.counts)
    return path + ((panel.y - middle) * scale).clip(-PLAIN, PLAIN), moves


def propose(panel: Panel) -> Indices:
    """The likeliest cuts under Normal noise, which are more than other noise will bear out."""
    opens = np.full(len(panel.y), np.nan)
    opens[panel.series.first] = 1
    z, moves = _standardised(panel)
    cuts, _ = best_path(z, {"change_prior": opens}, _MODEL, _EAGER)
    cuts = np.union1d(cuts, np.flatnonzero(np.abs(moves) > tuned.FAR))  # as of two steps in a row
    return cuts[opens[cuts] != 1]


def without_hops(panel: Panel, cuts: Indices, jumps: Floats) -> Indices:
    """Less the two cuts of each brief visit to another level, if its series has others like it."""
    # The segment after a cut is a visit if the next cut undoes that one.
    visits = panel.joined(cuts) & (np.abs(jumps[1:] + jumps[:-1]) < np.abs(jumps[:-1]) / 2)
    lengths, owners = np.diff(cuts), panel.owners[cuts[:-1]]
    # Keys are so far apart between series that only a series' own visits are near each other.
    keys = 1e3 * owners + np.log(np.abs(jumps[:-1]) + 1e-100)
    alike = np.sort(keys[visits & brief(lengths) & (lengths > SPIKE)])
    others = np.searchsorted(alike, keys + _ALIKE) - np.searchsorted(alike, keys - _ALIKE)
    hops = visits & np.where(
        brief(lengths), others > 2, (others > 5) & (lengths < 2 * tuned.LASTING)
    )
    kept = np.ones(len(cuts), bool)
    for first, end in zip(*runs_of(hops), strict=True):
        kept[first : end + (end - first) % 2] = False  # an odd number of cuts leaves a step
    return cuts[kept]
