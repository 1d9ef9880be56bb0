"""A slow slide is cut into stairs, of which no one commit is to blame."""

import math

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.fits import Pieces
from ...defaults.robust import dot
from .panel import Panel
from .search import Cuts


def find_drifts(panel: Panel, cuts: Cuts, jumps: Floats) -> list[tuple[int, int, int, int]]:
    """Each run of faint cuts one way that a line explains better: the numbers of its first and
    last cut, and the first and last cell that the line spans."""
    cells, noise, faint = cuts.cells, cuts.noise, ~cuts.plain
    linked = panel.joined(cells) & faint[1:] & faint[:-1] & (jumps[1:] * jumps[:-1] > 0)
    opens = faint & ~np.r_[False, linked]
    closes = faint & ~np.r_[linked, False]
    around, found = panel.around(cells), []
    for first, last in zip(np.flatnonzero(opens), np.flatnonzero(closes), strict=True):
        inner: Indices = cells[first : last + 1]
        start, end = around.first[first], around.end[last]
        if last > first:  # the level may be flat on either side
            start = max(start, inner[0] - (inner[1] - inner[0] + 1) // 2)
            end = min(end, inner[-1] + (inner[-1] - inner[-2] + 1) // 2)
        if end - start < tuned.LASTING:
            continue
        width, memory = (v[panel.owners[start]] for v in (noise.width, noise.memory))
        rest = noise.residuals[start:end]
        y = (panel.y[start:end] - rest) / width + (rest / width).clip(-3, 3)
        stairs = Pieces.of(y, inner - start).residuals
        line = Pieces.of(y, inner[:0], np.arange(len(y), dtype=float)).residuals
        gain = (dot(stairs, stairs) - dot(line, line)) / 2 / memory
        # Each further stair has a place and a height to pay for. One must lose clearly.
        if gain + 1.5 * math.log(len(y)) * (last - first) > 1:
            found.append((int(first), int(last), int(start) + 1, int(end) - 1))
    return found
