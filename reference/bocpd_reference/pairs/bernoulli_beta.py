"""Binary data with a Beta prior."""

from typing import Any

import numpy as np
import scipy

from ..families.beta import BetaPrior
from ..pair import Array, Stats


class BernoulliBeta(BetaPrior):
    """`P(1) = alpha / (alpha + beta)`."""

    def update_stats(self, stats: Stats, x: float) -> Stats:
        return {"alpha": stats["alpha"] + x, "beta": stats["beta"] + (1 - x)}

    def predictive_logpdf(self, stats: Stats, x: float) -> Array:
        return np.log(stats["alpha" if x else "beta"] / (stats["alpha"] + stats["beta"]))

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.bernoulli(stats["alpha"] / (stats["alpha"] + stats["beta"]))
