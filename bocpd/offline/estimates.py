"""What each segment is like, and what differs most from one to the next."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bocpd_reference import Stats

from ..backends import DEFAULT_BUDGET, open_backend
from ..checks import Floats, Indices
from ..hazard import Hazard
from ..models import Model

_SPREADS = ("sd", "scale")


def estimate(data: Floats, bounds: Indices, model: Model, hazard: Hazard) -> Stats:
    """The model's estimates for each segment `data[bounds[j]:bounds[j + 1]]`.

    If the model names no `mean`, that is the average of the observed values.
    """
    stats = open_backend(model, hazard, DEFAULT_BUDGET, "c").fold(data, bounds[:-1], bounds[1:])
    estimates = model.estimates(stats)
    if "mean" in estimates:
        return estimates
    total, count = (np.add.reduceat(v, bounds[:-1]) for v in (np.nan_to_num(data), ~np.isnan(data)))
    return {"mean": total / np.where(count, count, np.nan), **estimates}


def by_column(values: Floats) -> Floats:
    """`values` with one row a segment or step, and one column a column of the data."""
    return values[:, None] if values.ndim == 1 else values


def _level(estimates: Stats, steps_after_last: Any) -> Floats:
    """Each segment's mean, some steps after its last one, by column. Only a trend's moves."""
    drift = estimates["slope"] * steps_after_last if "slope" in estimates else 0
    return by_column(estimates["mean"] + drift)


def fitted(estimates: Stats, bounds: Indices) -> Floats:
    """Its segment's mean at every step, by column."""
    lengths = np.diff(bounds)
    each = {k: v.repeat(lengths, axis=0) for k, v in estimates.items() if k in ("mean", "slope")}
    return _level(each, np.arange(1, bounds[-1] + 1) - bounds[1:].repeat(lengths))


@dataclass(frozen=True)
class Differences:
    """For each changepoint, the estimate that changed most, and its column of the data."""

    quantity: np.ndarray
    column: Indices
    before: Floats
    after: Floats


def _candidates(estimates: Stats, lengths: Indices) -> dict[str, tuple[Floats, Floats, Floats]]:
    """For each quantity: before, after, and about sqrt(2 KL) a step for that change alone."""
    before, after = _level(estimates, 1)[:-1], _level(estimates, 1 - lengths)[1:]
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
        slope, span = by_column(estimates["slope"]), np.minimum(lengths[:-1], lengths[1:]) - 1
        gap = (slope[1:] - slope[:-1]) * span[:, None] / np.sqrt(3)
        found["slope"] = slope[:-1], slope[1:], gap / noise
    return found


def differences(estimates: Stats, lengths: Indices) -> Differences:
    """The largest change between each segment and the next."""
    found = _candidates(estimates, lengths)
    before, after, effect = (np.hstack(parts) for parts in zip(*found.values(), strict=True))
    rows, best = np.arange(len(effect)), np.abs(effect).argmax(axis=1)
    quantity, column = np.divmod(best, effect.shape[1] // len(found))
    return Differences(np.array([*found])[quantity], column, before[rows, best], after[rows, best])
