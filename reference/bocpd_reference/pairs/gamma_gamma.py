"""Gamma data of known shape, with a Gamma prior on the rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import betaln, xlogy

from ..densities import log_beta_density
from ..families.gamma import GammaPrior
from ..pair import Array, Stats


@dataclass(frozen=True)
class GammaGamma(GammaPrior):
    """Compound gamma predictive: `x / (beta + x)` is Beta(shape, alpha)."""

    shape: float

    def update_stats(self, stats: Stats, x: float) -> Stats:
        return {"alpha": stats["alpha"] + self.shape, "beta": stats["beta"] + x}

    def predictive_logpdf(self, stats: Stats, x: float) -> Array:
        alpha, beta, k = stats["alpha"], stats["beta"], self.shape
        if x < 1e-150:  # beta + x is beta, and x / beta may be 0
            return xlogy(k - 1, x) - k * np.log(beta) - betaln(k, alpha)
        p, q = x / (beta + x), beta / (beta + x)
        return log_beta_density(k, alpha, p, q) + np.log(q) - np.log(beta + x)

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.betaprime(self.shape, stats["alpha"], scale=stats["beta"])
