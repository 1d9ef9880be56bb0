"""What the plots share: colours, axes and a time line."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.axes import Axes

from ...plumbing.checks import Floats, check_instance
from ...plumbing.text import one_line

# From Okabe and Ito's palette for colour-blind readers.
GREY, BLUE, SKY, ORANGE, VERMILION = "#8c8c8c", "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
WIDTH = 10  # inches


def literal(label: Any, longest: int = 24) -> str:
    """A user's label as one short line, which Matplotlib will not read as mathtext."""
    text = " ".join(one_line(str(label)).split())
    if len(text) > longest:
        text = text[: longest - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return text.replace("$", r"\$")


def new_axes(*heights: float, shared: bool = True) -> list[Axes]:
    """A pyplot figure's rows, of these heights in inches, which may share their time axis."""
    from matplotlib import pyplot  # callers who bring their own axes need no backend

    figure = pyplot.figure(figsize=(WIDTH, sum(heights)), layout="constrained")
    rows = figure.subplots(len(heights), sharex=shared, squeeze=False, height_ratios=heights)
    return [*rows.flat]


def axes_or_new(ax: Axes | None, height: float) -> Axes:
    """The caller's axes, or those of a new figure."""
    if ax is None:
        return new_axes(height)[0]
    check_instance("ax", ax, Axes, "matplotlib.pyplot.gca()")
    return ax


def _coordinates(index: Any) -> Floats | None:
    """Dates or numbers in rising order as x values. Anything else has no place on an axis."""
    if index is None or index.dtype.kind not in "Miuf" or index.hasnans:
        return None
    if index.dtype.kind == "M":
        x = dates.date2num(pd.to_datetime(index, utc=True).tz_localize(None).to_numpy())
    else:
        x = index.to_numpy(dtype=float)
    return x if np.isfinite(x).all() and x[0] < x[-1] and (np.diff(x) >= 0).all() else None


def time_axis(ax: Axes, index: Any, steps: int) -> Floats:
    """Label the x axis from a pandas index, or `None`, and return each step's x."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    x = _coordinates(index)
    if x is None:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10], integer=True))
        if index is None:
            ax.xaxis.set_major_formatter("{x:,.0f}")
        else:
            ax.xaxis.set_major_formatter(
                lambda at, _: literal(index[int(at)]) if 0 <= at < steps and at % 1 == 0 else ""
            )
    elif index.dtype.kind == "M":
        zone = getattr(index, "tz", None)
        locator = dates.AutoDateLocator(zone)
        ax.xaxis_date(zone)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))
    name = "step" if index is None else index.name
    ax.set_xlabel("" if name is None else literal(name))
    ax.margins(x=0)
    return np.arange(steps, dtype=float) if x is None else x


def borders(x: Floats) -> Floats:
    """Step `t` covers the axis from `borders[t]` to `borders[t + 1]`."""
    if len(x) == 1:
        return x + np.array([-0.5, 0.5])
    middles = (x[:-1] + x[1:]) / 2
    return np.r_[2 * x[0] - middles[0], middles, 2 * x[-1] - middles[-1]]
