"""A slow slide is cut into stairs, of which no one commit is to blame."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import Flags
from ...answers.defaults.fits import Pieces
from ...plumbing.checks import Floats, Indices
from .panel import Panel, Spans
from .search import Cuts

_FLIGHT = 3  # stairs
_STRAIGHT = 0.8  # the share of a segment's variance that makes it a line


def with_slopes(panel: Panel, cuts: Cuts) -> Cuts:
    """With one more in the middle of each segment that is plainly a line, and passed for memory."""
    segments = panel.segments(cuts.cells)
    y = _tamed(panel, cuts, segments)
    flat = Pieces.of(y, segments.offsets[1:]).residuals
    steep = segments.sums(_off_line(y, segments) ** 2) < (1 - _STRAIGHT) * segments.sums(flat**2)
    lines = segments[steep & (segments.counts >= tuned.LASTING)]
    middle = (lines.first + lines.end) // 2
    more: dict[str, Any] = {"cells": middle, "earliest": lines.first + 1, "latest": lines.end - 1}
    more |= {"probability": 1.0, "plain": False}
    at = np.searchsorted(cuts.cells, middle)
    more = {name: np.insert(getattr(cuts, name), at, values) for name, values in more.items()}
    return replace(cuts, **more)


def find_drifts(panel: Panel, cuts: Cuts, jumps: Floats) -> tuple[Spans, Spans]:
    """Each run of cuts one way that a line explains better: its cuts, and its cells.

    Sharp cuts count only in a flight of several. The rest are tried without them.
    """
    faint = ~cuts.plain & (cuts.latest > cuts.earliest)
    flights = _slides(panel, cuts, jumps, np.ones(len(faint), bool), _FLIGHT)
    faint[flights[0].cells] = False
    runs, lines = (
        Spans(np.r_[a.first, b.first], np.r_[a.end, b.end])
        for a, b in zip(flights, _slides(panel, cuts, jumps, faint, 1), strict=True)
    )
    return runs, lines


def straightened(panel: Panel, cuts: Cuts, levels: Floats, lines: Spans) -> Floats:
    """Each cell's level, with a line in place of the stairs in these spans."""
    if len(lines.first):
        y, levels = _tamed(panel, cuts, lines), levels.copy()
        levels[lines.cells] = y - _off_line(y, lines)
    return levels


def _tamed(panel: Panel, cuts: Cuts, spans: Spans) -> Floats:
    rest, reach = cuts.noise.residuals[spans.cells], 3 * cuts.noise.width[panel.owners[spans.cells]]
    return panel.y[spans.cells] - rest + rest.clip(-reach, reach)


def _off_line(y: Floats, spans: Spans) -> Floats:
    return Pieces.of(y, spans.offsets[1:], spans.cells.astype(float)).residuals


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
    # The level may be flat beyond a flight of stairs, so the line takes only one stair at each end.
    lead = np.where(last > first, around.end[first] - cells[first], len(panel.y))
    trail = np.where(last > first, cells[last] - around.first[last], len(panel.y))
    lines = Spans(
        np.maximum(around.first[first], cells[first] - lead),
        np.minimum(around.end[last], cells[last] + trail),
    )

    owners, y = panel.owners[lines.first], _tamed(panel, cuts, lines)
    inner = cells[runs.cells] + runs.spread(lines.offsets - lines.first)
    stairs = Pieces.of(y, np.union1d(lines.offsets[1:], inner)).residuals
    rests = stairs, _off_line(y, lines)
    left = np.array([lines.sums(rest**2) + 1e-30 for rest in rests])
    lagged = np.array([lines.sums(rest * np.roll(rest, 1)) for rest in rests])
    # Slides and stairs both pass for memory, so take no more of that than the better one leaves.
    phi = np.choose(left.argmin(axis=0), lagged / left).clip(0, 0.99)
    memory = np.minimum(noise.memory[owners], ((1 + phi) / (1 - phi)) ** 2)
    gain = lines.counts / 2 * np.log(left[0] / left[1]) / memory
    # Each further stair has a height to pay for, and a place unless that is certain.
    costs = runs.sums(0.5 + (cuts.latest > cuts.earliest)[runs.cells])
    gain += np.log(lines.counts) * np.maximum(costs - 1.5, 0)
    found = (gain > tuned.SURE / 3) & (lines.counts >= tuned.LASTING)
    return runs[found], lines[found]
