"""The data with its segments, and change probabilities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ...engine.observations import Support
from ...plumbing.checks import Floats
from .canvas import (
    BLUE,
    GREY,
    ORANGE,
    SKY,
    VERMILION,
    axes_or_new,
    borders,
    literal,
    new_axes,
    time_axis,
)
from .protocol import Result, check_result, is_result
from .thinning import SLIVERS, thin_band, thin_line

_CROWD = 100  # more changepoints than this would hide the data, so they become ticks above it
_ROOM = 0.3  # outliers may widen the axis by this share of the data's range, each way
_PROBABILITIES = Support("real", 0, 1, False, "probabilities are from 0 to 1")


def _legend(ax: Axes) -> None:
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        ncols=5,
        frameon=False,
        fontsize="small",
    )


def _height(result: Result) -> float:
    check_result(result)
    return max(3.2, 0.4 * result.data[0].size)


def _stack(ax: Axes, names: Any, data: Floats, means: Floats, *more: Floats) -> list[Floats]:
    """Give each column a strip of its own, scaled to its range, the first on top."""
    both = [f.reduce(v) for f in (np.fmin, np.fmax) for v in (data, means)]
    low, high = np.fmin.reduce(both), np.fmax.reduce(both)
    strips = -np.arange(data.shape[1])
    ax.set_yticks(strips, [literal(name) for name in (-strips if names is None else names)])
    centre, span = (low + high) / 2, np.where(high > low, high - low, 1) / 0.9
    return [(v - centre) / span + strips for v in (data, means, *more)]


def _mark_changes(ax: Axes, x: Floats, result: Result) -> None:
    """A turn is no evidence of a change, so it is faint and has no interval."""
    real, along = result.kinds == "change", ax.get_xaxis_transform()
    marks = (real, VERMILION, "--", "changepoint"), (~real, "0.25", ":", "turn")
    for which, color, dashes, label in marks:
        at = x[result.changepoints[which]]
        style: dict[str, Any] = {"color": color, "label": label, "transform": along}
        if len(at) > _CROWD:
            sliver = np.round((at - x[0]) / (x[-1] - x[0]) * SLIVERS)
            ax.vlines(at[np.unique(sliver, return_index=True)[1]], 0.97, 1, linewidth=0.6, **style)
        elif len(at):
            ax.vlines(at, 0, 1, linewidth=0.9, linestyle=dashes, **style)
    if 0 < real.sum() <= _CROWD:
        spans = borders(x)[result.intervals[real] + np.array([0, 1])]
        boxes = [[(a, 0), (a, 1), (b, 1), (b, 0)] for a, b in spans]
        bands = PolyCollection(boxes, facecolor=ORANGE, alpha=0.3, zorder=0.5, transform=along)
        bands.set_label("95% interval")
        ax.add_collection(bands, autolim=False)


def _mark_outliers(ax: Axes, x: Floats, values: Floats, drawn: Floats) -> None:
    """Crosses at their values. One that would squash the rest is an arrowhead at the edge."""
    low, high = np.fmin.reduce(drawn), np.fmax.reduce(drawn)
    room = (high - low) * (_ROOM if len(low) == 1 else 0.05)  # a strip has neighbours
    shown, x = values.clip(low - room, high + room), np.broadcast_to(x[:, None], values.shape)
    label: str | None = "outlier set aside"
    for marker, which in ("x", values == shown), ("^", values > shown), ("v", values < shown):
        if which.any():
            ax.plot(x[which], shown[which], f"k{marker}", markersize=4, label=label)
            label = None


def _draw_series(
    ax: Axes, result: Result, x: Floats, label: str, data: Floats, *lines: Floats
) -> list[Floats]:
    """The data, its outliers, and the first of `lines` as its mean. Returns where the rest go."""
    aside = result.outlier_values.reshape(-1, data.shape[1])
    placed = [data, *lines, aside]
    if data.shape[1] > 1:
        placed = _stack(ax, result.columns, *placed)
    elif result.columns is not None:
        ax.set_ylabel(literal(result.columns[0]))
    if 0 < len(labels := getattr(result.model, "labels", ())) <= 20:
        ax.set_yticks(range(len(labels)), [literal(label) for label in labels])
    data, means, *rest, aside = placed
    cyclic = any(own.cycles for own in getattr(result, "learnt", ()))
    name, width = ("mean with cycle", 0.6) if cyclic else (label, 1.6)
    for j, mean in enumerate(means.T):
        thin_line(ax, x, data[:, j], color=GREY, linewidth=0.6)
        thin_line(ax, x, mean, color=BLUE, linewidth=width, zorder=3, label=None if j else name)
    if len(result.outliers):
        _mark_outliers(ax, x[result.outliers], aside, np.r_[data, means])
    return rest


def plot_segments(result: Result, ax: Axes | None = None) -> Axes:
    """The data, each segment's mean with any cycle, each change with its interval, and turns."""
    ax = axes_or_new(ax, _height(result))
    x = time_axis(ax, result.index, len(result.data))
    _draw_series(ax, result, x, "segment mean", *result.drawn())
    _mark_changes(ax, x, result)
    _legend(ax)
    return ax


