"""Straight lines with noise."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from bocpd_reference import Pair, Stats

from ..checks import Floats
from ..observations import REAL, Support, near
from .base import LOCATION, PSEUDOCOUNT, Kernel, log_uniform
from .scales import Scales, observed, robust_sd
from .scatter import Regression


@dataclass(frozen=True)
class LinearTrendNIG(Regression):
    """`x = level + slope (d - time0) + noise`, where `d` counts steps since the segment began.

    The level and the noise variance `s^2` have `GaussianNIG`'s prior, and
    `slope ~ Normal(slope0, s^2 / slope_kappa0)`.

    Args:
        slope_kappa0: The slope's prior precision. At 100, it expects one noise sd in 10 steps.
        slope0: The expected change a step.
        time0: The step at which the level applies. In a `posterior`, step 0 follows the data.
    """

    slope_kappa0: float = 1.0
    slope0: float = 0.0
    time0: float = 0.0

    limits: ClassVar = {
        **Regression.limits,
        "slope_kappa0": PSEUDOCOUNT,
        "slope0": LOCATION,
        "time0": (-1e15, 1e15),
    }

    @property
    def support(self) -> Support:
        return near([self.mu0], self.beta0)

    @classmethod
    def from_data(cls, data: Any) -> Self:
        """A weak prior at the level, spread, noise and steepness of `data`."""
        values = observed(data, REAL, cls.__name__)
        scales = Scales.of(values)
        # Second differences of noise have variance 6 s^2, whatever the slope.
        noise = max(robust_sd(np.diff(values, 2)) / np.sqrt(6), 1e-3 * scales.noise)
        steep = max(scales.noise / 3, noise / 10)
        scales = replace(scales, noise=max(noise, 1e-99, 1e-14 * scales.spread))
        return cls(*scales.normal_gamma(), (scales.noise / steep) ** 2)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        slope = {"slope_kappa0": log_uniform(rng, 1, 1e3), "slope0": rng.normal(0, 0.1)}
        return replace(super().random(rng), **slope, time0=rng.normal())

    def _slope_prior(self) -> Stats:
        return {"centre": [self.time0], "slopes": [self.slope0], "root": [[self.slope_kappa0**0.5]]}

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        return self._level_hyperparameters(stats) | {
            "slope_kappa0": stats["root"][0, 0] ** 2,
            "slope0": stats["slopes"][0],
            "time0": stats["centre"][0],
        }

    def kernel(self) -> Kernel:
        return Kernel("linear_trend_nig", self._columns())

    def reference(self) -> Pair:
        from bocpd_reference.pairs import linear_trend_nig

        return linear_trend_nig.LinearTrendNIG(self._prior())

    def estimates(self, stats: Stats) -> Stats:
        """`mean` is the line's value at the run's last step."""
        slope = stats["slopes"][..., 0]
        level = stats["mu"] + slope * (-1 - stats["centre"][..., 0])
        return super().estimates(stats) | {"mean": level, "slope": slope}

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        level, sd = self._draw_level_and_sd(rng)
        return rng.normal(level + self._draw_slopes(rng, sd) * (np.arange(length) - self.time0), sd)
