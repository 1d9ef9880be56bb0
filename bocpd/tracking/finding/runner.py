"""The speed of the machine in each run, which all the benchmarks of the run share.

A value is `level + loading * speed + noise`. A benchmark that waits on memory has a low loading.
"""

from dataclasses import dataclass

import numpy as np

from ...checks import Floats, Indices
from ...defaults import constants as tuned
from ...defaults.robust import MEDIAN_SIZE
from .constants import SHARED
from .scales import middles
from .steps import Fit, sizes_at

_SAMPLE = 200  # columns, which are enough to tell whether they move together
_SPREAD = 0.3  # the prior sd of a loading
_RECENT = 9  # values whose median is a column's level so far


def _means(matrix: Floats) -> Floats:
    """Of each column, gaps aside."""
    return np.nansum(matrix, axis=0) / np.maximum((matrix == matrix).sum(axis=0), 1)


def shares_noise(y: Floats) -> bool:
    """Whether the moves of half the columns foretell those of the others."""
    moves = np.diff(y[:, :: y.shape[1] // _SAMPLE + 1], axis=0)
    if min(moves.shape) < 2:
        return False
    foretold = np.empty_like(moves)
    for half in 0, 1:
        foretold[:, half::2] = middles(moves[:, 1 - half :: 2].T)[:, None]
    left = np.abs(moves - foretold)
    left, whole = _means(left), _means(np.abs(moves) + 0 * left)
    known = whole > 0
    return bool(known.any() and np.median(left[known] / whole[known]) ** 2 < 1 - SHARED)


@dataclass(frozen=True)
class Runner:
    """Each column's loading, and the sd of its own noise."""

    loadings: Floats
    sd: Floats

    @classmethod
    def of(cls, y: Floats) -> "Runner":
        moves = np.diff(y, axis=0)
        common, loadings = middles(moves.T)[:, None], np.ones(y.shape[1])
        power = np.nansum(common**2 + 0 * moves, axis=0)
        for _ in range(4):
            rest = moves - loadings * common
            sd = middles(np.abs(rest)) / MEDIAN_SIZE
            # A few columns each make up much of the median, which flatters their noise.
            typical = max(float(np.nan_to_num(middles(sd[:, None])[0])), _means(np.abs(rest)).min())
            sd = np.maximum(np.nan_to_num(sd, nan=typical), max(typical / 2, 1e-9))
            pull, prior = (
                np.nansum(rest.clip(-4 * sd, 4 * sd) * common, axis=0),
                (sd / _SPREAD) ** 2,
            )
            loadings = (loadings * power + pull + prior) / (power + prior)
        return cls(loadings, sd / 2**0.5)

    def speeds(self, residuals: Floats) -> Floats:
        """For each row, by Tukey's biweight. It is 0 for an empty one."""
        speeds = np.nan_to_num(
            middles((residuals / np.where(self.loadings > 0.3, self.loadings, np.nan)).T)
        )
        known, values = residuals == residuals, np.nan_to_num(residuals)
        for _ in range(2):
            far = (values - speeds[:, None] * self.loadings) / (tuned.FAR * self.sd)
            weights = known * np.maximum(1 - far**2, 1e-3) ** 2 * (self.loadings / self.sd**2)
            speeds += (
                (weights * far.clip(-1, 1))
                @ (tuned.FAR * self.sd)
                / (weights @ self.loadings + 1e-9)
            )
        return speeds

    def follow(self, y: Floats) -> Floats:
        """Each run's speed, lasting shifts included, against the levels of the runs before it."""
        recent, taken = np.full((y.shape[1], _RECENT), np.nan), np.zeros(y.shape[1], int)
        speeds = np.zeros(len(y))
        for t, row in enumerate(y):
            residuals = row - middles(recent.T)
            known = (residuals == residuals).any()
            speeds[t] = self.speeds(residuals[None])[0] if known else speeds[t - 1]
            seen = np.flatnonzero(row == row)
            recent[seen, taken[seen] % _RECENT] = row[seen] - self.loadings[seen] * speeds[t]
            taken[seen] += 1
        return speeds

    def lasting(self, relative: Floats, fit: Fit, speeds: Floats, own: Fit) -> Floats:
        """The part of `speeds` that belongs to the benchmarks' levels. `own` is their fit.

        When many columns step against the rest, either those or the rest have changed. The speed's
        own step says which, and the prior is that a large group of columns has stayed put.
        """
        steps = fit.steps[~fit.steps["drift"] & (fit.steps["probability"] > 0.9)]
        crowded = np.bincount(steps["row"], minlength=len(speeds)) >= max(len(self.sd) / 5, 2)
        rows: Indices = np.flatnonzero(crowded)
        levels = own.levels[:, 0].copy()
        observed, doubt = (v[:, 0] for v in sizes_at(speeds[:, None], own, rows, slack=2))
        for row, sizes, errors, seen, sd in zip(
            rows, *sizes_at(relative, fit, rows), observed, doubt, strict=True
        ):
            usable = (sizes == sizes) & (self.loadings > 0.3)
            if not usable.any():
                continue
            # A step of `-size / loading` in the speed would leave that column unchanged.
            stills, errors = (v[usable] / self.loadings[usable] for v in (-sizes, errors))
            tried = np.append(stills[:: len(stills) // _SAMPLE + 1], seen)
            near = np.exp(-0.5 * ((tried[:, None] - stills) / errors) ** 2 / 2)
            belief = np.log(near.mean(axis=1) + 1e-3) - 0.5 * ((tried - seen) / sd) ** 2
            best = int(belief.argmax())
            weights = near[best] / errors**2
            step = tried[best] if best == len(tried) - 1 else weights @ stills / weights.sum()
            # The speed's own cut nearby, if it has one, was this step.
            low, high = max(row - 3, 0), min(row + 2, len(levels) - 1)
            start, end = levels[low], levels[high]
            levels[low:row], levels[row : high + 1] = start, end
            levels[row:] += step - (end - start)
        return levels
