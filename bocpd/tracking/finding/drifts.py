"""A slow slide is cut into stairs, of which no one commit is to blame."""

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.fits import Pieces
from .panel import Panel, Spans
from .search import Cuts


def find_drifts(panel: Panel, cuts: Cuts, jumps: Floats) -> tuple[Spans, Spans]:
    """Each run of faint cuts one way that a line explains better: its cuts, and its cells."""
    cells, noise, faint = cuts.cells, cuts.noise, ~cuts.plain & (cuts.latest > cuts.earliest)
    linked = panel.joined(cells) & faint[1:] & faint[:-1] & (jumps[1:] * jumps[:-1] > 0)
    first: Indices = np.flatnonzero(faint & ~np.r_[False, linked])
    last: Indices = np.flatnonzero(faint & ~np.r_[linked, False])
    runs, around = Spans(first, last + 1), panel.around(cells)
    if not len(first):
        return runs, runs
    # The level may be flat beyond a flight of stairs, so the line takes half a stair at each end.
    lead = np.where(last > first, (around.end[first] - cells[first] + 1) // 2, len(panel.y))
    trail = np.where(last > first, (cells[last] - around.first[last] + 1) // 2, len(panel.y))
    lines = Spans(
        np.maximum(around.first[first], cells[first] - lead),
        np.minimum(around.end[last], cells[last] + trail),
    )

    owners, rest = panel.owners[lines.first], noise.residuals[lines.cells]
    width = lines.spread(noise.width[owners])
    y = (panel.y[lines.cells] - rest) / width + (rest / width).clip(-3, 3)
    inner = cells[runs.cells] + runs.spread(lines.offsets - lines.first)
    stairs = Pieces.of(y, np.union1d(lines.offsets[1:], inner)).residuals
    line = Pieces.of(y, lines.offsets[1:], lines.cells.astype(float)).residuals
    gain = lines.sums(stairs**2 - line**2) / 2 / noise.memory[owners]
    # Each further stair has a place and a height to pay for.
    gain += 1.5 * np.log(lines.counts) * (last - first)
    found = (gain > tuned.SURE / 3) & (lines.counts >= tuned.LASTING)
    return runs[found], lines[found]
