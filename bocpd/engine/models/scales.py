"""Robust sizes of a data set, from which `from_data` makes weak priors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bocpd_kernels import doubles, lib

from ...plumbing.checks import Floats
from ..steps import Inputs, in_time_order
from ..steps.clock import Spacing, usual_spacing
from .intake import whole_series
from .model import Model

MEDIAN_SIZE = 0.6745
"""Of unit Normal noise."""


@dataclass(frozen=True)
class Sample:
    """The steps from which `from_data` makes a prior: in time order, and none of them missing.

    Attributes:
        input: The model's own, of shape `(steps, width)`, if it has one.
        positions: The steps elapsed since the first.
        spacing: The time that counts as one of those, if times were given and are uneven.
    """

    values: Floats
    input: Floats
    positions: Floats
    spacing: Spacing

    @classmethod
    def of(cls, like: Model, data: Any, inputs: Inputs) -> "Sample":
        """`like` is any model of the kind, which says what a step may hold."""
        data, given = in_time_order(data, inputs)
        spacing = usual_spacing(given["times"]) if like.timed and "times" in given else None
        if spacing is not None:
            like = replace(like, spacing=spacing)  # type: ignore[type-var]
        (records, _), layout = whole_series(like, data, given), like.layout()
        seen = np.flatnonzero(layout.informs(records, like.partial))
        if not len(seen):
            raise ValueError(
                f"{type(like).__name__}.from_data got no observed value: give data, or "
                "hyperparameters"
            )
        own = layout.column(records, layout.own[0].name if layout.own else "weights")
        timed = spacing is not None
        positions: Any = (
            layout.column(records, "elapsed")[:, 0].cumsum()[seen] if timed else seen * 1.0
        )
        return cls(layout.values(records)[seen], own[seen], positions, spacing)


def typical_size(values: Floats) -> float:
    """The sd of Normal noise with this median size, zeros aside."""
    return lib.bocpd_median_size(doubles(values.astype(float)), len(values)) / MEDIAN_SIZE


def robust_sd(deviations: Floats) -> float:
    """`typical_size`; or, where most are 0 and the rest may be changes, their root mean square."""
    if 2 * np.count_nonzero(deviations) >= len(deviations):
        return typical_size(deviations)
    top = np.abs(deviations).max()
    return float(top and top * np.sqrt(np.mean((deviations / top) ** 2)))


def bends(values: Floats, positions: Floats | None = None) -> Floats:
    """Each value's distance from the line through its neighbours, in units that leave independent
    noise its own sd, whatever the slope."""
    if positions is None:
        return np.diff(values, 2) / np.sqrt(6)
    moves, gaps = np.diff(values), np.diff(positions)
    span = gaps[:-1] + gaps[1:]
    share = np.divide(gaps[:-1], span, out=np.full(len(span), 0.5), where=span > 0)
    return (share * moves[1:] - (1 - share) * moves[:-1]) / np.sqrt(2 * (1 - share + share**2))


@dataclass(frozen=True)
class Scales:
    """Where a series lies, how far its levels range, and how noisy it is about them."""

    centre: float
    spread: float
    noise: float

    @classmethod
    def of(cls, values: Floats) -> "Scales":
        """Noise comes from successive differences, which a few changes of level hardly touch."""
        centre = float(np.median(values))
        noise = robust_sd(np.diff(values)) / np.sqrt(2) or abs(centre) or 1.0
        noise = float(np.clip(noise, 1e-99, 1e99))
        spread = float(np.quantile(np.abs(values - centre), 0.9))
        return cls(centre, min(max(spread, 3 * noise), 1e14 * noise), noise)

    @classmethod
    def of_line(cls, sample: Sample) -> tuple["Scales", float]:
        """With the noise about a line, and how steep lines may be."""
        values, scales = sample.values, cls.of(sample.values)
        steps = sample.positions if sample.spacing else None
        noise = max(robust_sd(bends(values, steps)), 1e-3 * scales.noise)
        steep = max(scales.noise / 3, noise / 10)
        return replace(scales, noise=max(noise, 1e-99, 1e-14 * scales.spread)), steep

    def normal_gamma(self) -> tuple[float, float, float, float]:
        """`mu0, kappa0, alpha0, beta0`: noise worth two observations, levels over the spread."""
        return self.centre, (self.noise / self.spread) ** 2, 1.0, self.noise**2
