"""Binary outcomes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...plumbing.checks import Floats
from ..observations import Support
from ..steps import WEIGHTS
from .families import BetaPrior
from .model import Kernel, Stats, Twin
from .scales import Sample

BINARY = Support("binary", 0, 1, True, "outcomes are 0 or 1; for k of N trials use BinomialBeta")


@dataclass(frozen=True)
class BernoulliBeta(BetaPrior):
    """`P(x = 1) = p`, `p ~ Beta(alpha0, beta0)`.

    Args:
        alpha0: Ones that the prior is worth.
        beta0: Zeros that it is worth.
    """

    support = BINARY
    inputs = (WEIGHTS,)

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior with the mean of `data`."""
        return cls(*cls.weak(Sample.of(cls(1, 1), data, inputs).values, 1))

    def kernel(self) -> Kernel:
        return Kernel("bernoulli_beta", [self.alpha0, self.beta0])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import bernoulli_beta

        return bernoulli_beta.BernoulliBeta(self.alpha0, self.beta0)

    def estimates(self, stats: Stats) -> Stats:
        return {"mean": stats["alpha"] / (stats["alpha"] + stats["beta"])}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return rng.binomial(1, rng.beta(self.alpha0, self.beta0), length).astype(float)
