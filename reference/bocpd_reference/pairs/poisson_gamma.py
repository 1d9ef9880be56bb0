"""Poisson counts with a Gamma prior on the rate."""

from typing import Any

import numpy as np
import scipy

from ..densities import log_binomial
from ..families.gamma import GammaPrior
from ..pair import Array, Stats


class PoissonGamma(GammaPrior):
    """Negative binomial predictive: the last of `alpha` successes follows `x` failures."""

    def update_stats(self, stats: Stats, x: float) -> Stats:
        return {"alpha": stats["alpha"] + x, "beta": stats["beta"] + 1}

    def predictive_logpdf(self, stats: Stats, x: float) -> Array:
        alpha, beta = stats["alpha"], stats["beta"]
        return log_binomial(alpha, x, beta / (beta + 1), 1 / (beta + 1)) - np.log1p(x / alpha)

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.nbinom(stats["alpha"], stats["beta"] / (stats["beta"] + 1))
