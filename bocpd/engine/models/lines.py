"""Segments that are straight lines in time."""

from typing import Any, ClassVar

import numpy as np

from ...plumbing.checks import Floats
from ..steps.clock import Spacing, check_spacing
from .base import LOCATION, log_uniform
from .model import Stats
from .scatter import Regression


class Line(Regression):
    """`level + slope (d - time0)` at a segment's step `d`; flat if `slope_kappa0` is `None`."""

    slope_kappa0: float | None
    slope0: float
    time0: float
    spacing: Spacing

    limits: ClassVar = {**Regression.limits, "slope0": LOCATION, "time0": (-1e15, 1e15)}
    timed = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("spacing", check_spacing(self.spacing))

    @staticmethod
    def _random_slope(rng: "np.random.Generator") -> dict[str, Any]:
        return {"slope_kappa0": log_uniform(rng, 1, 1e3), "slope0": rng.normal(0, 0.1)}

    @property
    def _slopes(self) -> int:
        return int(self.slope_kappa0 is not None)

    @property
    def ages(self) -> bool:
        return bool(self._slopes)

    def _slope_prior(self) -> Stats:
        n, root = self._slopes, (self.slope_kappa0 or 0) ** 0.5
        return {"centre": [self.time0] * n, "slopes": [self.slope0] * n, "root": root * np.eye(n)}

    def _slope_hyperparameters(self, centre: Floats, slopes: Floats, precision: Floats) -> Stats:
        line = {"slope_kappa0": precision, "slope0": slopes, "time0": centre}
        return {name: value.item() for name, value in line.items() if value.size}

    def _columns(self) -> list[Any]:
        """`encode` of the prior, without NumPy: the defaults open many small filters."""
        level: list[Any] = [self.mu0]
        if self.slope_kappa0 is not None:
            level = [self.time0, self.mu0, self.slope_kappa0, self.slope0]
        return [self.alpha0, self.kappa0, *level, 2 * self.beta0, 0.0]

    def estimates(self, stats: Stats) -> Stats:
        """For a line, `mean` is its value at the run's last step."""
        found = super().estimates(stats)
        if self._slopes:  # time counts from the step after that one
            slope = stats["slopes"][..., 0]
            found |= {"mean": stats["mu"] + slope * (-1 - stats["centre"][..., 0]), "slope": slope}
        return found

    def _draw_line(self, rng: "np.random.Generator", length: int) -> tuple[Floats, float]:
        """A segment's means, and the sd of its noise."""
        level, sd = self._draw_level_and_sd(rng)
        return level + self._draw_slopes(rng, sd).sum() * (np.arange(length) - self.time0), sd
