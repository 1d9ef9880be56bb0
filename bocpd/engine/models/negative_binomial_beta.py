"""Counts that vary more than Poisson counts do."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats
from ..observations import LARGEST_COUNT
from ..steps import WEIGHTS
from .base import PSEUDOCOUNT, log_uniform
from .families import FACTORIALS, BetaPrior
from .model import Kernel, Stats, Twin
from .poisson_gamma import COUNTS
from .scales import Sample

_NEARLY_POISSON = 1e-2  # the least excess of variance over the mean, as a share of it


def _dispersion(counts: Floats) -> float:
    """`r`, from neighbours: `E (x - x')^2 = 2 mean + 2 mean^2 / r`, whatever the mean is there.

    Each pair counts in units of its own size, and a few changes of level are left out.
    """
    a, b, mean = counts[:-1], counts[1:], counts.mean() + 1 / len(counts)
    excess, products = (a - b) ** 2 - (a + b), 2 * a * b
    unit, size = ((a + b) / 2 + mean) ** 2, np.abs(a - b) / np.sqrt(a + b + 1)
    kept = size <= 6 * (size.mean() if len(a) else 0)
    over, under = ((part / unit)[kept].sum() for part in (excess, products))
    return float(np.clip(under / max(over, 1e-300), 0.01, max(mean, 1) / _NEARLY_POISSON))


@dataclass(frozen=True)
class NegativeBinomialBeta(BetaPrior):
    """`x ~ NegativeBinomial(r, p)`, `p ~ Beta(alpha0, beta0)`: the failures before `r` successes.

    The mean is `m = r (1 - p) / p`, and the variance is `m + m^2 / r`.

    Args:
        alpha0: `r` times the number of observations that the prior is worth.
        beta0: Their sum.
        r: Known, and not necessarily whole. Small values are the most dispersed.
    """

    r: float

    limits: ClassVar = {**BetaPrior.limits, "r": (1e-15, LARGEST_COUNT)}
    support = COUNTS
    inputs = (WEIGHTS,)

    @classmethod
    def from_data(cls, data: Any, r: float | None = None, **inputs: Any) -> Self:
        """A weak prior with the mean of `data`, and by default with its dispersion."""
        counts = Sample.of(cls(1, 1, 1 if r is None else r), data, inputs).values
        r = _dispersion(counts) if r is None else r
        odds = (counts.sum() + 1) / len(counts) / r
        alpha0 = max(2, 1 + 1 / odds)  # the mean is finite, and both counts are at least 1
        alpha0, beta0 = np.clip([alpha0, (alpha0 - 1) * odds], *PSEUDOCOUNT).tolist()
        return cls(alpha0, beta0, r)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        r = float(rng.integers(1, 9)) if rng.random() < 0.5 else log_uniform(rng, 0.3, 30)
        return cls(log_uniform(rng, 2, 20), log_uniform(rng, 1, 20), r)

    def kernel(self) -> Kernel:
        return Kernel("negative_binomial_beta", [self.alpha0, self.beta0], [*FACTORIALS, self.r])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import negative_binomial_beta

        return negative_binomial_beta.NegativeBinomialBeta(self.alpha0, self.beta0, self.r)

    def estimates(self, stats: Stats) -> Stats:
        alpha, beta = stats["alpha"], stats["beta"]
        return {"mean": self.r * beta / alpha, "p": alpha / (alpha + beta)}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        p = max(rng.beta(self.alpha0, self.beta0), 1e-12)
        return rng.negative_binomial(self.r, p, length).astype(float)
