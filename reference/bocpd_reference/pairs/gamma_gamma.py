"""Gamma data of known shape, with a Gamma prior on the rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import gammaln, xlogy

from ..densities import log_rising
from ..families.gamma import GammaPrior, gamma_update, log_poisson_mean
from ..pair import Array, Stats


@dataclass(frozen=True)
class GammaGamma(GammaPrior):
    """Compound gamma predictive: `x / (beta + x)` is Beta(shape, alpha)."""

    shape: float

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0) -> Stats:
        return gamma_update(stats, self.shape, x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0) -> Array:
        """The density of `x` is `shape / x` times `Poisson(shape | rate x)`."""
        k = self.shape
        if x < 1e-150:  # beta + x is beta, and x / beta may be 0
            rest = xlogy(k - 1, x) - k * np.log(stats["beta"]) - gammaln(k)
            return weight * rest + log_rising(stats["alpha"], weight * k)
        return log_poisson_mean(stats, k, x, weight) + weight * (np.log(k) - np.log(x))

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.betaprime(self.shape, stats["alpha"], scale=stats["beta"])

    def level(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.invgamma(stats["alpha"], scale=self.shape * stats["beta"])
