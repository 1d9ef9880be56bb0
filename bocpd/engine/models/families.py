"""Priors that several models share."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from bocpd_kernels import vector_math

from ...plumbing.checks import Floats
from ..steps import WEIGHTS
from .base import LOCATION, PSEUDOCOUNT, SCALE, VARIANCE, KernelModel, log_uniform
from .model import Stats

FACTORIALS = (0.0,) * 41
"""Room among a kernel's constants for `tabulate_factorials`."""


def normal_gamma_stats(columns: Any) -> Stats:
    return {"mu": columns[2], "kappa": columns[3], "alpha": columns[0], "beta": columns[1]}


def normal_gamma_columns(stats: Stats) -> list[Any]:
    return [stats["alpha"], stats["beta"], stats["mu"], stats["kappa"]]


def gamma_ratio(alpha: Any) -> Any:
    """`(Gamma(alpha + 1/2) / Gamma(alpha))^2`, which a kernel fills in for its prior."""
    return 0.0 if type(alpha) is float else vector_math("half_step_squared", alpha)


def any_real(kind: Any, *more: Any) -> Any:
    """A model of a Normal-Gamma `kind` whose support holds every real value, to read data with."""
    return kind(0, 1, 1, VARIANCE[1], *more)


@dataclass(frozen=True)
class AlphaBeta(KernelModel):
    """A prior with two positive hyperparameters."""

    alpha0: float
    beta0: float

    limits: ClassVar = {"alpha0": PSEUDOCOUNT, "beta0": PSEUDOCOUNT}

    def decode(self, columns: Any) -> Stats:
        return {"alpha": columns[0], "beta": columns[1]}

    def encode(self, stats: Stats) -> list[Any]:
        return [stats["alpha"], stats["beta"]]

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
    def weak(successes: Floats, trials: Any) -> tuple[float, float]:
        """The prior with the data's mean in which the rarer outcome counts once."""
        hits, misses = successes.sum() + 1, (trials - successes).sum() + 1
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

    inputs = (WEIGHTS,)

    def _prior(self) -> Stats:
        return {"mu": self.mu0, "kappa": self.kappa0, "alpha": self.alpha0, "beta": self.beta0}

    def decode(self, columns: Any) -> Stats:
        return normal_gamma_stats(columns)

    def encode(self, stats: Stats) -> list[Any]:
        return normal_gamma_columns(stats)

    def estimates(self, stats: Stats) -> Stats:
        return {"mean": stats["mu"], "sd": (stats["beta"] / stats["alpha"]) ** 0.5}

    def _draw_level_and_sd(self, rng: "np.random.Generator") -> tuple[float, float]:
        sd = np.sqrt(self.beta0 / max(rng.gamma(self.alpha0), 1e-100))
        return rng.normal(self.mu0, sd / np.sqrt(self.kappa0)), sd

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        return cls(rng.normal(), log_uniform(rng), log_uniform(rng), log_uniform(rng))
