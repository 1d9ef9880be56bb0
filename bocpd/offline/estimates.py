"""What each segment is like, and what differs most from one to the next."""

from dataclasses import dataclass

import numpy as np
from bocpd_reference import Stats
from bocpd_reference.pair import take

from ..checks import Floats, Indices
from ..models import Model
from ..models.base import Contrasts

_SPREADS = ("sd", "scale")


def estimate(stats: Stats, data: Floats, bounds: Indices, model: Model) -> Stats:
    """The model's estimates for each segment `data[bounds[j]:bounds[j + 1]]`, from its statistics.

    If the model names no `mean`, that is the average of the observed values.
    """
    estimates = model.estimates(stats)
    if "mean" in estimates:
        return estimates
    total, count = (np.add.reduceat(v, bounds[:-1]) for v in (np.nan_to_num(data), ~np.isnan(data)))
    return {"mean": total / np.where(count, count, np.nan), **estimates}


def by_column(values: Floats) -> Floats:
    """`values` with one row a segment or step, and one column a column of the data."""
    return values[:, None] if values.ndim == 1 else values


def _level(estimates: Stats, which: Indices, after_last: Floats) -> Floats:
    """Those segments' means, some time after their last steps, by column. Only a trend's moves."""
    drift = estimates["slope"][which] * after_last if "slope" in estimates else 0
    return by_column(estimates["mean"][which] + drift)


def fitted(
    estimates: Stats, bounds: Indices, positions: Floats, covariates: Floats | None
) -> Floats:
    """Its segment's mean at every step, by column. `positions` are the steps' times."""
    own = np.arange(len(bounds) - 1).repeat(np.diff(bounds))
    if covariates is None:
        return _level(estimates, own, positions - positions[bounds[1:] - 1][own])
    slopes = np.transpose([v for name, v in estimates.items() if name.startswith("coef_")])
    return by_column(estimates["intercept"][own] + np.vecdot(slopes[own], covariates))


@dataclass(frozen=True)
class Differences:
    """For each changepoint, the estimate that changed most, and its column of the data."""

    quantity: np.ndarray
    column: Indices
    before: Floats
    after: Floats


def _contrasts(estimates: Stats, firsts: Floats, lasts: Floats) -> Contrasts:
    """From the estimates' names. The segments run from the times `firsts` to `lasts`."""
    earlier, spans = np.arange(len(firsts) - 1), lasts - firsts
    before = _level(estimates, earlier, firsts[1:] - lasts[:-1])
    after = _level(estimates, earlier + 1, -spans[1:])
    name = next((name for name in _SPREADS if name in estimates), None)
    if name is None:
        return {"mean": (before, after, after - before)}

    sd = by_column(estimates[name])
    noise = np.hypot(sd[:-1], sd[1:]) / np.sqrt(2)
    lags = {k: by_column(v) for k, v in estimates.items() if k.startswith("phi")}
    pull = np.abs(1 - sum(lags.values(), np.zeros_like(sd)))  # a shift's share in the innovations
    found = {
        "mean": (before, after, (after - before) * np.maximum(pull[:-1], pull[1:]) / noise),
        name: (sd[:-1], sd[1:], np.sqrt(2) * (sd[1:] - sd[:-1]) / noise),
    } | {k: (phi[:-1], phi[1:], phi[1:] - phi[:-1]) for k, phi in lags.items()}
    if "slope" in estimates:
        # The root mean square gap that the slopes open over the shorter segment.
        slope, span = by_column(estimates["slope"]), np.minimum(spans[:-1], spans[1:])
        gap = (slope[1:] - slope[:-1]) * span[:, None] / np.sqrt(3)
        found["slope"] = slope[:-1], slope[1:], gap / noise
    return found


def differences(
    model: Model, stats: Stats, estimates: Stats, bounds: Indices, positions: Floats
) -> Differences:
    """The largest change between each segment and the next."""
    found = model.contrasts(take(stats, slice(-1)), take(stats, slice(1, None)))
    found = found or _contrasts(estimates, positions[bounds[:-1]], positions[bounds[1:] - 1])
    before, after, effect = (np.column_stack(parts) for parts in zip(*found.values(), strict=True))
    rows, best = np.arange(len(effect)), np.abs(effect).argmax(axis=1)
    quantity, column = np.divmod(best, effect.shape[1] // len(found))
    return Differences(np.array([*found])[quantity], column, before[rows, best], after[rows, best])
