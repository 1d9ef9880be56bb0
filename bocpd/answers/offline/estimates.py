"""What each segment is like, and what differs most from one to the next."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...engine.models import Model
from ...engine.models.model import Contrasts, Stats
from ...plumbing.checks import Floats, Indices

_SPREADS = ("sd", "scale")
_SURELY = 3.5  # standard errors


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
    mean = estimates["mean"][which]
    return by_column(
        mean + estimates["slope"][which] * after_last if "slope" in estimates else mean
    )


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
    """For each changepoint, the estimate that changed most, and its column of the data.

    Attributes:
        gap: How far that moves the data, in its own units.
        level: The data's level before it.
    """

    quantity: np.ndarray
    column: Indices
    before: Floats
    after: Floats
    gap: Floats
    level: Floats


def contrasts_of(estimates: Stats, firsts: Floats, lasts: Floats, worth: Any) -> Contrasts:
    """From the estimates' names. The segments run from the times `firsts` to `lasts`, and are
    `worth` so many independent steps. Where the level has surely moved, the noise is not named."""
    earlier, spans = np.arange(len(firsts) - 1), lasts - firsts
    before = _level(estimates, earlier, firsts[1:] - lasts[:-1])
    after = _level(estimates, earlier + 1, -spans[1:])
    name = next((name for name in _SPREADS if name in estimates), None)
    if name is None:
        return {"mean": (before, after, after - before)}

    sd = by_column(estimates[name])
    noise = np.hypot(sd[:-1], sd[1:]) / 2**0.5
    lags = {k: by_column(v) for k, v in estimates.items() if k.startswith("phi")}
    shift = after - before
    if lags:
        pull = np.abs(1 - sum(lags.values(), np.zeros_like(sd)))  # its share in the innovations
        shift = shift * np.maximum(pull[:-1], pull[1:])
    doubt = sd**2 / by_column(worth) * (4 if "slope" in estimates else 1)  # at the end of a line
    moved = shift**2 > _SURELY**2 * (doubt[:-1] + doubt[1:])
    found = {
        "mean": (before, after, shift / noise),
        name: (sd[:-1], sd[1:], 2**0.5 * (sd[1:] - sd[:-1]) / noise * ~moved),
    } | {k: (phi[:-1], phi[1:], phi[1:] - phi[:-1]) for k, phi in lags.items()}
    if "slope" in estimates:
        # The root mean square gap that the slopes open over the shorter segment.
        slope, span = by_column(estimates["slope"]), np.minimum(spans[:-1], spans[1:])
        gap = (slope[1:] - slope[:-1]) * span[:, None] / np.sqrt(3)
        found["slope"] = slope[:-1], slope[1:], gap / noise
    return found


def largest(found: Contrasts, spans: Floats) -> Differences:
    """Of the contrasts between each segment and the next, which last for `spans`."""
    sides = zip(*found.values(), strict=True)
    before, after, effect = (np.concatenate([*map(by_column, side)], axis=1) for side in sides)
    rows, best = np.arange(len(effect)), np.fmax(np.abs(effect), -1).argmax(axis=1)
    places, column = np.divmod(best, effect.shape[1] // len(found))
    quantity, old, new = np.array([*found])[places], before[rows, best], after[rows, best]
    level = by_column(found["mean"][0])[rows, column] if "mean" in found else old
    own = np.array([name.startswith("phi") for name in found])[places]
    gap = (new - old) * np.where(quantity == "slope", spans[1:], 1)
    return Differences(quantity, column, old, new, gap, np.where(own, old, level))


def differences(
    model: Model, stats: Stats, estimates: Stats, bounds: Indices, positions: Floats
) -> Differences:
    """The largest change between each segment and the next."""
    firsts, lasts = positions[bounds[:-1]], positions[bounds[1:] - 1]
    sides = slice(-1), slice(1, None)
    found = model.contrasts(*({name: v[side] for name, v in stats.items()} for side in sides))
    return largest(found or contrasts_of(estimates, firsts, lasts, np.diff(bounds)), lasts - firsts)
