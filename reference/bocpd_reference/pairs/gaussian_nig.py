"""Normal data with a Normal-Inverse-Gamma prior."""

from ..densities import log_normal_mean
from ..families.normal_gamma import NormalGammaPrior, weighted_update
from ..pair import Array, Stats


class GaussianNIG(NormalGammaPrior):
    """Student-t predictive with 2 alpha degrees of freedom."""

    def degrees_of_freedom(self, stats: Stats) -> Array:
        return 2 * stats["alpha"]

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0) -> Stats:
        return weighted_update(stats, x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0) -> Array:
        error, leverage = x - stats["mu"], 1 / stats["kappa"]
        return log_normal_mean(error, stats["alpha"], stats["beta"], leverage, weight)
