"""Normal data with unknown mean and variance."""

from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
from bocpd_reference import Pair

from ..checks import Floats
from .base import Kernel
from .families import NormalGammaPrior
from .scales import scales_of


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
    def from_data(cls, data: Any) -> Self:
        """A weak prior at the level, spread and noise of `data`."""
        return cls(*scales_of(data, cls.__name__).normal_gamma())

    def kernel(self) -> Kernel:
        return Kernel("gaussian_nig", [*self._columns(), 0])

    def reference(self) -> Pair:
        from bocpd_reference.pairs import gaussian_nig

        return gaussian_nig.GaussianNIG(*astuple(self))

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return rng.normal(*self._draw_level_and_sd(rng), length)
