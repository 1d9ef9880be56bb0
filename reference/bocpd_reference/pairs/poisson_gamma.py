"""Poisson counts with a Gamma prior on the rate."""

from typing import Any

import scipy

from ..families.gamma import GammaPrior, gamma_update, log_poisson_mean
from ..pair import Array, Stats


class PoissonGamma(GammaPrior):
    """Negative binomial predictive."""

    def update_stats(self, stats: Stats, x: float, exposure: float = 1, weight: float = 1) -> Stats:
        return gamma_update(stats, x, exposure, weight)

    def predictive_logpdf(
        self, stats: Stats, x: float, exposure: float = 1, weight: float = 1
    ) -> Array:
        return log_poisson_mean(stats, x, exposure, weight)

    def predictive(self, stats: Stats, past: Array, exposure: float = 1) -> Any:
        return scipy.stats.nbinom(stats["alpha"], stats["beta"] / (stats["beta"] + exposure))

    def level(self, stats: Stats, past: Array, exposure: float = 1) -> Any:
        return scipy.stats.gamma(stats["alpha"], scale=exposure / stats["beta"])
