"""Normal-Gamma posteriors: precision tau ~ Gamma(alpha, beta), mean ~ Normal(mu, 1 / kappa tau)."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..pair import LEAST_COUNT, Array, Pair, Stats, gap, mix
from .gamma import gamma_distance, gamma_match


def predictive_scale(stats: Stats) -> Array:
    """`sqrt(beta (kappa + 1) / (alpha kappa))`."""
    return np.sqrt(stats["beta"] / stats["alpha"] * (1 + 1 / stats["kappa"]))


def weighted_update(stats: Stats, x: float, w: Any) -> Stats:
    """The conjugate update for an observation that counts `w` times."""
    kappa, d = stats["kappa"] + w, x - stats["mu"]
    return {
        "mu": stats["mu"] + w * d / kappa,
        "kappa": kappa,
        "alpha": stats["alpha"] + w / 2,
        "beta": stats["beta"] + w * stats["kappa"] * d**2 / (2 * kappa),
    }


@dataclass(frozen=True)
class NormalGammaPrior(Pair):
    """A pair whose unknowns are a location and a scale, and whose predictive is Student's t."""

    mu0: float
    kappa0: float
    alpha0: float
    beta0: float

    @abstractmethod
    def degrees_of_freedom(self, stats: Stats) -> Any:
        """Of the predictive."""

    def prior_stats(self) -> Stats:
        return {"mu": self.mu0, "kappa": self.kappa0, "alpha": self.alpha0, "beta": self.beta0}

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.t(self.degrees_of_freedom(stats), stats["mu"], predictive_scale(stats))

    def level(self, stats: Stats, past: Array) -> Any:
        scale = np.sqrt(stats["beta"] / stats["alpha"] / stats["kappa"])
        return scipy.stats.t(2 * stats["alpha"], stats["mu"], scale)

    def distance(self, a: Stats, b: Stats) -> Array:
        precision = sum(s["kappa"] * s["alpha"] / s["beta"] for s in (a, b))
        location = precision * (a["mu"] - b["mu"]) ** 2 + gap(a["kappa"], b["kappa"])
        return gamma_distance(a, b) + location / 2

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """Matches E[tau], Var[tau], E[tau mean] and E[tau (mean - mu)^2]."""
        merged = gamma_match(a, b, share)
        tau = merged["alpha"] / merged["beta"]
        tilted = np.minimum(share * b["alpha"] / b["beta"] / tau, 1)  # b's share of E[tau]
        between = tau * tilted * (1 - tilted) * (a["mu"] - b["mu"]) ** 2
        kappa = np.maximum(1 / (mix(1 / a["kappa"], 1 / b["kappa"], share) + between), LEAST_COUNT)
        return {"mu": mix(a["mu"], b["mu"], tilted), "kappa": kappa, **merged}
