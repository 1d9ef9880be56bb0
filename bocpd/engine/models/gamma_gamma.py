"""Durations, and other positive amounts."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats
from ..observations import LARGEST_VALUE, Support
from ..steps import WEIGHTS
from .base import SCALE, log_uniform
from .families import GammaPrior
from .model import Kernel, Stats, Twin
from .scales import Sample


@dataclass(frozen=True)
class GammaGamma(GammaPrior):
    """`x ~ Gamma(shape, rate)`, `rate ~ Gamma(alpha0, beta0)`.

    Args:
        alpha0: `shape` times the number of observations that the prior is worth.
        beta0: Their sum.
        shape: Known. 1 is exponential; the coefficient of variation is `shape^-1/2`.
    """

    shape: float = 1.0

    limits: ClassVar = {**GammaPrior.limits, "shape": (1e-15, 1e15)}
    inputs = (WEIGHTS,)

    @property
    def support(self) -> Support:
        if self.shape == 1:
            return Support("positive", 0, LARGEST_VALUE, False, "values must be from 0 to 1e100")
        remedy = (
            f"values must be above 0 and at most 1e100, since with shape {self.shape:g} the "
            f"density at zero is {'0' if self.shape > 1 else 'infinite'}; "
            "only shape 1 allows a zero"
        )
        return Support("positive", math.ulp(0), LARGEST_VALUE, False, remedy)

    @classmethod
    def from_data(cls, data: Any, shape: float = 1.0, **inputs: Any) -> Self:
        """An exponential prior on the rate, at the scale of `data`."""
        values = Sample.of(cls(1, 1, shape), data, inputs).values
        typical = np.median(values) or values.mean() or 1.0
        return cls(1.0, float(np.clip(typical / shape, *SCALE)), shape)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        shape = 1.0 if rng.random() < 0.4 else log_uniform(rng, 0.3, 30)
        return cls(log_uniform(rng), log_uniform(rng), shape)

    def kernel(self) -> Kernel:
        return Kernel("gamma_gamma", [self.alpha0, self.beta0], [self.shape, 0])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import gamma_gamma

        return gamma_gamma.GammaGamma(self.alpha0, self.beta0, self.shape)

    def estimates(self, stats: Stats) -> Stats:
        rate = stats["alpha"] / stats["beta"]
        return {"mean": self.shape / rate, "rate": rate}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        values = rng.gamma(self.shape, self.beta0 / max(rng.gamma(self.alpha0), 1e-100), length)
        return np.clip(values, self.support.lower, self.support.upper)
