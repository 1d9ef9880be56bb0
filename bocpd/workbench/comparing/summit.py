"""Hands SciPy's SLSQP a log evidence in coordinates where it is nearly a round hill.

The evidence is a sum over stretches of the data. The outer product of their gradients estimates
its curvature (Berndt, Hall, Hall and Hausman 1974), at no cost beyond one gradient. Differences
are scaled to a standard deviation, as tiny ones would measure the roughness of merging.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ...plumbing.checks import Floats
from ...plumbing.parallel import map_or_raise
from .coordinates import REACH

_STEP = 0.03  # of a standard deviation
_GAIN = 0.003  # nats for each coordinate: an iteration that gains less is the last of its round
_ROUND = 6  # iterations, after which the curvature is measured again
_FLOOR = 0.1  # the least curvature in a logarithm, so that it moves by a few units at a time
_RIDGE = 0.5  # of the diagonal, added because a few segments give noisy correlations


class _Spent(Exception):
    """The evaluations have run out."""


class Summit:
    """The highest point found from the origin. `terms` sum to the height, or -inf if invalid.

    Args:
        logs: Which coordinates are logarithms. Those stay within `REACH` of 0.
        units: A guess at each coordinate's standard deviation.
        strides: Long steps to try first, one a row.

    Attributes:
        unbounded: Whether the height was still rising at the end of a logarithm's reach.
    """

    def __init__(
        self,
        terms: Callable[[Floats], Floats],
        logs: np.ndarray,
        units: Floats,
        strides: Floats,
        max_evaluations: int,
        workers: int | None,
    ) -> None:
        self._terms, self._logs, self._units, self._workers = terms, logs, units, workers
        self._reach, self._most = np.where(logs, REACH, np.inf), max_evaluations
        self._seen: dict[bytes, Floats] = {}
        self._slopes: dict[bytes, tuple[Floats, Floats]] = {}
        self.point, self.height, self.evaluations = np.zeros(len(logs)), -math.inf, 0
        self.converged = False
        with suppress(_Spent):
            self._at(self.point)
            for stride in strides:
                self._walk(stride)
            self._climb()
            self.converged = True
        outward = np.sign(self.point) * (np.abs(self.point) > self._reach - 1.5)
        self.unbounded = bool(outward.any())
        if self.unbounded:
            with suppress(_Spent):
                self.unbounded = bool((outward * self._slope(self.point)[0] > 1).any())
        self.converged &= not self.unbounded

    def _evaluate(self, points: Floats) -> list[Floats]:
        if self.evaluations + len(points) > self._most:
            raise _Spent
        self.evaluations += len(points)
        return map_or_raise(self._terms, points, workers=self._workers)

    def _at(self, z: Floats) -> Floats:
        if (key := z.tobytes()) not in self._seen:
            self._seen[key] = terms = self._evaluate(z[None])[0]
            if terms.sum() > self.height:
                self.point, self.height = z, float(terms.sum())
        return self._seen[key]

    def _differences(self, z: Floats, steps: Floats, axes: np.ndarray) -> Floats:
        """A row for each of `axes`: the slope of each term. An invalid step is taken backwards."""
        here, slopes = self._at(z), np.zeros((len(z), len(self._at(z))))
        left = axes
        for sign in 1, -1:
            found = self._evaluate(z + sign * np.diag(steps)[left])
            valid = np.array([np.isfinite(terms).all() for terms in found], dtype=bool)
            for axis, terms, good in zip(left, found, valid, strict=True):
                slopes[axis] = sign * (terms - here) / steps[axis] if good else 0
            left = left[~valid]
        return slopes[axes]

    def _slope(self, z: Floats) -> tuple[Floats, Floats]:
        """The gradient and the curvature. A step that proves far off its scale is taken again."""
        if (key := z.tobytes()) in self._slopes:
            return self._slopes[key]
        slopes, steps = np.zeros((len(z), len(self._at(z)))), _STEP * self._units
        unsure = np.arange(len(z))
        for _ in range(40):  # enough to cross a factor of 1e100
            steps[unsure] = _STEP * self._units[unsure]
            slopes[unsure] = self._differences(z, steps, unsure)
            information = (slopes**2).sum(axis=1)
            floor = np.where(self._logs, _FLOOR, (1e-3 * _STEP / steps) ** 2)
            # A location with no effect is not in the data's units, so it is tried in steps.
            self._units = np.where(information > 0, 1 / np.sqrt(information + floor), 1.0)
            off = np.abs(np.log(_STEP * self._units / steps)) > 2
            if not len(unsure := np.flatnonzero(off)):
                break
        gradient = slopes.sum(axis=1) + steps * information / 2  # less a forward step's bias
        ridge = np.where(self._logs, _FLOOR, 0) + _RIDGE / self._units**2
        self._slopes[key] = gradient, slopes @ slopes.T + np.diag(ridge)
        return self._slopes[key]

    def _round(self) -> None:
        from scipy.optimize import minimize

        centre, top = self.point, self.height
        curvature, units = self._slope(centre)[1], self._units
        root = np.linalg.cholesky(curvature * units * units[:, None])
        basis = units[:, None] * np.linalg.inv(root).T  # z = centre + basis u

        def place(u: Floats) -> Floats:
            return np.clip(centre + basis @ u, -self._reach, self._reach)

        sides = np.r_[basis[self._logs], -basis[self._logs]]
        room = REACH + np.r_[centre[self._logs], -centre[self._logs]]
        minimize(
            lambda u: min(top - self._at(place(u)).sum(), 1e6),
            np.zeros(len(centre)),
            jac=lambda u: -self._slope(place(u))[0] @ basis,
            method="SLSQP",
            constraints={"type": "ineq", "fun": lambda u: room + sides @ u, "jac": lambda u: sides},
            options={"maxiter": _ROUND, "ftol": _GAIN * len(centre)},
        )

    def _walk(self, stride: Floats) -> None:
        """Stride on, or else back, while that gains: a plateau or a long slope has no curvature."""
        start = self.point
        for step in stride, -stride:
            while (np.abs(ahead := self.point + step) <= self._reach).all():
                before = self.height
                if self._at(ahead).sum() < before + 0.1:
                    break
            if self.point is not start:
                return

    def _climb(self) -> None:
        before = -math.inf
        while len(self.point) and self.height - before > 5 * _GAIN * len(self.point):
            before = self.height
            self._round()
