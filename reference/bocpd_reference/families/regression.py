"""Linear regression of y on u, centred, with a Normal-Inverse-Gamma prior.

y = level + slopes . (u - centre) + noise,  noise ~ Normal(0, s^2),  s^2 ~ InvGamma(alpha, beta)
level ~ Normal(mu, s^2 / kappa),  slopes ~ Normal(slopes, s^2 precision^-1)
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..densities import log_student
from ..pair import Array, Pair, Stats, mix
from .gamma import gamma_distance

AVERAGING_PENALTY = 10.0
"""Averaging scatter matrices, unlike matching moments, ignores the spread between two runs."""


def solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("rij,rj->ri", matrices, vectors)


def outer(weights: Array, vectors: Array) -> Array:
    return np.einsum("r,ri,rj->rij", weights, vectors, vectors)


def fitted(stats: Stats, u: Array) -> Array:
    return stats["mu"] + np.vecdot(stats["slopes"], u - stats["centre"])


def pool(a: Stats, b: Stats, share: Array) -> tuple[Array, Array, Array]:
    """For averaging natural parameters: kappa, b's share of it, and the weight of the means' gap."""
    kappa = mix(a["kappa"], b["kappa"], share)
    tilted = share * b["kappa"] / kappa
    return kappa, tilted, (1 - share) * a["kappa"] * tilted


def regression_distance(a: Stats, b: Stats) -> Array:
    """The gap in noise, plus how badly b's line fits a's data."""
    slopes = a["slopes"] - b["slopes"]
    misfit = a["kappa"] * (fitted(b, a["centre"]) - a["mu"]) ** 2
    misfit = misfit + np.vecdot(slopes, times(a["precision"], slopes))
    tau = (a["alpha"] / a["beta"] + b["alpha"] / b["beta"]) / 2
    return AVERAGING_PENALTY * (gamma_distance(a, b) + tau * misfit)


@dataclass(frozen=True)
class Regression(Pair):
    """A pair that regresses each observation on something known."""

    prior: Stats

    @abstractmethod
    def regressors(self, past: Array) -> Array:
        """`u`, from the last `lags` observations."""

    def prior_stats(self) -> Stats:
        return self.prior

    def _student(self, stats: Stats, past: Array) -> tuple[Array, Array, Array]:
        """The predictive's degrees of freedom, centre and scale."""
        u = self.regressors(past)
        away = u - stats["centre"]
        leverage = 1 / stats["kappa"] + np.vecdot(away, solve(stats["precision"], away))
        scale = np.sqrt(stats["beta"] / stats["alpha"] * (1 + leverage))
        return 2 * stats["alpha"], fitted(stats, u), scale

    def predictive(self, stats: Stats, past: Array) -> Any:
        return scipy.stats.t(*self._student(stats, past))

    def predictive_logpdf(self, stats: Stats, x: Any) -> Array:
        window = np.atleast_1d(x)
        df, centre, scale = self._student(stats, window[:-1])
        return log_student(window[-1] - centre, df, scale)

    def update_stats(self, stats: Stats, x: Any) -> Stats:
        window, kappa = np.atleast_1d(x), stats["kappa"]
        df, centre, scale = self._student(stats, window[:-1])
        error, away = window[-1] - centre, self.regressors(window[:-1]) - stats["centre"]
        shrink = kappa / (kappa + 1)
        precision = stats["precision"] + outer(shrink, away)
        return {
            "mu": stats["mu"] + (window[-1] - stats["mu"]) / (kappa + 1),
            "kappa": kappa + 1,
            "alpha": stats["alpha"] + 0.5,
            "beta": stats["beta"] * (1 + (error / scale) ** 2 / df),
            "centre": stats["centre"] + away / (kappa + 1)[:, None],
            "slopes": stats["slopes"] + solve(precision, away) * (shrink * error)[:, None],
            "precision": precision,
        }

    def distance(self, a: Stats, b: Stats) -> Array:
        return regression_distance(a, b)

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """The weighted mean of the natural parameters, which pools the two runs' data."""
        kappa, tilted, between = pool(a, b, share)
        du, dy = b["centre"] - a["centre"], b["mu"] - a["mu"]
        precision = mix(a["precision"], b["precision"], share) + outer(between, du)
        cross = mix(times(a["precision"], a["slopes"]), times(b["precision"], b["slopes"]), share)
        slopes = solve(precision, cross + (between * dy)[:, None] * du)

        def beta_about_slopes(run: Stats) -> Array:
            off = run["slopes"] - slopes
            return run["beta"] + np.vecdot(off, times(run["precision"], off)) / 2

        beta = mix(beta_about_slopes(a), beta_about_slopes(b), share)
        return {
            "mu": mix(a["mu"], b["mu"], tilted),
            "kappa": kappa,
            "alpha": mix(a["alpha"], b["alpha"], share),
            "beta": beta + between * (dy - np.vecdot(slopes, du)) ** 2 / 2,
            "centre": mix(a["centre"], b["centre"], tilted),
            "slopes": slopes,
            "precision": precision,
        }
