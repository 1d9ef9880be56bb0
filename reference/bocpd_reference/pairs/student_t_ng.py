"""Student-t data as a scale mixture of Normals. Not exactly conjugate."""

from dataclasses import dataclass
from typing import Any

from ..densities import log_student
from ..families.normal_gamma import NormalGammaPrior, predictive_scale, weighted_update
from ..pair import Array, Stats


@dataclass(frozen=True)
class StudentTNG(NormalGammaPrior):
    """Each observation is weighted once, by its expected precision."""

    nu: Any

    def degrees_of_freedom(self, stats: Stats) -> Any:
        return self.nu

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0) -> Array:
        return weight * log_student(x - stats["mu"], self.nu, predictive_scale(stats))

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0) -> Stats:
        d, beta = x - stats["mu"], stats["beta"]
        w = (self.nu + 1) * beta / (self.nu * beta + d**2 * stats["alpha"])
        return weighted_update(stats, x, weight * w)
