"""A level or a line in AR(1) noise, whose coefficient is known and the same for every run."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..families.regression import (
    Regression,
    regression_logpdf,
    regression_student,
    regression_update,
)
from ..pair import Array, Stats

_LAST = "seen", "last", "since"


@dataclass(frozen=True)
class CorrelatedNIG(Regression):
    """With `rho = phi^(time since the run's last value)`, or 0 before its first value,

    y = (x - rho last) / (1 - rho) = level + slope u + noise,  u = rho since / (1 - rho)

    where the noise is independent, with `(1 + rho) / (1 - rho)` times the variance of `x`.
    """

    phi: float

    def prior_stats(self) -> Stats:
        return self.prior | {"seen": 0.0, "last": self.prior["mu"], "since": 0.0}

    def _rho(self, stats: Stats) -> Array:
        """Values at one time would have to be equal, so they count as a step apart."""
        apart = np.where(stats["since"] > 1e-9, stats["since"], 1.0)
        return stats["seen"] * np.minimum(self.phi**apart, 1 - 1e-12)

    def _row(self, stats: Stats, x: float) -> tuple[Array, Array, Array, Array]:
        """`rho`, `u`, `y` and the noise. With no slope, `u` is empty."""
        rho = self._rho(stats)
        u = (rho * stats["since"] / (1 - rho))[:, None][:, : len(self.prior["slopes"])]
        return rho, u, x + rho / (1 - rho) * (x - stats["last"]), (1 + rho) / (1 - rho)

    def predictive(self, stats: Stats, past: Array, **given: Any) -> Any:
        rho, u, _, noise = self._row(stats, 0.0)
        df, centre, scale = regression_student(stats, u, noise)
        return scipy.stats.t(df, centre + rho * (stats["last"] - centre), (1 - rho) * scale)

    def level(self, stats: Stats, past: Array, **given: Any) -> Any:
        return scipy.stats.t(*regression_student(stats, 0 * stats["centre"], noise=0))

    def predictive_logpdf(self, stats: Stats, x: Any, weight: float = 1.0, **given: Any) -> Array:
        rho, u, y, noise = self._row(stats, x)
        return regression_logpdf(stats, u, y, weight, noise) - weight * np.log1p(-rho)

    def update_stats(self, stats: Stats, x: Any, weight: float = 1.0, **given: Any) -> Stats:
        _, u, y, noise = self._row(stats, x)
        last = {name: np.full(len(y), v) for name, v in zip(_LAST, (1.0, x, 0.0), strict=True)}
        return regression_update(stats, u, y, weight, noise) | last

    def advance(self, stats: Stats, elapsed: float) -> Stats:
        return {**stats, "centre": stats["centre"] - elapsed, "since": stats["since"] + elapsed}

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """Runs that have seen a value all saw the same one last. The heavier one decides."""
        return super().merge(a, b, share) | {name: a[name].copy() for name in _LAST}
