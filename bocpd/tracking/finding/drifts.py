"""A slow slide is cut into stairs, of which no one commit is to blame."""

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.excursions import Flags
from ...defaults.fits import Pieces
from .panel import Panel, Spans
from .search import Cuts

_FLIGHT = 5  # stairs


def find_drifts(panel: Panel, cuts: Cuts, jumps: Floats) -> tuple[Spans, Spans]:
    """Each run of cuts one way that a line explains better: its cuts, and its cells.

    Sharp cuts count only in a long flight. The rest are tried without them.
    """
    faint = ~cuts.plain & (cuts.latest > cuts.earliest)
    flights = _slides(panel, cuts, jumps, np.ones(len(faint), bool), _FLIGHT)
    faint[flights[0].cells] = False
    runs, lines = (
        Spans(np.r_[a.first, b.first], np.r_[a.end, b.end])
        for a, b in zip(flights, _slides(panel, cuts, jumps, faint, 1), strict=True)
    )
    return runs, lines


def _slides(
    panel: Panel, cuts: Cuts, jumps: Floats, tried: Flags, fewest: int
) -> tuple[Spans, Spans]:
    cells, noise = cuts.cells, cuts.noise
    linked = panel.joined(cells) & tried[1:] & tried[:-1] & (jumps[1:] * jumps[:-1] > 0)
    first: Indices = np.flatnonzero(tried & ~np.r_[False, linked])
    last: Indices = np.flatnonzero(tried & ~np.r_[linked, False])
    first, last = first[long := last - first + 1 >= fewest], last[long]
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
