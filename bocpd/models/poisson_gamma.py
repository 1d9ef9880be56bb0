"""Counts of events."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from bocpd_reference import Pair, Stats

from ..checks import Floats
from ..observations import LARGEST_COUNT, Support
from .base import Kernel
from .families import GammaPrior
from .scales import observed

_SMALL_COUNT = 40  # the kernel keeps 1 / x! up to here

COUNTS = Support(
    "count",
    0,
    LARGEST_COUNT,
    True,
    "counts are whole numbers from 0 to 1e15; for continuous data use GaussianNIG or GammaGamma",
)


@dataclass(frozen=True)
class PoissonGamma(GammaPrior):
    """`x ~ Poisson(rate)`, `rate ~ Gamma(alpha0, beta0)`.

    Args:
        alpha0: Events that the prior is worth.
        beta0: The exposure, in steps, over which they were seen.
    """

    support = COUNTS

    @classmethod
    def from_data(cls, data: Any) -> Self:
        """An exponential prior with the mean of `data`."""
        counts = observed(data, COUNTS, cls.__name__)
        return cls(1.0, len(counts) / (counts.sum() + 1))

    def kernel(self) -> Kernel:
        return Kernel("poisson_gamma", [self.alpha0, self.beta0], [0] * (_SMALL_COUNT + 1))

    def reference(self) -> Pair:
        from bocpd_reference.pairs import poisson_gamma

        return poisson_gamma.PoissonGamma(self.alpha0, self.beta0)

    def estimates(self, stats: Stats) -> Stats:
        return {"mean": stats["alpha"] / stats["beta"]}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return rng.poisson(rng.gamma(self.alpha0) / self.beta0, length).astype(float)
