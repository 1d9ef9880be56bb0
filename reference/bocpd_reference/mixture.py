"""A mixture of one-dimensional SciPy distributions of one family."""

import math
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri
from scipy.stats import rv_discrete

from .cdfs import QUICK, Cdf
from .pair import Array

_NEGLIGIBLE = 1e-16
_FARTHEST = 1e300  # a quantile beyond this is infinite
_TINY = 1e-300


class Mixture:
    """Components of `family`, with an array for each parameter, by SciPy's names."""

    def __init__(self, family: Any, parameters: dict[str, Array], weights: Array) -> None:
        kept = weights > _NEGLIGIBLE
        self.family, self.weights = family, weights[kept] / weights[kept].sum()
        self.parameters = {name: values[kept] for name, values in parameters.items()}
        self.discrete = isinstance(family, rv_discrete)
        low, high = family.support(**self.parameters)
        self.low, self.high = float(np.min(low)), float(np.max(high))
        self._cdfs = self._quickest_cdf(high)

    @classmethod
    def marginals(cls, frozen: Any, weights: Array, shape: tuple[int, ...]) -> list[Self]:
        """One for each column, from parameters of shape `weights.shape + shape`."""
        names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
        flat = {
            name: np.broadcast_to(np.asarray(v, dtype=np.float64), weights.shape + shape).reshape(
                weights.size, -1
            )
            for name, v in given.items()
        }
        return [
            cls(frozen.dist, {name: v[:, j] for name, v in flat.items()}, weights.ravel())
            for j in range(math.prod(shape))
        ]

    def _quickest_cdf(self, high: Array) -> Cdf:
        shapes = dict(self.parameters)
        loc, scale = shapes.pop("loc", 0.0), shapes.pop("scale", 1.0)
        # The quick forms for counts take one point, and one number of trials, for all components.
        uneven = self.discrete and (np.any(loc) or np.any(high != self.high))
        if self.family.name not in QUICK or uneven:
            return lambda x: self.family.cdf(x, **self.parameters)
        standard = QUICK[self.family.name](**shapes)
        return standard if self.discrete else lambda x: standard((x - loc) / scale)

    @cached_property
    def _means(self) -> Array:
        with np.errstate(all="ignore"):  # SciPy also works out moments that it then discards
            return np.array(self.family.mean(**self.parameters), ndmin=1)

    @property
    def has_mean(self) -> bool:
        return bool(np.isfinite(self._means).all())

    def mean(self) -> float:
        """A component with no finite mean counts at the mixture's median."""
        median = 0.0 if self.has_mean else self.quantile(0.5)
        return float(self.weights @ np.where(np.isfinite(self._means), self._means, median))

    def cdf(self, x: float) -> float:
        if math.isnan(x):
            return x
        if x < self.low or x >= self.high:
            return float(x >= self.high)
        with np.errstate(over="ignore"):
            parts = self._cdfs(float(math.floor(x)) if self.discrete and x > -math.inf else x)
        return min(max(float(self.weights @ parts), 0.0), 1.0)

    @cached_property
    def _bulk(self) -> tuple[float, float]:
        """A centre and a width to search from: the heaviest component's."""
        heaviest = {name: v[self.weights.argmax()] for name, v in self.parameters.items()}
        with np.errstate(all="ignore"):
            mean, variance = map(float, self.family.stats(**heaviest))
        centre = mean if math.isfinite(mean) else heaviest.get("loc", 0.0)
        width = math.sqrt(variance) if 0 < variance < math.inf else heaviest.get("scale", 1.0)
        return float(centre), max(float(width), self.discrete, math.ulp(centre))

    def quantile(self, q: float) -> float:
        """The least x with `cdf(x) >= q`."""
        if q in (0, 1):
            return self.high if q else self.low
        (centre, width), target = self._bulk, float(ndtri(q))
        cdf = cache(self.cdf)

        def excess(x: float) -> float:
            """In Normal scores, which make it nearly straight. It is never 0."""
            p = cdf(float(round(x)) if self.discrete else x)
            gap = abs(min(max(ndtri(p), -40), 40) - target) + _TINY
            return gap if p >= q else -gap

        near = far = min(max(centre + width * target, self.low), self.high)
        step, growth = -math.copysign(width / 4, excess(near)), 2.0
        while (excess(far) > 0) == (step < 0):
            if abs(far) > _FARTHEST:
                return math.copysign(math.inf, far)
            near, far = (
                far,
                min(max(far + step, self.low - self.discrete, -2 * _FARTHEST), 2 * _FARTHEST),
            )
            step, growth = step * growth, 2 * growth

        if not self.discrete:
            xtol = _TINY if self.low == 0 else 1e-11 * width
            return brentq(excess, near, far, xtol=xtol, maxiter=5000)
        root = round(brentq(excess, near, far, xtol=0.9, maxiter=5000))
        return float(next((k for k in (root - 1, root) if excess(k) > 0), root + 1))
