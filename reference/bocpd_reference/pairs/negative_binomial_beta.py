"""Failures before `r` successes, with a Beta prior on the chance of success."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy

from ..families.beta import BetaPrior, beta_update, log_beta_binomial
from ..pair import Array, Stats


@cache
def _beta_negative_binomial() -> Any:
    """SciPy's formulas hold for a fractional `r`, which its own check refuses."""

    class AnySuccesses(type(scipy.stats.betanbinom)):  # type: ignore[misc]
        def _argcheck(self, n: Array, a: Array, b: Array) -> Array:
            return (n > 0) & (a > 0) & (b > 0)

    return AnySuccesses(name="betanbinom")


@dataclass(frozen=True)
class NegativeBinomialBeta(BetaPrior):
    """Of all the orders of `r` successes and `x` failures, `r / (r + x)` end in a success."""

    r: float

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0) -> Stats:
        return beta_update(stats, self.r, x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0) -> Array:
        return log_beta_binomial(stats, self.r, x, weight) - weight * np.log1p(x / self.r)

    def predictive(self, stats: Stats, past: Array) -> Any:
        return _beta_negative_binomial()(self.r, stats["alpha"], stats["beta"])

    def level(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.betaprime(stats["beta"], stats["alpha"], scale=self.r)
