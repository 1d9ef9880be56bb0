"""Normal data with a Normal-Inverse-Gamma prior."""

from ..families.normal_gamma import NormalGammaPrior, weighted_update
from ..pair import Array, Stats


class GaussianNIG(NormalGammaPrior):
    """Student-t predictive with 2 alpha degrees of freedom."""

    def degrees_of_freedom(self, stats: Stats) -> Array:
        return 2 * stats["alpha"]

    def update_stats(self, stats: Stats, x: float) -> Stats:
        return weighted_update(stats, x, 1.0)
