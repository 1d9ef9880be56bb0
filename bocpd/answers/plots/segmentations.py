"""The posterior over segmentations: draws from it, and how many changes they have."""

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from ...plumbing.checks import check_integer
from .canvas import BLUE, VERMILION, axes_or_new, time_axis
from .protocol import Result, check_result
from .thinning import SLIVERS

_MOST_ROWS = 1000
_UNSEEN = 1e-4  # of the probability, at either end of the counts


def plot_samples(result: Result, ax: Axes | None = None, n: int = 40, seed: int = 0) -> Axes:
    """A row of ticks for each of `result.sample(n, seed)`. A sure change is a straight column."""
    check_result(result)
    samples = result.sample(check_integer("n", n, 1, _MOST_ROWS), seed)
    ax = axes_or_new(ax, 2)
    x = time_axis(ax, result.index, len(result.data))
    at = x[np.concatenate(samples)]
    rows = np.arange(1, n + 1).repeat([*map(len, samples)])
    if len(at) > 10 * SLIVERS:  # one tick for each sliver of a row
        slivers = np.round((at - x[0]) / (x[-1] - x[0]) * SLIVERS) + rows * (SLIVERS + 1)
        kept = np.unique(slivers, return_index=True)[1]
        at, rows = at[kept], rows[kept]
    ax.vlines(at, rows - 0.5, rows + 0.5, color=VERMILION, linewidth=1.2)
    ax.update_datalim([(x[0], 1), (x[-1], n)])
    ax.autoscale_view()
    ax.set(ylim=(0.5, n + 0.5), ylabel="sample")
    ax.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True, min_n_ticks=1))
    return ax


def plot_change_counts(result: Result, ax: Axes | None = None) -> Axes:
    """A bar for each likely number of changes, from `result.change_counts`."""
    check_result(result)
    counts = result.change_counts
    first, last = np.searchsorted(counts.cumsum(), [_UNSEEN, 1 - _UNSEEN])
    shown = np.arange(max(first - 1, 0), min(last + 2, len(counts)))
    ax = axes_or_new(ax, 2)
    ax.bar(shown, counts[shown], width=0.8 if len(shown) < 60 else 1, color=BLUE)
    ax.set(xlabel="number of changes", ylabel="probability")
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax
