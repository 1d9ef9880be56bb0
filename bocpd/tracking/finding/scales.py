"""Measurements on a scale where noise adds and up is worse, and which of them have no noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...answers.defaults import constants as tuned
from ...answers.defaults.excursions import SPIKE, Flags
from ...plumbing.checks import Floats, Indices
from .constants import EXACT
from .panel import Panel


def middles(matrix: Floats, share: float = 0.5) -> Floats:
    """That quantile of each column, gaps aside. It is NaN for an empty one, with no warning."""
    if not len(matrix):
        return np.full(matrix.shape[1:], np.nan)
    ordered, at = np.sort(matrix.T), share * np.maximum((matrix == matrix).sum(axis=0) - 1, 0)
    each = np.arange(len(at))
    low, high = ordered[each, at.astype(int)], ordered[each, np.ceil(at).astype(int)]
    return low + (high - low) * (at % 1)


@dataclass(frozen=True)
class Transform:
    """`sign log(x)`, or `sign asinh(x / knee)` for a column that is not all positive."""

    sign: Floats
    knee: Floats

    @classmethod
    def of(cls, values: Floats, higher_is_better: Flags) -> "Transform":
        knee, linear = np.zeros(values.shape[1]), (values <= 0).any(axis=0)
        sizes = np.abs(values[:, linear])
        knee[linear] = np.nan_to_num(middles(np.where(sizes > 0, sizes, np.nan)), nan=1.0)
        return cls(np.where(higher_is_better, -1.0, 1.0), knee)

    def __call__(self, values: Floats) -> Floats:
        """NaN for a value that the scale lacks."""
        linear = self.knee > 0
        with np.errstate(all="ignore"):
            y = np.log(values)
            y[:, linear] = np.arcsinh(values[:, linear] / self.knee[linear])
        y[np.isinf(y)] = np.nan
        return y * self.sign

    def errors(self, values: Floats, errors: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return errors / np.hypot(values, self.knee)

    def undo(self, y: Floats, columns: Any = slice(None)) -> Floats:
        y, knee = y * self.sign[columns], self.knee[columns]
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(knee > 0, knee * np.sinh(y), np.exp(y))


def noiseless(y: Floats, errors: Floats | None, kinds: Indices) -> Flags:
    """Which columns repeat until the code changes. A short one goes by others of its kind."""
    panel = Panel.of(y)
    moves, series = panel.moves, panel.series
    ties, steps = series.sums(moves <= EXACT), series.counts - 1
    # A value that leaves and is back at once is noise, if that keeps happening.
    flickers = np.zeros(len(moves), bool)
    for stay in range(1, SPIKE + 1):
        back = np.abs(panel.y[stay + 1 :] - panel.y[: -stay - 1]) <= EXACT
        back &= panel.owners[stay + 1 :] == panel.owners[: -stay - 1]
        flickers[1 : max(len(moves) - stay, 1)] |= back & (moves[1:-stay] > EXACT)
    usual = (2 * np.bincount(kinds, ties) >= np.bincount(kinds, steps))[kinds]
    repeats = np.where(usual, 3 * ties >= steps - 1, (2 * ties >= steps) & (ties > SPIKE))
    steady = series.sums(flickers) <= np.minimum(steps // tuned.LASTING + 1, SPIKE)
    return repeats & steady & (errors is None or ~(middles(errors) > EXACT))


def precision(panel: Panel, errors: Floats | None) -> tuple[Floats, Floats]:
    """Each cell's weight, and each series' least noise sd, from rounding and repeated samples."""
    moves, series = panel.moves, panel.series
    unit = np.minimum.reduceat(np.where(moves > 0, moves, np.inf), series.first)
    rounded = (series.sums(moves == 0) > 0) & (unit < np.inf)
    least = np.where(rounded, unit / 3, 0)
    if errors is None:
        return np.ones(len(moves)), least
    usual = np.nan_to_num(middles(errors))
    least = np.maximum(least, usual)
    variance = np.fmax(panel.move / 2**0.5, least) ** 2 + 1e-30
    own = errors[panel.rows, panel.owners]
    excess = np.fmax(own**2 - series.spread(2 * usual) ** 2, 0)  # errors are noisy themselves
    return np.maximum(1 / (1 + excess / series.spread(variance)), 1e-3), least
