"""Counts of events."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...plumbing.checks import Floats
from ..observations import LARGEST_COUNT, Support
from ..steps import EXPOSURE, WEIGHTS
from .base import SCALE
from .families import FACTORIALS, GammaPrior
from .model import Kernel, Stats, Twin
from .scales import Sample

COUNTS = Support(
    "count",
    0,
    LARGEST_COUNT,
    True,
    "counts are whole numbers from 0 to 1e15; for continuous data use GaussianNIG or GammaGamma",
)


@dataclass(frozen=True)
class PoissonGamma(GammaPrior):
    """`x ~ Poisson(rate * exposure)`, `rate ~ Gamma(alpha0, beta0)`.

    A step's `exposure=` is 1 unless it brings one.

    Args:
        alpha0: Events that the prior is worth.
        beta0: The exposure over which they were seen.
    """

    support = COUNTS
    inputs = (EXPOSURE, WEIGHTS)

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """An exponential prior with the rate of `data`."""
        sample = Sample.of(cls(1, 1), data, inputs)
        return cls(1.0, max(sample.input.sum() / (sample.values.sum() + 1), SCALE[0]))

    def kernel(self) -> Kernel:
        return Kernel("poisson_gamma", [self.alpha0, self.beta0], FACTORIALS)

    def reference(self) -> Twin:
        from bocpd_reference.pairs import poisson_gamma

        return poisson_gamma.PoissonGamma(self.alpha0, self.beta0)

    def estimates(self, stats: Stats) -> Stats:
        return {"mean": stats["alpha"] / stats["beta"]}

    def draw_segment(
        self, rng: "np.random.Generator", length: int, past: Floats, exposure: Any = 1.0
    ) -> Floats:
        return rng.poisson(rng.gamma(self.alpha0) / self.beta0 * exposure, length).astype(float)
