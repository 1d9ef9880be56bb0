"""Linear regression of y on u, centred, with a Normal-Inverse-Gamma prior.

y = level + slopes . (u - centre) + noise,  noise ~ Normal(0, s^2),  s^2 ~ InvGamma(alpha, beta)
level ~ Normal(mu, s^2 / kappa),  slopes ~ Normal(slopes, s^2 (R' R)^-1)

The precision is held as its triangular root R: as a sum of squares, one outlier would swamp it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..densities import log_normal_mean
from ..pair import Array, Pair, Stats
from .scatter import Scatter, root_of_sum


def solve(root: Array, vectors: Array) -> Array:
    """`R^-1 v` for each run."""
    return np.linalg.solve(root, vectors[..., None])[..., 0]


def whiten(root: Array, vectors: Array) -> Array:
    """`R'^-1 v`, whose squared length is `v' (R' R)^-1 v`. Reversed, `R'` is upper triangular."""
    return solve(root.mT[:, ::-1, ::-1], vectors[:, ::-1])[:, ::-1]


def times(root: Array, vectors: Array) -> Array:
    return np.einsum("rij,rj->ri", root, vectors)


def squared(vectors: Array) -> Array:
    return np.vecdot(vectors, vectors)


def with_target(run: Stats) -> Array:
    """The root of the scatter of (u, y): `[[R, R slopes], [0, sqrt(2 beta)]]`."""
    root = np.pad(run["root"], [(0, 0), (0, 1), (0, 1)])
    root[:, :, -1] = np.c_[times(run["root"], run["slopes"]), np.sqrt(2 * run["beta"])]
    return root


def last_on_earlier(root: Array) -> Stats:
    """From the root of a scatter matrix, the regression of its last variable on the others."""
    earlier = root[:, :-1, :-1]
    return {
        "beta": root[:, -1, -1] ** 2 / 2,
        "slopes": solve(earlier, root[:, :-1, -1]),
        "root": earlier,
    }


def fitted(stats: Stats, u: Array) -> Array:
    return stats["mu"] + np.vecdot(stats["slopes"], u - stats["centre"])


def _scatter(run: Stats) -> Scatter:
    return Scatter(run["alpha"], run["kappa"], np.c_[run["centre"], run["mu"]], with_target(run), 1)


def leverage(stats: Stats, u: Array) -> Array:
    """The variance of `fitted`, in units of the noise variance."""
    away = whiten(stats["root"], u - stats["centre"])
    return 1 / stats["kappa"] + squared(away.clip(-1e140, 1e140))  # no farther run has any weight


def regression_student(stats: Stats, u: Array, noise: Any = 1.0) -> tuple[Array, Array, Array]:
    """The degrees of freedom, centre and scale of a `y` with `noise` times the usual variance."""
    scale = np.sqrt(stats["beta"] / stats["alpha"] * (noise + leverage(stats, u)))
    return 2 * stats["alpha"], fitted(stats, u), scale


def regression_logpdf(stats: Stats, u: Array, y: Any, weight: float, noise: Any = 1.0) -> Array:
    error, doubt = y - fitted(stats, u), leverage(stats, u) / noise
    return log_normal_mean(error, stats["alpha"], stats["beta"] * noise, doubt, weight)


def regression_update(stats: Stats, u: Array, y: Any, weight: float, noise: Any = 1.0) -> Stats:
    count, kappa = weight / noise, stats["kappa"]
    error, away = y - fitted(stats, u), u - stats["centre"]
    share, shrink = count / (kappa + count), count * kappa / (kappa + count)
    # The errors regress on u with the change in the slopes, which is 0 before this one.
    scatter = with_target(stats | {"slopes": 0 * stats["slopes"]})
    moved = last_on_earlier(root_of_sum((1, scatter), (shrink, np.c_[away, error])))
    return {
        "mu": stats["mu"] + (y - stats["mu"]) * share,
        "kappa": kappa + count,
        "alpha": stats["alpha"] + weight / 2,
        "beta": moved["beta"],
        "centre": stats["centre"] + away * share[:, None],
        "slopes": stats["slopes"] + moved["slopes"],
        "root": moved["root"],
    }


@dataclass(frozen=True)
class Regression(Pair):
    """A pair that regresses each observation on something known."""

    prior: Stats

    def regressors(self, past: Array, **given: Any) -> Array:
        """`u`, from the last `lags` observations and the step's inputs."""
        return np.empty(0)

    def prior_stats(self) -> Stats:
        return self.prior

    def predictive(self, stats: Stats, past: Array, **given: Any) -> Any:
        return scipy.stats.t(*regression_student(stats, self.regressors(past, **given)))

    def level(self, stats: Stats, past: Array, **given: Any) -> Any:
        """A missing regressor counts at the run's average."""
        u = self.regressors(past, **given)
        u = np.where(np.isnan(u), stats["centre"], u)
        return scipy.stats.t(*regression_student(stats, u, noise=0))

    def predictive_logpdf(self, stats: Stats, x: Any, weight: float = 1.0, **given: Any) -> Array:
        window = np.atleast_1d(x)
        return regression_logpdf(stats, self.regressors(window[:-1], **given), window[-1], weight)

    def update_stats(self, stats: Stats, x: Any, weight: float = 1.0, **given: Any) -> Stats:
        window = np.atleast_1d(x)
        return regression_update(stats, self.regressors(window[:-1], **given), window[-1], weight)

    def distance(self, a: Stats, b: Stats) -> Array:
        return _scatter(a).distance(_scatter(b))

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        m = _scatter(a).merge(_scatter(b), share)
        level = {"mu": m.means[:, -1], "kappa": m.kappa, "alpha": m.alpha}
        return level | {"centre": m.means[:, :-1]} | last_on_earlier(m.root)
