"""Draws a study: its scores, and its critical-difference diagram."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...answers.plots.canvas import GREY, axes_or_new
from ...plumbing.tables import with_math

# Okabe and Ito's colours. Markers differ too, so that no series relies on colour alone.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "<", ">", "*"]
_WIDTH = 6.5  # inches: the text of a page


def style(k: int) -> dict[str, Any]:
    """The colour and marker of series `k`."""
    return {"color": COLOURS[k % len(COLOURS)], "marker": MARKERS[k % len(MARKERS)]}


def _text(name: str, math: bool) -> str:
    return with_math(name, lambda text: text.replace("$", r"\$"), math)


def _canvas(ax: Axes | None, height: float) -> tuple[Axes, Figure]:
    found = axes_or_new(ax, height)
    figure: Any = found.get_figure(root=True)
    if ax is None:
        figure.set_figwidth(_WIDTH)
    return found, figure


def plot_cells(
    cells: pd.DataFrame,
    regimes: list[str],
    models: list[str],
    label: str,
    *,
    zero: bool,
    math: bool,
    ax: Axes | None,
) -> Figure:
    """A band for each regime, with a point and an interval for each model. Hollow lacks seeds."""
    ax, figure = _canvas(ax, min(1.2 + len(regimes) * max(0.09 * len(models), 0.25), 60))
    row_of, handles = {name: i for i, name in enumerate(regimes)}, []
    for k, model in enumerate(models):
        own = cells[cells["model"] == model]
        look: dict[str, Any] = style(k) | {"linestyle": "", "markersize": 4.5}
        y = own["regime"].map(row_of) + 0.8 * ((k + 0.5) / len(models) - 0.5)
        ax.hlines(y, own["low"], own["high"], color=look["color"], linewidth=1)
        whole = own["seeds"] == own["of"]
        handles += ax.plot(own["mean"][whole], y[whole], **look)
        ax.plot(own["mean"][~whole], y[~whole], markerfacecolor="white", **look)
    for i in range(0, len(regimes), 2):
        ax.axhspan(i - 0.5, i + 0.5, color="0.95", linewidth=0, zorder=0)
    if zero:
        ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(range(len(regimes)), [_text(name, math) for name in regimes])
    ax.set(xlabel=_text(label, math), ylim=(len(regimes) - 0.5, -0.5), axisbelow=True)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="0.88")
    ax.spines[["top", "right", "left"]].set_visible(False)
    names = [_text(name, math) for name in models]
    ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def plot_ranks(
    ranks: pd.Series,
    groups: list[list[str]],
    ruler: float | None,
    label: str,
    rule: str,
    math: bool,
    ax: Axes | None,
) -> Figure:
    """The better half is named on the left. Heights are in lines of text, down from the axis."""
    k, half = len(ranks), (len(ranks) + 1) // 2
    bars = 0.8 * (ruler is not None) + 0.5 + 0.4 * np.arange(len(groups) + 1)
    depth = bars[-1] + half
    ax, figure = _canvas(ax, 1.0 + 0.22 * depth)
    for i, (name, mean) in enumerate(ranks.items()):
        side, end, line = (-1, 1, i) if i < half else (1, k, k - 1 - i)
        y, edge = bars[-1] + 0.3 + line, end + side * 0.03 * k
        ax.plot([mean, mean, edge], [0, y, y], color="0.3", linewidth=0.8, clip_on=False)
        ax.annotate(
            f"{_text(str(name), math)} ({mean:.2f})",
            (edge, y),
            (4 * side, 0),
            textcoords="offset points",
            ha="right" if side < 0 else "left",
            va="center",
            annotation_clip=False,
        )
    for y, group in zip(bars, groups, strict=False):
        ends = ranks[group[0]], ranks[group[-1]]
        ax.plot(ends, [y, y], color=COLOURS[0], linewidth=3, solid_capstyle="round", clip_on=False)
    note = f"Bars join methods that {rule} does not separate."
    if ruler is not None:
        ax.plot([1, min(1 + ruler, k)], [0.6, 0.6], "|-", color=COLOURS[1], clip_on=False)
        note += f"\nThe thin line is the critical difference, {ruler:.2f}."
    ax.set(xlim=(1, k), ylim=(depth, 0), yticks=[])
    ax.set_title(_text(label, math), fontsize="medium")
    ax.set_xlabel(note, fontsize="small", color="0.3")
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ax.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False)
    ax.spines[["bottom", "right", "left"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return figure
