"""Normal vectors with a Normal-Inverse-Wishart prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..densities import log_rising
from ..families.regression import (
    last_on_earlier,
    pool,
    regression_distance,
    root_of_sum,
    squared,
    whiten,
)
from ..pair import Array, Pair, Stats, mix


def _given_earlier(stats: Stats, j: int) -> Stats:
    """Column `j` as a regression on the columns before it."""
    level = {"mu": stats["mu"][:, j], "centre": stats["mu"][:, :j], "kappa": stats["kappa"]}
    return level | {"alpha": stats["nu"] / 2} | last_on_earlier(stats["root"][:, : j + 1, : j + 1])


@dataclass(frozen=True)
class MultivariateNIW(Pair):
    """Multivariate t predictive with `nu - d + 1` degrees of freedom. `Psi = root' root`."""

    mu0: Array
    kappa0: float
    nu0: float
    psi0: Array

    def prior_stats(self) -> Stats:
        root = np.linalg.cholesky(self.psi0).T
        return {"mu": self.mu0, "kappa": self.kappa0, "nu": self.nu0, "root": root}

    def update_stats(self, stats: Stats, x: Array) -> Stats:
        kappa, away = stats["kappa"], x - stats["mu"]
        return {
            "mu": stats["mu"] + away / (kappa + 1)[:, None],
            "kappa": kappa + 1,
            "nu": stats["nu"] + 1,
            "root": root_of_sum((1, stats["root"]), (kappa / (kappa + 1), away)),
        }

    def _student(self, stats: Stats) -> tuple[Array, Array]:
        """The predictive's degrees of freedom, and the root of its shape matrix."""
        df = stats["nu"] - len(self.mu0) + 1
        return df, stats["root"] * np.sqrt((1 + 1 / stats["kappa"]) / df)[:, None, None]

    def predictive_logpdf(self, stats: Stats, x: Array) -> Array:
        (df, root), d = self._student(stats), len(x)
        constant = log_rising(df / 2, d / 2) - d / 2 * np.log(np.pi * df)
        volume = np.log(np.linalg.diagonal(root)).sum(axis=1)
        square = squared(whiten(root, x - stats["mu"]))
        return constant - volume - (df + d) / 2 * np.log1p(square / df)

    def predictive(self, stats: Stats, past: Array) -> Any:
        df, root = self._student(stats)
        return scipy.stats.t(df[:, None], stats["mu"], np.linalg.norm(root, axis=1))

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
            "root": root_of_sum(
                (1 - share, a["root"]), (share, b["root"]), (between, b["mu"] - a["mu"])
            ),
        }
