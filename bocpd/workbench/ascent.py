"""Maximises a log evidence that merging has made slightly rough.

Tiny finite differences would measure the roughness. So each coordinate is scaled to about one
posterior standard deviation, and L-BFGS gets central differences over a good part of that.
"""

import math
from collections.abc import Callable

import numpy as np

from ..checks import Floats
from ..parallel import map_or_raise

_STEP = 0.25  # of a standard deviation
_GAIN = 0.01  # nats: a round that gains less is the last


class _Spent(Exception):
    """The evaluations have run out."""


class Ascent:
    """Climbs `height` from the origin, within `reach` of it. Invalid points have height -inf."""

    def __init__(
        self,
        height: Callable[[Floats], float],
        reach: Floats,
        max_evaluations: int,
        workers: int | None,
    ) -> None:
        self.height, self.reach, self.workers = height, reach, workers
        self.max_evaluations, self.evaluations = max_evaluations, 0
        self.best, self.top = np.zeros(len(reach)), -math.inf

    def _heights(self, points: Floats) -> Floats:
        points = points[: (room := self.max_evaluations - self.evaluations) + 1]
        heights = np.array(map_or_raise(self.height, points[:room], workers=self.workers))
        self.evaluations += len(heights)
        if len(heights) and heights.max() > self.top:
            self.best, self.top = points[heights.argmax()], float(heights.max())
        if len(heights) < len(points):
            raise _Spent
        return heights

    def _standard_deviations(self, units: Floats) -> Floats:
        """For each coordinate, the step that lowers the height by about half a nat."""
        centre, top, units = self.best, self.top, units.copy()
        most = np.where(np.isfinite(self.reach), 1.0, np.inf)
        unsure = np.arange(len(units))
        for _ in range(48):  # enough to cross a factor of 1e100
            steps = np.diag(units)[unsure]
            sides = self._heights(np.r_[centre + steps, centre - steps]).reshape(2, -1)
            drop = np.clip(np.abs(top - sides.mean(axis=0)), 5e-7, 5e5)
            old = units[unsure]
            units[unsure] = np.minimum(old * np.sqrt(0.5 / drop), most[unsure])
            unsure = unsure[np.abs(np.log(units[unsure] / old)) > 1.5]
            if not len(unsure):
                break
        return units

    def _round(self, units: Floats) -> None:
        from scipy.optimize import Bounds, minimize

        centre, top, steps = self.best, self.top, _STEP * np.diag(units)

        def loss(u: Floats) -> tuple[float, Floats]:
            z = centre + u * units
            heights = self._heights(np.r_[[z], z + steps, z - steps])
            if not np.isfinite(heights[0]):
                return 100.0, np.zeros(len(u))  # worse than the centre, so the search backs off
            ahead, behind = np.where(np.isfinite(heights), heights, heights[0])[1:].reshape(2, -1)
            return top - heights[0], (behind - ahead) / (2 * _STEP)

        def stop_when_flat(u: Floats) -> None:
            tops.append(self.top)
            if len(tops) > 2 and tops[-1] - tops[-3] < _GAIN:
                raise StopIteration

        tops = [top]
        bounds = Bounds((-self.reach - centre) / units, (self.reach - centre) / units)
        options = {"maxiter": 15, "maxls": 6, "gtol": 0.02}
        minimize(
            loss,
            np.zeros(len(units)),
            method="L-BFGS-B",
            jac=True,
            bounds=bounds,
            callback=stop_when_flat,
            options=options,
        )

    def climb(self, units: Floats) -> bool:
        """Start from a guess at each coordinate's scale, and say whether it converged."""
        try:
            self._heights(self.best[None])
            before = -math.inf
            while len(units) and self.top - before > 5 * _GAIN:
                before, units = self.top, self._standard_deviations(units)
                self._round(units)
        except _Spent:
            return False
        return True
