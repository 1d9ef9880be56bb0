"""Climbs a log evidence in few evaluations, by Newton's steps with a search along each.

The evidence is a sum over stretches of the data. The outer product of their gradients estimates
its curvature (Berndt, Hall, Hall and Hausman 1974), at no cost beyond one gradient. Differences
are scaled to a standard deviation, as tiny ones would measure the roughness of merging.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np

from ...plumbing.checks import Floats
from ...plumbing.parallel import map_or_raise
from .coordinates import REACH

_STEP = 0.03  # of a standard deviation
_GAIN = 0.003  # nats for each coordinate: an iteration that gains less is the last
_MEMORY = 6  # the latest points, whose gradients correct the curvature
_LONG = 2  # the most that Newton's step moves a logarithm, before the search lengthens it
_RISING = 0.25  # nats a unit: half of what one value gains as a variance shrinks onto it
_FLOOR = 0.1  # the least curvature in a logarithm, so that it moves by a few units at a time
_RIDGE = 0.5  # of the diagonal, added because a few segments give noisy correlations


class _Spent(Exception):
    """The evaluations have run out."""


class Summit:
    """The highest point found from the origin. `terms` sum to the height, or -inf if invalid.

    Args:
        logs: Which coordinates are logarithms. Those stay within `REACH` of 0.
        units: A guess at each coordinate's standard deviation.
        strides: Long steps to try first, one a row. Each costs one evaluation, where a gradient
            costs one for each coordinate.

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
            self._climb(strides)
            self.converged = True
        outward = np.sign(self.point) * (np.abs(self.point) > self._reach - 1.5)
        self.unbounded = bool(outward.any())
        if self.unbounded:
            with suppress(_Spent):
                self.unbounded = bool((outward * self._slope(self.point)[0] > _RISING).any())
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

    def _gains(self, z: Floats, least: float) -> bool:
        """Whether `z` is higher than the best so far by more than `least`."""
        before = self.height
        self._at(np.clip(z, -self._reach, self._reach))
        return self.height > before + least

    def _walk(self, stride: Floats) -> None:
        """Stride on, or else back, while that gains: a plateau or a long slope has no curvature."""
        start = self.point
        for step in stride, -stride:
            while self._gains(self.point + step, 0.1):
                pass
            if self.point is not start:
                return

    def _search(self, step: Floats) -> None:
        """Double a step while that gains, or else shorten it until it does."""
        start = self.point
        if self._gains(start + step, 0):
            while self._gains(start + (step := 2 * step), _GAIN):
                pass
            return
        for shorter in 3, 9, 27, 81:
            if self._gains(start + step / shorter, 0):
                return

    def _newton(self, path: list[Floats]) -> Floats:
        """Newton's step from the last point, with the BFGS update for each step before it."""
        gradient, curvature = self._slope(path[-1])
        for a, b in pairwise(path[-_MEMORY:]):
            s, y = b - a, self._slope(a)[0] - self._slope(b)[0]
            if s @ y > 0:
                bent = curvature @ s
                curvature = curvature + np.outer(y, y) / (s @ y) - np.outer(bent, bent) / (s @ bent)
        held = (np.abs(path[-1]) >= self._reach) & (gradient * path[-1] >= 0)
        units = np.where(held, 0, self._units)
        scaled = curvature * units * units[:, None] + np.diag(held)
        step = units * np.linalg.solve(scaled, units * gradient)
        return step / max(1, np.abs(step[self._logs]).max(initial=0) / _LONG)

    def _climb(self, strides: Floats) -> None:
        before = -math.inf
        while self.height > before + 1:  # one stride can open the way for another
            before = self.height
            for stride in strides:
                self._walk(stride)
        path, before, enough = [], -math.inf, _GAIN * len(self.point)
        while len(self.point) and self.height > before + enough:
            before = self.height
            path.append(self.point)
            self._search(self._newton(path))
            if self.height <= before + enough:  # a zigzag along a ridge shows its direction
                self._search((self.point - path[-_MEMORY:][0]) / 2)
