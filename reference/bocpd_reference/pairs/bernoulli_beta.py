"""Binary data with a Beta prior."""

from typing import Any

import scipy

from ..densities import log_share_mean
from ..families.beta import BetaPrior, beta_update
from ..pair import Array, Stats


class BernoulliBeta(BetaPrior):
    """`P(1) = alpha / (alpha + beta)`."""

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0) -> Stats:
        return beta_update(stats, x, 1 - x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0) -> Array:
        seen, total = stats["alpha" if x else "beta"], stats["alpha"] + stats["beta"]
        return log_share_mean(seen, total, weight)

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.bernoulli(stats["alpha"] / (stats["alpha"] + stats["beta"]))

    def level(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.beta(stats["alpha"], stats["beta"])
