"""Series that depend on their own recent values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats, check_integer, check_numbers
from ..observations import Support, near
from .base import LOCATION, VARIANCE, log_uniform
from .families import any_real
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales
from .scatter import Regression, check_matrix, root_of


@dataclass(frozen=True)
class AutoregressiveNIG(Regression):
    """`x_t = level + sum_k phi_k (x_{t-k} - lag_mean0_k) + noise`.

    The level and the noise variance `s^2` have `GaussianNIG`'s prior, and
    `phi ~ Normal(phi0, s^2 phi_precision0^-1)`. Lags cross changepoints. A step whose lags are
    missing counts as missing, and so do the first `order` steps.

    Args:
        order: The number of lags, at most 64.
        phi0: The expected coefficients, from lag 1 on.
        phi_precision0: A number, a diagonal or a matrix. By default `beta0 / alpha0`, which gives
            each coefficient a prior sd of about 1 in any units.
        lag_mean0: By default `mu0`.
    """

    order: int = 1
    phi0: float | Sequence[float] = 0.0
    phi_precision0: Any = None
    lag_mean0: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        order = check_integer("order", self.order, 1, lib.BOCPD_MAX_WIDTH)
        self._set("order", order)
        self._set("lags", order)
        self._set("phi0", check_numbers("phi0", self.phi0, -1e30, 1e30, order))
        if self.phi_precision0 is not None:
            self._set("phi_precision0", check_matrix("phi_precision0", self.phi_precision0, order))
        if self.lag_mean0 is not None:
            self._set("lag_mean0", check_numbers("lag_mean0", self.lag_mean0, *LOCATION, order))

    @property
    def support(self) -> Support:
        return near((self.mu0,), min(self.beta0, self.beta0 / self.alpha0))

    @classmethod
    def from_data(cls, data: Any, order: int = 1, **inputs: Any) -> Self:
        """A weak prior at the level, spread and noise of `data`."""
        values = Sample.of(any_real(cls), data, inputs).values
        return cls(*Scales.of(values).normal_gamma(), order)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        order = int(rng.integers(1, 4))
        level = replace(super().random(rng), alpha0=log_uniform(rng, 3, 30))
        precision = 100 * level.beta0 / level.alpha0 * (np.eye(order) + rng.random())
        phi = rng.normal(0, 0.15, order).tolist()  # small, so that draws do not explode
        return replace(level, order=order, phi0=phi, phi_precision0=precision)

    @property
    def _slopes(self) -> int:
        return self.order

    def _slope_prior(self) -> Stats:
        unit = np.clip(self.beta0 / self.alpha0, *VARIANCE) * np.eye(self.order)
        return {
            "centre": self.lag_mean0 or [self.mu0] * self.order,
            "slopes": self.phi0,
            "root": root_of(self.phi_precision0 or unit),
        }

    def _slope_hyperparameters(self, centre: Floats, slopes: Floats, precision: Floats) -> Stats:
        return {"phi0": slopes, "phi_precision0": precision, "lag_mean0": centre}

    def kernel(self) -> Kernel:
        return Kernel("autoregressive_nig", self.encode(self._prior()))

    def reference(self) -> Twin:
        from bocpd_reference.pairs import autoregressive_nig

        return autoregressive_nig.AutoregressiveNIG(self._prior(), self.order)

    def estimates(self, stats: Stats) -> Stats:
        """`mean` is the run's average, and `sd` is that of the innovations."""
        phi = {f"phi{k + 1}": stats["slopes"][..., k] for k in range(self.order)}
        return super().estimates(stats) | phi

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        """The prior allows explosive coefficients, so values are clipped to the support."""
        level, sd = self._draw_level_and_sd(rng)
        phi, centre, p = self._draw_slopes(rng, sd), self._prior()["centre"], self.order
        series = np.r_[np.r_[centre[::-1], past[-p:]][-p:], rng.normal(level, sd, length)]
        support = self.support
        for t in range(p, len(series)):
            value = series[t] + phi @ (series[t - p : t][::-1] - centre)
            series[t] = min(max(value, support.lower), support.upper)
        return series[p:]
