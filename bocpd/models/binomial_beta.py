"""Successes in a fixed number of trials."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from bocpd_reference import Pair, Stats

from ..checks import Floats, check_number
from ..observations import LARGEST_COUNT, Support
from .base import Kernel, log_uniform
from .families import BetaPrior
from .scales import observed

_FEW_TRIALS = 40  # the kernel keeps C(n, x) for up to this many


@dataclass(frozen=True)
class BinomialBeta(BetaPrior):
    """`x ~ Binomial(n_trials, p)`, `p ~ Beta(alpha0, beta0)`.

    Args:
        alpha0: Successes that the prior is worth.
        beta0: Failures that it is worth.
        n_trials: Trials at each step.
    """

    n_trials: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if check_number("n_trials", self.n_trials, 1, LARGEST_COUNT) % 1:
            raise ValueError(f"n_trials is {self.n_trials}: give a whole number")
        self._set("n_trials", int(self.n_trials))

    @property
    def support(self) -> Support:
        remedy = f"successes are whole numbers from 0 to n_trials, which is {self.n_trials}"
        return Support("trials", 0, self.n_trials, True, remedy)

    @classmethod
    def from_data(cls, data: Any, n_trials: int) -> Self:
        """A weak prior with the mean of `data`, which cannot tell `n_trials`."""
        successes = observed(data, cls(1, 1, n_trials).support, cls.__name__)
        return cls(*cls.weak(successes, n_trials), n_trials)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        return cls(log_uniform(rng), log_uniform(rng), round(log_uniform(rng, 2, 400)))

    def kernel(self) -> Kernel:
        constants = [self.n_trials] + [0] * (_FEW_TRIALS + 1)
        return Kernel("binomial_beta", [self.alpha0, self.beta0], constants)

    def reference(self) -> Pair:
        from bocpd_reference.pairs import binomial_beta

        return binomial_beta.BinomialBeta(self.alpha0, self.beta0, self.n_trials)

    def estimates(self, stats: Stats) -> Stats:
        p = stats["alpha"] / (stats["alpha"] + stats["beta"])
        return {"mean": self.n_trials * p, "p": p}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return rng.binomial(self.n_trials, rng.beta(self.alpha0, self.beta0), length).astype(float)
