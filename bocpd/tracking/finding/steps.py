"""The levels of a matrix's columns, and the steps between them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...answers.defaults.excursions import Flags
from ...plumbing.checks import Floats, Indices
from .constants import EXACT, PLAIN
from .drifts import find_drifts, straightened, with_slopes
from .noise import error_under_swell
from .panel import Panel
from .scales import precision
from .search import find_cuts

_MEAN_SIZE = 0.8  # of unit Normal noise
_LEAST = 1e-9  # the least noise sd to believe in


@dataclass(frozen=True)
class Explained:
    """A matrix, explained.

    Attributes:
        levels: Of each cell's segment or drift, or NaN at a gap.
        steps: By column and row: `column`, `row`, the `earliest` and `latest` row at which it may
            lie, the levels `before` and `after`, their difference's standard `error`, its
            `probability`, and whether it is a `drift`.
        width: Each column's noise sd.
        memory: The values of each column that are worth one independent value.
        least: The sd that rounding and repeated samples give each column, or 0.
    """

    levels: Floats
    steps: pd.DataFrame
    width: Floats
    memory: Floats
    least: Floats


def _table(panel: Panel, cuts: Indices, levels: Floats, sd: Floats, **more: np.ndarray) -> dict:
    counts, after, owners = panel.segments(cuts).counts, panel.after(cuts), panel.owners[cuts]
    return {
        "column": owners,
        "row": panel.rows[cuts],
        "earliest": cuts,
        "latest": cuts,
        "before": levels[after - 1],
        "after": levels[after],
        "error": sd[owners] * np.sqrt(1 / counts[after - 1] + 1 / counts[after]),
        "probability": np.ones(len(cuts)),
        "drift": np.zeros(len(cuts), bool),
    } | more


def _fit(panel: Panel, levels: Floats, table: dict, *noise: Floats) -> Explained:
    """A change may lie at any row since the value before its earliest cell."""
    rows = {
        "earliest": panel.rows[table["earliest"] - 1] + 1,
        "latest": panel.rows[table["latest"]],
    }
    return Explained(panel.matrix(levels), pd.DataFrame(table | rows), *noise)


def fit_exact(y: Floats) -> Explained:
    """With no noise, every move is a change."""
    panel, none = Panel.of(y), np.zeros(y.shape[1])
    cuts = np.flatnonzero((np.abs(np.diff(panel.y)) > EXACT) & (np.diff(panel.owners) == 0)) + 1
    levels = panel.levels(panel.segments(cuts))
    table = _table(panel, cuts, levels, none)
    return _fit(panel, panel.segments(cuts).spread(levels), table, none, none + 1, none)


def _measure(panel: Panel, cuts: Indices, plain: Flags) -> tuple[Floats, Flags]:
    """Each segment's level, and which cuts only part quiet values from noisy ones."""
    segments, after, series = panel.segments(cuts), panel.after(cuts), panel.series
    ordered = panel.y[panel.ascending(segments)]
    levels = segments.midmeans(ordered)
    sd = segments.sums(np.abs(ordered - segments.spread(levels))) / segments.counts / _MEAN_SIZE
    old, new = sd[after - 1], sd[after]
    error = np.sqrt(old**2 / segments.counts[after - 1] + new**2 / segments.counts[after])
    low, jumps, high = (
        np.diff(v)[after - 1]
        for v in (segments.quantile(ordered, 0.15), levels, segments.quantile(ordered, 0.85))
    )
    noisier = (np.maximum(old, new) > 2 * np.minimum(old, new)) & (low * high < 0)
    noisier &= np.abs(jumps) < PLAIN * error
    faint = np.flatnonzero(~plain & (np.abs(jumps) < 1.5 * PLAIN * error))
    noisier[faint] |= np.abs(jumps[faint]) < PLAIN * error_under_swell(
        panel, cuts[faint], panel.around(cuts)[faint]
    )
    # Chance moves the share of a second mode, and so the level. The modes themselves stay.
    slip = jumps.clip(np.minimum(low, high), np.maximum(low, high)) - jumps
    slips = np.zeros(len(levels))  # added up along each series, and centred
    slips[after] = slip * (np.abs(slip) > np.abs(jumps) / 4) * (np.abs(slip) < 2 * PLAIN * error)
    slips, owners = slips.cumsum(), panel.owners[segments.first]
    slips -= slips[np.searchsorted(segments.first, series.first)][owners]
    slips -= (np.bincount(owners, slips * segments.counts) / series.counts)[owners]
    return levels + slips, noisier


def fit_noisy(y: Floats, errors: Floats | None = None) -> Explained:
    """Every column has a value."""
    panel = Panel.of(y)
    weights, least = precision(panel, errors)
    cuts = with_slopes(panel, find_cuts(panel, weights, np.maximum(least, _LEAST)))
    noise, (levels, noisier) = cuts.noise, _measure(panel, cuts.cells, cuts.plain)
    own = {name: getattr(cuts, name) for name in ("earliest", "latest", "probability")}
    table = _table(panel, cuts.cells, levels, noise.width * np.sqrt(noise.memory), **own)
    runs, lines = find_drifts(panel, cuts, table["after"] - table["before"])
    kept, at = ~noisier, (runs.first + runs.end - 1) // 2
    kept[runs.cells] = False
    path = straightened(panel, cuts, panel.segments(cuts.cells).spread(levels), lines)
    whole = {
        "before": path[lines.first],
        "after": path[lines.end - 1],
        "earliest": lines.first + 1,
        "latest": lines.end - 1,
        "probability": -np.expm1(runs.sums(np.log1p(1e-12 - cuts.probability[runs.cells]))),
        "drift": True,
    }
    for name, values in whole.items():
        table[name][at], kept[at] = values, True
    table = {name: values[kept] for name, values in table.items()}
    return _fit(panel, path, table, noise.width, noise.memory, least)


def sizes_at(y: Floats, fit: Explained, rows: Indices, slack: int = 0) -> tuple[Floats, Floats]:
    """Every column's step at each of these rows, found or not, and its standard error.

    A step is measured between the column's other changes. One within `slack` rows is the same.
    """
    n, m = y.shape
    seen, reach = y == y, 3 * fit.width
    tame = np.where(seen, fit.levels + (y - fit.levels).clip(-reach, reach), 0)
    counts, sums = (np.vstack([np.zeros(m), v.cumsum(axis=0)]) for v in (seen, tame))
    columns, at = np.arange(m), np.asarray(rows)[:, None]
    steps = fit.steps[~fit.steps["drift"]]
    edges = np.r_[
        columns * (n + 1), columns * (n + 1) + n, steps["column"] * (n + 1) + steps["row"]
    ]
    edges.sort()
    keys = columns * (n + 1)
    first = edges[np.searchsorted(edges, keys + np.maximum(at - slack, 1)) - 1] - keys
    end = edges[np.searchsorted(edges, keys + np.minimum(at + slack, n - 1), "right")] - keys
    with np.errstate(all="ignore"):
        left, right = (
            counts[at, columns] - counts[first, columns],
            counts[end, columns] - counts[at, columns],
        )
        sizes = (sums[end, columns] - sums[at, columns]) / right - (
            sums[at, columns] - sums[first, columns]
        ) / left
        return sizes, fit.width * np.sqrt(fit.memory * (1 / left + 1 / right))
