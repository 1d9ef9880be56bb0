"""Beta(alpha, beta) posteriors."""

from dataclasses import dataclass

import numpy as np

from ..pair import LEAST_COUNT, Array, Pair, Stats, gap, mix


def _moments(stats: Stats) -> tuple[Array, Array, Array]:
    """The means of p and of 1 - p, and the count."""
    n = stats["alpha"] + stats["beta"]
    return stats["alpha"] / n, stats["beta"] / n, n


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
