"""Straight lines with noise."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats
from ..steps.clock import Spacing, check_spacing
from .base import LOCATION, PSEUDOCOUNT, log_uniform
from .families import any_real
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales
from .scatter import Regression


def line_estimates(stats: Stats) -> Stats:
    """Time counts from the step after the run's last one."""
    slope = stats["slopes"][..., 0]
    return {"mean": stats["mu"] + slope * (-1 - stats["centre"][..., 0]), "slope": slope}


@dataclass(frozen=True)
class LinearTrendNIG(Regression):
    """`x = level + slope (d - time0) + noise`, where `d` counts steps since the segment began.

    The level and the noise variance `s^2` have `GaussianNIG`'s prior, and
    `slope ~ Normal(slope0, s^2 / slope_kappa0)`.

    Args:
        slope_kappa0: The slope's prior precision. At 100, it expects one noise sd in 10 steps.
        slope0: The expected change a step.
        time0: The step at which the level applies. In a `posterior`, step 0 follows the data.
        spacing: With `times=`, the time that counts as one step: a number, a duration or
            `"business day"`. By default it is the first gap.
    """

    slope_kappa0: float = 1.0
    slope0: float = 0.0
    time0: float = 0.0
    spacing: Spacing = None

    limits: ClassVar = {
        **Regression.limits,
        "slope_kappa0": PSEUDOCOUNT,
        "slope0": LOCATION,
        "time0": (-1e15, 1e15),
    }
    timed = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("spacing", check_spacing(self.spacing))

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior at the level, spread, noise and steepness of `data`."""
        sample = Sample.of(any_real(cls), data, inputs)
        scales, steep = Scales.of_line(sample)
        return cls(*scales.normal_gamma(), (scales.noise / steep) ** 2, spacing=sample.spacing)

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
        return Kernel("linear_trend_nig", self.encode(self._prior()))

    def reference(self) -> Twin:
        from bocpd_reference.pairs import linear_trend_nig

        return linear_trend_nig.LinearTrendNIG(self._prior())

    def estimates(self, stats: Stats) -> Stats:
        """`mean` is the line's value at the run's last step."""
        return super().estimates(stats) | line_estimates(stats)

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        level, sd = self._draw_level_and_sd(rng)
        return rng.normal(level + self._draw_slopes(rng, sd) * (np.arange(length) - self.time0), sd)
