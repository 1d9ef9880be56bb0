"""Normal vectors with a Normal-Inverse-Wishart prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..densities import log_rising
from ..families.regression import outer, pool, regression_distance, solve
from ..pair import Array, Pair, Stats, mix


def _given_earlier(stats: Stats, j: int) -> Stats:
    """Column `j` as a regression on the columns before it."""
    precision, cross = stats["psi"][:, :j, :j], stats["psi"][:, :j, j]
    slopes = solve(precision, cross)
    return {
        "mu": stats["mu"][:, j],
        "kappa": stats["kappa"],
        "alpha": stats["nu"] / 2,
        "beta": (stats["psi"][:, j, j] - np.vecdot(slopes, cross)) / 2,
        "centre": stats["mu"][:, :j],
        "slopes": slopes,
        "precision": precision,
    }


@dataclass(frozen=True)
class MultivariateNIW(Pair):
    """Multivariate t predictive with `nu - d + 1` degrees of freedom."""

    mu0: Array
    kappa0: float
    nu0: float
    psi0: Array

    def prior_stats(self) -> Stats:
        return {"mu": self.mu0, "kappa": self.kappa0, "nu": self.nu0, "psi": self.psi0}

    def update_stats(self, stats: Stats, x: Array) -> Stats:
        kappa, away = stats["kappa"], x - stats["mu"]
        return {
            "mu": stats["mu"] + away / (kappa + 1)[:, None],
            "kappa": kappa + 1,
            "nu": stats["nu"] + 1,
            "psi": stats["psi"] + outer(kappa / (kappa + 1), away),
        }

    def _student(self, stats: Stats) -> tuple[Array, Array]:
        """The predictive's degrees of freedom and shape matrix."""
        df = stats["nu"] - len(self.mu0) + 1
        return df, stats["psi"] * ((1 + 1 / stats["kappa"]) / df)[:, None, None]

    def predictive_logpdf(self, stats: Stats, x: Array) -> Array:
        (df, shape), d, away = self._student(stats), len(x), x - stats["mu"]
        constant = log_rising(df / 2, d / 2) - d / 2 * np.log(np.pi * df)
        square = np.vecdot(away, solve(shape, away))
        return constant - np.linalg.slogdet(shape)[1] / 2 - (df + d) / 2 * np.log1p(square / df)

    def predictive(self, stats: Stats, past: Array) -> Any:
        df, shape = self._student(stats)
        return scipy.stats.t(df[:, None], stats["mu"], np.sqrt(np.linalg.diagonal(shape)))

    def distance(self, a: Stats, b: Stats) -> Array:
        chain = [(_given_earlier(a, j), _given_earlier(b, j)) for j in range(len(self.mu0))]
        return np.sum([regression_distance(*link) for link in chain], axis=0)

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """The weighted mean of the natural parameters, which pools the two runs' data."""
        kappa, tilted, between = pool(a, b, share)
        return {
            "mu": mix(a["mu"], b["mu"], tilted),
            "kappa": kappa,
            "nu": mix(a["nu"], b["nu"], share),
            "psi": mix(a["psi"], b["psi"], share) + outer(between, b["mu"] - a["mu"]),
        }
