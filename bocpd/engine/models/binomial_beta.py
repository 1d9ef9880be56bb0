"""Successes in a known number of trials."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ...plumbing.checks import Floats, check_number
from ..observations import LARGEST_COUNT, Support
from ..steps import TRIALS, WEIGHTS, Input
from .base import log_uniform
from .families import FACTORIALS, BetaPrior
from .model import Kernel, Stats, Twin
from .scales import Sample

_SUCCESSES = Support("trials", 0, LARGEST_COUNT, True, "successes are whole numbers from 0 to 1e15")


@lru_cache(256)
def _inputs(n_trials: int | None) -> tuple[Input, ...]:
    return replace(TRIALS, default=n_trials), WEIGHTS


@dataclass(frozen=True)
class BinomialBeta(BetaPrior):
    """`x ~ Binomial(trials, p)`, `p ~ Beta(alpha0, beta0)`.

    Args:
        alpha0: Successes that the prior is worth.
        beta0: Failures that it is worth.
        n_trials: Trials at a step that brings no `trials=`. Without it, every step must.
    """

    n_trials: int | None = None

    widest_support = _SUCCESSES

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_trials is not None:
            if check_number("n_trials", self.n_trials, 1, LARGEST_COUNT) % 1:
                raise ValueError(f"n_trials is {self.n_trials}: give a whole number")
            self._set("n_trials", int(self.n_trials))

    @property
    def inputs(self) -> tuple[Input, ...]:
        return _inputs(self.n_trials)

    @property
    def support(self) -> Support:
        if self.n_trials is None:
            return _SUCCESSES
        remedy = f"successes are whole numbers from 0 to n_trials, which is {self.n_trials}"
        return Support("trials", 0, self.n_trials, True, remedy)

    @classmethod
    def from_data(cls, data: Any, n_trials: int | None = None, **inputs: Any) -> Self:
        """A weak prior with the share of successes in `data`. It needs `n_trials` or `trials=`."""
        sample = Sample.of(cls(1, 1, n_trials), data, inputs)
        return cls(*cls.weak(sample.values, sample.input[:, 0]), n_trials)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        return cls(log_uniform(rng), log_uniform(rng), round(log_uniform(rng, 2, 400)))

    def kernel(self) -> Kernel:
        return Kernel("binomial_beta", [self.alpha0, self.beta0], FACTORIALS)

    def reference(self) -> Twin:
        from bocpd_reference.pairs import binomial_beta

        return binomial_beta.BinomialBeta(self.alpha0, self.beta0, self.n_trials)

    def estimates(self, stats: Stats) -> Stats:
        """`mean` is for `n_trials` trials, or else for one."""
        p = stats["alpha"] / (stats["alpha"] + stats["beta"])
        return {"mean": (self.n_trials or 1) * p, "p": p}

    def draw_segment(
        self, rng: "np.random.Generator", length: int, past: Floats, trials: Any = None
    ) -> Floats:
        n = np.asarray(self.n_trials if trials is None else trials, dtype=np.int64)
        return rng.binomial(n, rng.beta(self.alpha0, self.beta0), length).astype(float)
