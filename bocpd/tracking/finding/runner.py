"""The speed of the machine in each run, which all the benchmarks of the run share.

A value is `level + loading * speed + noise`. A benchmark that waits on memory has a low loading.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...answers.defaults import constants as tuned
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, Indices
from .constants import PLAIN, SHARED
from .scales import middles
from .steps import Explained, sizes_at

_SAMPLE = 200  # columns, which are enough to tell whether they move together
_SPREAD = 0.3  # the prior sd of a loading
_FOLLOWS = 0.3  # the least loading of a column that tells the speed
_RECENT = 9  # values whose median shows that a column has stepped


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

    @cached_property
    def _trusted_loadings(self) -> Floats:
        return np.where(self.loadings >= _FOLLOWS, self.loadings, np.nan)

    def speeds(self, residuals: Floats) -> Floats:
        """For each row, by Tukey's biweight. It is 0 for an empty one."""
        speeds = middles((residuals / self._trusted_loadings).T)
        speeds[speeds != speeds] = 0
        values = np.where(known := residuals == residuals, residuals, 0)
        reach, worth = tuned.FAR * self.sd, known * (self.loadings / self.sd**2)
        for _ in range(2):
            far = (values - speeds[:, None] * self.loadings) / reach
            weights = np.maximum(1 - far**2, 1e-3) ** 2 * worth
            speeds += (weights * far.clip(-1, 1)) @ reach / (weights @ self.loadings + 1e-9)
        return speeds

    def follow(self, y: Floats) -> Floats:
        """Each run's speed, lasting shifts included, against the levels of the runs before it."""
        m, speeds = y.shape[1], np.zeros(len(y))
        recent, taken = np.full((_RECENT, m), np.nan), np.zeros(m, int)
        levels, counts = np.full(m, np.nan), np.zeros(m)
        for t, row in enumerate(y):
            known = (residuals := row - levels) == residuals
            speeds[t] = self.speeds(residuals[None])[0] if known.any() else speeds[t - 1]
            values, seen = row - self.loadings * speeds[t], np.flatnonzero(row == row)
            recent[taken[seen] % _RECENT, seen] = values[seen]
            taken[seen] += 1
            # A level is a long mean, or else errors would add up. It starts afresh after a step.
            counts[seen] += 1
            levels[known] += (values - levels).clip(-3 * self.sd, 3 * self.sd)[known] / counts[
                known
            ]
            middle = middles(recent)
            afresh = ~(np.abs(middle - levels) < 2 * self.sd) | (taken <= _RECENT)
            levels[afresh], counts[afresh] = middle[afresh], _RECENT
        return speeds

    def lasting(
        self, relative: Floats, fit: Explained, speeds: Floats, own: Explained
    ) -> tuple[Explained, Floats]:
        """`own`, the fit of the `speeds`, mended by the `fit` of the columns `relative` to them.

        When many columns step against the rest, either those or the rest have changed. The speed's
        own step says which, and the prior is that a large group of columns has stayed put.
        Also gives, for each row, the probability that it chose right.
        """
        steps = fit.steps[~fit.steps["drift"] & (fit.steps["probability"] > 0.9)]
        counts = np.bincount(steps["row"], minlength=len(speeds))
        m = len(self.sd)  # of two columns, the one that steps may be the one that stayed put
        rows: Indices = np.flatnonzero(counts >= min(max(m / 5, 2), m / 2))
        jumps, cuts = np.diff(own.levels[:, 0], prepend=0), own.steps.assign(anchored=False)
        sizes, errors = (v / self._trusted_loadings for v in sizes_at(relative, fit, rows))
        # Columns that part company place a step of the speed better than the speed does.
        apart = np.abs(sizes - middles(sizes.T)[:, None]) > PLAIN * errors
        for row in rows[apart.any(axis=1)]:
            near = cuts.index[(cuts["earliest"] <= row) & (row <= cuts["latest"]) & ~cuts["drift"]]
            if len(near) and not cuts["anchored"][k := near[0]]:
                jumps[cuts["row"][k]] = 0
                cuts.loc[k, ["row", "earliest", "latest", "anchored"]] = row, row, row, True
        observed, doubt = sizes_at(speeds[:, None], replace(own, steps=cuts), rows)
        sure = np.ones(len(speeds))
        for k, row in enumerate(rows):
            if (known := sizes[k] == sizes[k]).any():
                offsets = -sizes[k, known], errors[k, known]
                jumps[row], sure[row] = _likeliest(*offsets, observed[k, 0], doubt[k, 0])
        return replace(own, levels=jumps.cumsum()[:, None], steps=cuts), sure


def _likeliest(offsets: Floats, errors: Floats, seen: float, sd: float) -> tuple[float, float]:
    """The speed's step, `seen` within `sd`, and its probability.

    It is probably one of the `offsets`, each of which would leave one column unchanged.
    """
    tried = np.append(offsets[:: len(offsets) // _SAMPLE + 1], seen)
    near = np.exp(-(((tried[:, None] - offsets) / errors) ** 2) / 4)  # both have their errors
    belief = np.log(near.mean(axis=1) + 1e-3) - 0.5 * ((tried - seen) / sd) ** 2
    if (best := int(belief.argmax())) == len(tried) - 1:
        return seen, 1.0
    step = float(np.average(offsets, weights=near[best] / errors**2))
    logs = -0.5 * ((offsets - seen) / sd) ** 2
    sure = np.average(np.abs(offsets - step) < PLAIN * errors, weights=np.exp(logs - logs.max()))
    return step, max(float(sure), 0.5)
