"""Priors that several models share."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from bocpd_reference import Stats

from ..checks import Floats
from .base import LOCATION, PSEUDOCOUNT, SCALE, VARIANCE, KernelModel, log_uniform


@dataclass(frozen=True)
class AlphaBeta(KernelModel):
    """A prior with two positive hyperparameters."""

    alpha0: float
    beta0: float

    limits: ClassVar = {"alpha0": PSEUDOCOUNT, "beta0": PSEUDOCOUNT}

    def decode(self, columns: Any) -> Stats:
        return {"alpha": columns[0], "beta": columns[1]}

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        return cls(log_uniform(rng), log_uniform(rng))


@dataclass(frozen=True)
class GammaPrior(AlphaBeta):
    """Gamma(alpha0, beta0) on a rate."""

    limits: ClassVar = {"alpha0": PSEUDOCOUNT, "beta0": SCALE}

    @property
    def mean(self) -> float:
        """Of the rate."""
        return self.alpha0 / self.beta0

    @property
    def mode(self) -> float:
        """Of the rate."""
        return max(self.alpha0 - 1, 0) / self.beta0


@dataclass(frozen=True)
class BetaPrior(AlphaBeta):
    """Beta(alpha0, beta0) on a probability."""

    @property
    def mean(self) -> float:
        """Of the probability."""
        return self.alpha0 / (self.alpha0 + self.beta0)

    @property
    def mode(self) -> float:
        """Of the probability; NaN if the density has no single highest point."""
        a, b = self.alpha0 - 1, self.beta0 - 1
        if a == b == 0 or max(a, b) < 0:
            return float("nan")
        return max(a, 0) / (max(a, 0) + max(b, 0)) if max(a, b) else float(a > b)

    @staticmethod
    def weak(successes: Floats, n_trials: int) -> tuple[float, float]:
        """The prior with the data's mean in which the rarer outcome counts once."""
        hits, misses = successes.sum() + 1, (n_trials - successes).sum() + 1
        return float(hits / min(hits, misses)), float(misses / min(hits, misses))


@dataclass(frozen=True)
class NormalGammaPrior(KernelModel):
    """Variance ~ InverseGamma(alpha0, beta0), and level ~ Normal(mu0, variance / kappa0)."""

    mu0: float
    kappa0: float
    alpha0: float
    beta0: float

    limits: ClassVar = {
        "mu0": LOCATION,
        "kappa0": PSEUDOCOUNT,
        "alpha0": PSEUDOCOUNT,
        "beta0": VARIANCE,
    }

    @property
    def mean(self) -> float:
        """Of the level."""
        return self.mu0

    mode = mean

    def _columns(self) -> list[float]:
        return [self.alpha0, self.beta0, self.mu0, self.kappa0]

    def decode(self, columns: Any) -> Stats:
        return {"mu": columns[2], "kappa": columns[3], "alpha": columns[0], "beta": columns[1]}

    def estimates(self, stats: Stats) -> Stats:
        return {"mean": stats["mu"], "sd": (stats["beta"] / stats["alpha"]) ** 0.5}

    def _draw_level_and_sd(self, rng: "np.random.Generator") -> tuple[float, float]:
        sd = np.sqrt(self.beta0 / max(rng.gamma(self.alpha0), 1e-100))
        return rng.normal(self.mu0, sd / np.sqrt(self.kappa0)), sd

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        return cls(rng.normal(), log_uniform(rng), log_uniform(rng), log_uniform(rng))
