"""Gamma(alpha, beta) posteriors."""

from dataclasses import dataclass

import numpy as np

from ..pair import LEAST_COUNT, LEAST_SCALE, Array, Pair, Stats, gap, mix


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
