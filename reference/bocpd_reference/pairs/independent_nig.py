"""Independent Normal columns, each with a Normal-Inverse-Gamma prior."""

from typing import Any

import numpy as np

from ..pair import Array, Stats
from .gaussian_nig import GaussianNIG


class IndependentNIG(GaussianNIG):
    """Every statistic has a last axis of columns. A missing value leaves its column alone."""

    partial = True

    def update_stats(self, stats: Stats, x: Any, weight: float = 1.0) -> Stats:
        updated = super().update_stats(stats, x, weight)
        return {name: np.where(np.isnan(x), stats[name], updated[name]) for name in stats}

    def predictive_logpdf(self, stats: Stats, x: Any, weight: float = 1.0) -> Array:
        seen = ~np.isnan(x)
        own = {name: values[:, seen] for name, values in stats.items()}
        return super().predictive_logpdf(own, x[seen], weight).sum(axis=1)

    def distance(self, a: Stats, b: Stats) -> Array:
        return super().distance(a, b).sum(axis=1)

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        return super().merge(a, b, share[:, None])
