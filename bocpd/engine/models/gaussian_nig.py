"""Normal data with unknown mean and variance."""

from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from ...plumbing.checks import Floats, check_number
from .base import LOCATION, PSEUDOCOUNT, VARIANCE
from .families import NormalGammaPrior, any_real, gamma_ratio
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales

_KNOWN = 1e20  # observations that a known value is worth: no stream moves it by a rounding error


@dataclass(frozen=True)
class GaussianNIG(NormalGammaPrior):
    """`x ~ Normal(m, s^2)`, `m ~ Normal(mu0, s^2 / kappa0)`, `s^2 ~ InverseGamma(alpha0, beta0)`.

    Args:
        mu0: The expected level.
        kappa0: How many observations `mu0` is worth.
        alpha0: Half the number of observations that the variance's prior is worth.
        beta0: `alpha0` times the expected noise variance.
    """

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior at the level, spread and noise of `data`."""
        return cls(*Scales.of(Sample.of(any_real(cls), data, inputs).values).normal_gamma())

    @classmethod
    def known_variance(cls, mu0: float, variance0: float, variance: float) -> Self:
        """`x ~ Normal(m, variance)`, `m ~ Normal(mu0, variance0)`: only the mean changes."""
        noise, spread = (
            check_number(name, value, VARIANCE[0], VARIANCE[1] / _KNOWN)
            for name, value in (("variance", variance), ("variance0", variance0))
        )
        kappa0 = check_number("variance / variance0", noise / spread, *PSEUDOCOUNT)
        return cls(mu0, kappa0, _KNOWN, _KNOWN * noise)

    @classmethod
    def known_mean(cls, mean: float, alpha0: float, beta0: float) -> Self:
        """`x ~ Normal(mean, s^2)`, `s^2 ~ InverseGamma(alpha0, beta0)`: the noise changes."""
        return cls(check_number("mean", mean, *LOCATION), _KNOWN, alpha0, beta0)

    def encode(self, stats: Stats) -> list[Any]:
        return [*super().encode(stats), gamma_ratio(stats["alpha"])]

    def kernel(self) -> Kernel:
        return Kernel("gaussian_nig", self.encode(self._prior()))

    def reference(self) -> Twin:
        from bocpd_reference.pairs import gaussian_nig

        return gaussian_nig.GaussianNIG(*astuple(self))

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return rng.normal(*self._draw_level_and_sd(rng), length)
