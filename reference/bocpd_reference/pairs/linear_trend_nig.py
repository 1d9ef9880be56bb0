"""A straight line in time, with a Normal-Inverse-Gamma prior."""

from typing import Any

import numpy as np

from ..families.regression import Regression
from ..pair import Array, Stats


class LinearTrendNIG(Regression):
    """Time counts from the step about to be observed, so all runs share coordinates."""

    def regressors(self, past: Array, **given: Any) -> Array:
        return np.zeros(1)

    def advance(self, stats: Stats, elapsed: float) -> Stats:
        return {**stats, "centre": stats["centre"] - elapsed}
