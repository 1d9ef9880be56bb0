"""Gamma(alpha, beta) posteriors."""

from dataclasses import dataclass

import numpy as np

from ..densities import log_binomial, log_poisson
from ..pair import LEAST_COUNT, LEAST_SCALE, Array, Pair, Stats, gap, mix


def gamma_update(stats: Stats, count: float, exposure: float, weight: float) -> Stats:
    return {"alpha": stats["alpha"] + weight * count, "beta": stats["beta"] + weight * exposure}


def log_poisson_mean(stats: Stats, count: float, exposure: float, weight: float) -> Array:
    """The log mean of `Poisson(count | rate exposure)^weight`.

    That is a constant times `Poisson(x | rate e)` for `x` and `e` of `weight` times the size,
    whose mean is negative binomial: the last of `alpha` successes follows `x` failures.
    """
    alpha, beta, x, e = stats["alpha"], stats["beta"], weight * count, weight * exposure
    if not x:
        return -alpha * np.log1p(e / beta)
    constant = weight * log_poisson(count, count) - log_poisson(x, x)
    return (
        constant + log_binomial(alpha, x, beta / (beta + e), e / (beta + e)) - np.log1p(x / alpha)
    )


def gamma_distance(a: Stats, b: Stats) -> Array:
    """The gap in means, times the precision of a log mean, plus the gap in precisions."""
    means = gap(a["alpha"] / a["beta"], b["alpha"] / b["beta"])
    return ((a["alpha"] + b["alpha"]) * means + gap(a["alpha"], b["alpha"])) / 2


def gamma_match(a: Stats, b: Stats, share: Array) -> Stats:
    """The Gamma with the mixture's mean and variance."""
    mean = mix(a["alpha"] / a["beta"], b["alpha"] / b["beta"], share)
    mean_a, mean_b = a["alpha"] / a["beta"] / mean, b["alpha"] / b["beta"] / mean  # relative
    within = mix(mean_a**2 / a["alpha"], mean_b**2 / b["alpha"], share)
    alpha = 1 / (within + share * (1 - share) * (mean_a - mean_b) ** 2)
    alpha = np.maximum(alpha, np.maximum(LEAST_COUNT, LEAST_SCALE * mean))
    return {"alpha": alpha, "beta": alpha / mean}


@dataclass(frozen=True)
class GammaPrior(Pair):
    """A pair whose unknown is a rate."""

    alpha0: float
    beta0: float

    def prior_stats(self) -> Stats:
        return {"alpha": self.alpha0, "beta": self.beta0}

    def distance(self, a: Stats, b: Stats) -> Array:
        return gamma_distance(a, b)

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        return gamma_match(a, b, share)
