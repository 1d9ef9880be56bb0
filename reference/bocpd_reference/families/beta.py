"""Beta(alpha, beta) posteriors."""

from dataclasses import dataclass

import numpy as np

from ..densities import log_beta_density, log_binomial
from ..pair import LEAST_COUNT, Array, Pair, Stats, gap, mix


def _moments(stats: Stats) -> tuple[Array, Array, Array]:
    """The means of p and of 1 - p, and the count."""
    n = stats["alpha"] + stats["beta"]
    return stats["alpha"] / n, stats["beta"] / n, n


def beta_update(stats: Stats, hits: float, misses: float, weight: float) -> Stats:
    return {"alpha": stats["alpha"] + weight * hits, "beta": stats["beta"] + weight * misses}


def log_beta_binomial(stats: Stats, hits: float, misses: float, weight: float) -> Array:
    """Bayes' rule: likelihood times prior over posterior, at any p. The mean is well scaled."""
    if not hits + misses:
        return np.zeros_like(stats["alpha"])
    alpha, beta = beta_update(stats, hits, misses, weight).values()
    p, q = alpha / (alpha + beta), beta / (alpha + beta)
    prior = log_beta_density(stats["alpha"], stats["beta"], p, q)
    return weight * log_binomial(hits, misses, p, q) + prior - log_beta_density(alpha, beta, p, q)


@dataclass(frozen=True)
class BetaPrior(Pair):
    """A pair whose unknown is a probability."""

    alpha0: float
    beta0: float

    def prior_stats(self) -> Stats:
        return {"alpha": self.alpha0, "beta": self.beta0}

    def distance(self, a: Stats, b: Stats) -> Array:
        """The gap in odds, times the precision of the log odds, plus the gap in counts."""
        (pa, qa, na), (pb, qb, nb) = _moments(a), _moments(b)
        return ((na * pa * qa + nb * pb * qb) * gap(pa / qa, pb / qb) + gap(na, nb)) / 2

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """The Beta with the mixture's mean and variance: its count is E[p (1 - p)] / Var[p]."""
        (pa, qa, na), (pb, qb, nb) = _moments(a), _moments(b)
        var_a, var_b = pa * qa / (na + 1), pb * qb / (nb + 1)
        variance = mix(var_a, var_b, share) + share * (1 - share) * (pa * qb - pb * qa) ** 2
        n = mix(na * var_a, nb * var_b, share) / variance
        alpha, beta = np.maximum([n * mix(pa, pb, share), n * mix(qa, qb, share)], LEAST_COUNT)
        return {"alpha": alpha, "beta": beta}
