"""Straight lines with noise."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats
from ..steps.clock import Spacing
from .base import PSEUDOCOUNT
from .families import any_real
from .lines import Line
from .model import Kernel, Twin
from .scales import Sample, Scales


@dataclass(frozen=True)
class LinearTrendNIG(Line):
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

    limits: ClassVar = {**Line.limits, "slope_kappa0": PSEUDOCOUNT}

    @classmethod
    def from_data(cls, data: Any, **inputs: Any) -> Self:
        """A weak prior at the level, spread, noise and steepness of `data`."""
        sample = Sample.of(any_real(cls), data, inputs)
        scales, steep = Scales.of_line(sample)
        return cls(*scales.normal_gamma(), (scales.noise / steep) ** 2, spacing=sample.spacing)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        slope = cls._random_slope(rng)
        return replace(super().random(rng), **slope, time0=rng.normal())

    def kernel(self) -> Kernel:
        return Kernel("linear_trend_nig", self._columns())

    def reference(self) -> Twin:
        from bocpd_reference.pairs import linear_trend_nig

        return linear_trend_nig.LinearTrendNIG(self._prior())

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        return rng.normal(*self._draw_line(rng, length))
