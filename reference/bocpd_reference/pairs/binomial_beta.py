"""Successes in a fixed number of trials, with a Beta prior."""

from dataclasses import dataclass
from typing import Any

import scipy

from ..densities import log_beta_density, log_binomial
from ..families.beta import BetaPrior
from ..pair import Array, Stats


@dataclass(frozen=True)
class BinomialBeta(BetaPrior):
    """Beta-binomial predictive."""

    n_trials: int

    def update_stats(self, stats: Stats, x: float) -> Stats:
        return {"alpha": stats["alpha"] + x, "beta": stats["beta"] + (self.n_trials - x)}

    def predictive_logpdf(self, stats: Stats, x: float) -> Array:
        """Bayes' rule: likelihood times prior over posterior, at any p. The mean is well scaled."""
        alpha, beta = self.update_stats(stats, x).values()
        p, q = alpha / (alpha + beta), beta / (alpha + beta)
        prior = log_beta_density(stats["alpha"], stats["beta"], p, q)
        posterior = log_beta_density(alpha, beta, p, q)
        return log_binomial(x, self.n_trials - x, p, q) + prior - posterior

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.betabinom(self.n_trials, stats["alpha"], stats["beta"])
