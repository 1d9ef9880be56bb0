"""Categories with a Dirichlet prior: independent draws, or a Markov chain."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..densities import log_share_mean
from ..pair import LEAST_COUNT, Array, Pair, Stats, gap, mix


def _moments(stats: Stats) -> tuple[Array, Array, Array]:
    """Each row's mean shares, its count, and the sum of the shares' variances."""
    n = stats["alpha"].sum(axis=2)
    p = stats["alpha"] / n[..., None]
    others = p @ (1 - np.eye(p.shape[2]))  # 1 - p, with no cancellation
    return p, n, (p * others).sum(axis=2) / (n + 1)


@dataclass(frozen=True)
class CategoricalDirichlet(Pair):
    """`alpha` has a row of counts for each previous category, or one row if there is no lag."""

    alpha0: Array
    lags: int = 0

    def prior_stats(self) -> Stats:
        return {"alpha": self.alpha0}

    def _row(self, past: Array) -> int:
        return int(past[0]) if self.lags else 0

    def update_stats(self, stats: Stats, x: Any, weight: float = 1.0) -> Stats:
        window, alpha = np.atleast_1d(x), stats["alpha"].copy()
        alpha[:, self._row(window), int(window[-1])] += weight
        return {"alpha": alpha}

    def predictive_logpdf(self, stats: Stats, x: Any, weight: float = 1.0) -> Array:
        window = np.atleast_1d(x)
        counts = stats["alpha"][:, self._row(window)]
        return log_share_mean(counts[:, int(window[-1])], counts.sum(axis=1), weight)

    def components(self, stats: Stats, past: Array) -> Array:
        counts = stats["alpha"][:, self._row(past)]
        return counts / counts.sum(axis=1, keepdims=True)

    def predictive(self, stats: Stats, past: Array) -> Any:
        """Each component is sure of its own category."""
        codes = np.arange(self.alpha0.shape[1])
        return scipy.stats.randint(codes, codes + 1)

    def level(self, stats: Stats, past: Array) -> Any:
        """The Beta with the mean and variance of the mean code. With no lag known, rows pool."""
        known = self.lags and not np.isnan(past[0])
        counts = stats["alpha"][:, self._row(past)] if known else stats["alpha"].sum(axis=1)
        n, u = counts.sum(axis=1), np.linspace(0, 1, counts.shape[1])
        mean = counts @ u / n
        variance = np.vecdot(counts, (u - mean[:, None]) ** 2) / n / (n + 1)
        worth = mean * (1 - mean) / variance - 1
        return scipy.stats.beta(worth * mean, worth * (1 - mean), scale=len(u) - 1)

    def distance(self, a: Stats, b: Stats) -> Array:
        """The gap in each share, times the precision of its logarithm, plus the gap in counts."""
        (pa, na, _), (pb, nb, _) = _moments(a), _moments(b)
        shares = ((a["alpha"] + b["alpha"]) * gap(pa, pb)).sum(axis=2)
        return (shares + (pa.shape[2] - 1) * gap(na, nb)).sum(axis=1) / 2

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """The Dirichlet with the mixture's means and total variance."""
        (pa, na, var_a), (pb, nb, var_b) = _moments(a), _moments(b)
        between = (share * (1 - share))[:, None] * ((pa - pb) ** 2).sum(axis=2)
        n = mix(na * var_a, nb * var_b, share) / (mix(var_a, var_b, share) + between)
        return {"alpha": np.maximum(n[..., None] * mix(pa, pb, share), LEAST_COUNT)}