def plot_curve(result: Result, ax: Axes | None = None, level: float = 0.95) -> Axes:
    """The data, and `result.curve(level)`: its mean over all segmentations, with the band."""
    height, data = _height(result), result.drawn()[0]
    curve = result.curve(level).to_numpy().reshape(*data.shape, 3)
    ax = axes_or_new(ax, height)
    x = time_axis(ax, result.index, len(data))
    low, high = _draw_series(ax, result, x, "posterior mean", data, *np.moveaxis(curve, 2, 0))
    for j in range(data.shape[1]):
        label = None if j else f"{100 * level:g}% band"
        thin_band(ax, x, low[:, j], high[:, j], color=SKY, alpha=0.6, zorder=2.5, label=label)
    _legend(ax)
    return ax


def plot_probability(source: Any, ax: Axes | None = None) -> Axes:
    """Each step's change probability, from a `Segmentation` or from `BOCPD.batch_update`.

    For a `Segmentation`, a dot gives each change's own probability, wherever exactly it lies.
    """
    result = source if is_result(source) else None
    if result:
        probability, index = result.probability, result.index
    else:
        probability = _PROBABILITIES.series(source, "plot_probability")
        index = source.index if hasattr(source, "iloc") else None
    if not len(probability):
        raise ValueError("there are no probabilities to plot: give at least one")
    ax = axes_or_new(ax, 2)
    x = time_axis(ax, index, len(probability))
    thin_line(ax, x, probability, color=BLUE, linewidth=0.9, label="at this step")
    if result and 0 < (real := result.kinds == "change").sum() <= _CROWD:
        at, sure = x[result.changepoints[real]], result.changes["probability"][real]
        ax.plot(at, sure, "o", color=VERMILION, markersize=3.5, label="near here")
        _legend(ax)
    ax.set(ylim=(-0.03, 1.07), ylabel="P(change)")
    return ax


def plot_result(result: Result, axes: Any = None) -> Figure:
    """`plot_segments` above `plot_probability`, on a pair of `axes` if given."""
    height = _height(result)
    pair = new_axes(height, 1.4) if axes is None else [*np.ravel(axes)]
    if len(pair) != 2:
        raise ValueError(f"axes has {len(pair)}: give two, or use bocpd.plots.plot_segments on one")
    top, bottom = (axes_or_new(ax, height) for ax in pair)
    plot_segments(result, top)
    plot_probability(result, bottom)
    if top.get_shared_x_axes().joined(top, bottom):
        top.set_xlabel("")
    return top.figure.figure


def plot_groups(results: Mapping[str, Result]) -> Figure:
    """`plot_segments` for each of several series, one above another and under its name."""
    axes = new_axes(*(0.75 * _height(result) for result in results.values()), shared=False)
    for ax, (name, result) in zip(axes, results.items(), strict=True):
        plot_segments(result, ax).set_title(literal(name, 48), loc="left")
    return axes[0].figure.figure
