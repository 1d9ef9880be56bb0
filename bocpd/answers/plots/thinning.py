"""Lines of any length, drawn through the extremes of each sliver of the axis."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ...plumbing.checks import Floats, Indices

SLIVERS = 2000


def extremes(x: Floats, y: Floats) -> Indices:
    """The steps to draw, ascending: both ends, and each sliver's lowest and highest.

    A missing step is kept only for a sliver that has nothing else, so wide gaps stay gaps.
    """
    if len(x) <= 2 * SLIVERS:
        return np.arange(len(x))
    starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], SLIVERS, endpoint=False)))
    sizes, kept = np.diff(starts, append=len(x)), [np.array([0, len(x) - 1])]
    for best in np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts):
        found = np.flatnonzero(y == np.repeat(best, sizes))
        empty = np.isnan(best)
        kept += [found[np.searchsorted(found, starts[~empty])], starts[empty]]
    return np.unique(np.concatenate(kept))


def _follow(ax: Axes, x: Floats, show: Callable[[int, int], None]) -> None:
    """Show all the steps now, and after each zoom those in view."""

    def zoom(ax: Axes) -> None:
        first, end = np.searchsorted(x, sorted(ax.get_xlim()))
        show(max(first - 1, 0), end + 1)

    show(0, len(x))
    ax.callbacks.connect("xlim_changed", zoom)


def thin_line(ax: Axes, x: Floats, y: Floats, **style: Any) -> None:
    """Plot `y`, and pick its steps again whenever the axis is zoomed."""

    def show(first: int, end: int) -> None:
        steps = first + extremes(x[first:end], y[first:end])
        line.set_data(x[steps], y[steps])
        gap = np.r_[True, np.isnan(y[steps]), True]
        line.set_markevery(gap[:-2] & gap[2:])  # a lone value has no line to lie on

    (line,) = ax.plot([], [], marker=".", markersize=3, **style)
    _follow(ax, x, show)
    ax.update_datalim(line.get_xydata())
    ax.autoscale_view()


def thin_band(ax: Axes, x: Floats, low: Floats, high: Floats, **style: Any) -> None:
    """Fill from `low` to `high`, and pick their steps again whenever the axis is zoomed."""

    def show(first: int, end: int) -> None:
        below, above = (first + extremes(x[first:end], y[first:end]) for y in (low, high))
        band.set_verts([np.r_[np.c_[x[below], low[below]], np.c_[x[above], high[above]][::-1]]])

    ax.add_collection(band := PolyCollection([], linewidth=0, **style), autolim=False)
    _follow(ax, x, show)
