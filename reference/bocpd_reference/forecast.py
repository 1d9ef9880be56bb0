"""Forecasts, from the runs that are about to score a step.

p(x) = sum_r P(r) (1 - h(r + 1)) p(x | run r) + p(x | nothing) sum_r P(r) h(r + 1)
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .mixture import Mixture
from .pair import Array, Pair, Stats
from .record import Record
from .runs import log_sum


@dataclass(frozen=True)
class Outlook:
    """What weighted runs expect of a step that follows `past`, with the inputs in `record`.

    Points and answers have a row a point, and a column for each column of the observation.
    """

    pair: Pair
    shape: tuple[int, ...]
    log_weights: Array
    stats: Stats
    past: Array
    record: Record

    @cached_property
    def marginals(self) -> list[Mixture]:
        weights = np.exp(self.log_weights)
        if (components := self.pair.components(self.stats, self.past)) is not None:
            weights = weights[:, None] * components
        given = {name: v for name, v in self.record.given.items() if name != "weight"}
        frozen = self.pair.predictive(self.stats, self.past, **given)
        return Mixture.marginals(frozen, weights, self.shape)

    def has_mean(self) -> bool:
        return all(marginal.has_mean for marginal in self.marginals)

    def mean(self) -> Array:
        return np.array([marginal.mean() for marginal in self.marginals])

    def _each(self, method: Any, points: Array) -> Array:
        rows = [[*map(method, self.marginals, row)] for row in points.tolist()]
        return np.reshape(rows, points.shape)

    def cdf(self, points: Array) -> Array:
        return self._each(Mixture.cdf, points)

    def quantile(self, levels: Array) -> Array:
        return self._each(Mixture.quantile, levels)

    def _log_density(self, x: Any) -> float:
        pair, window = self.pair, np.append(self.past, x) if self.pair.lags else x
        if not pair.informs(replace(self.record, x=window)):
            return 0.0
        joint = self.log_weights + pair.predictive_logpdf(self.stats, window, **self.record.given)
        return log_sum(joint) if joint.max() > -np.inf else -np.inf

    def logpdf(self, points: Array) -> Array:
        """Of each row as a whole, which must lie in the support."""
        return np.array([self._log_density(x) for x in points.reshape(-1, *self.shape)])
