"""Normal vectors with a Normal-Inverse-Wishart prior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..densities import log_rising
from ..families.regression import squared, whiten
from ..families.scatter import Scatter, root_of_sum
from ..pair import Array, Pair, Stats


def _scatter(run: Stats) -> Scatter:
    return Scatter(run["nu"] / 2, run["kappa"], run["mu"], run["root"], run["mu"].shape[1])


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

    def update_stats(self, stats: Stats, x: Array, weight: float = 1.0) -> Stats:
        kappa, away = stats["kappa"], x - stats["mu"]
        return {
            "mu": stats["mu"] + away * (weight / (kappa + weight))[:, None],
            "kappa": kappa + weight,
            "nu": stats["nu"] + weight,
            "root": root_of_sum((1, stats["root"]), (weight * kappa / (kappa + weight), away)),
        }

    def predictive_logpdf(self, stats: Stats, x: Array, weight: float = 1.0) -> Array:
        """The ratio of the posterior's normaliser to the prior's."""
        kappa, nu, root, d = stats["kappa"], stats["nu"], stats["root"], len(x)
        gammas = log_rising((nu[:, None] - np.arange(d)) / 2, weight / 2).sum(axis=1)
        volume = np.log(np.sqrt(np.pi) * np.linalg.diagonal(root)).sum(axis=1)
        square = squared(whiten(root, x - stats["mu"])) / (1 / weight + 1 / kappa)
        growth = d / 2 * np.log1p(weight / kappa) + (nu + weight) / 2 * np.log1p(square)
        return gammas - weight * volume - growth

    def _marginals(self, stats: Stats, noise: float) -> Any:
        df = (stats["nu"] - len(self.mu0) + 1)[:, None]
        spread = np.sqrt((noise + 1 / stats["kappa"][:, None]) / df)
        return scipy.stats.t(df, stats["mu"], spread * np.linalg.norm(stats["root"], axis=1))

    def predictive(self, stats: Stats, past: Array) -> Any:
        return self._marginals(stats, noise=1)

    def level(self, stats: Stats, past: Array) -> Any:
        return self._marginals(stats, noise=0)

    def distance(self, a: Stats, b: Stats) -> Array:
        return _scatter(a).distance(_scatter(b))

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        m = _scatter(a).merge(_scatter(b), share)
        return {"mu": m.means, "kappa": m.kappa, "nu": 2 * m.alpha, "root": m.root}
