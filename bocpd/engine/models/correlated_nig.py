"""Levels or lines in noise that has a memory."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats, check_number
from ..steps.clock import Spacing, check_spacing
from .base import LOCATION, PSEUDOCOUNT, VARIANCE, log_uniform
from .families import any_real
from .linear_trend_nig import line_estimates
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales, robust_sd
from .scatter import Regression

MOST_PHI = 1 - 1e-9
_LAST = "seen", "last", "since"


@dataclass(frozen=True)
class CorrelatedNIG(Regression):
    """`x = level + slope (d - time0) + e`, where `e` is AR(1) noise with a known coefficient.

    Noise values `d` steps apart have the correlation `phi^d`, across gaps too, and each segment's
    noise starts afresh. The level and the variance `s^2` of `e` have `GaussianNIG`'s prior.

    Args:
        phi: From 0, which is independent noise, to nearly 1, which is a random walk.
        slope_kappa0: If given, segments are lines, with `LinearTrendNIG`'s prior on the slope.
        slope0: The expected change a step.
        time0: The step of a segment at which the level applies.
        spacing: With `times=`, the time that counts as one step. By default it is the first gap.
    """

    phi: float = 0.0
    slope_kappa0: float | None = None
    slope0: float = 0.0
    time0: float = 0.0
    spacing: Spacing = None

    limits: ClassVar = {
        **Regression.limits,
        "phi": (0, MOST_PHI),
        "slope0": LOCATION,
        "time0": (-1e15, 1e15),
    }
    timed = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("spacing", check_spacing(self.spacing))
        if self.slope_kappa0 is not None:
            self._set("slope_kappa0", check_number("slope_kappa0", self.slope_kappa0, *PSEUDOCOUNT))

    @classmethod
    def from_data(cls, data: Any, phi: float | None = None, **inputs: Any) -> Self:
        """A weak prior for levels at the spread and noise of `data`, and by default its memory.

        Moves over two steps have `1 + phi` times the variance of those over one, and a few changes
        of level hardly touch either.
        """
        sample = Sample.of(any_real(cls, phi or 0.0), data, inputs)
        x, scales = sample.values, Scales.of(sample.values)
        if phi is None:
            one, two = _trimmed_square(x[1:] - x[:-1]), _trimmed_square(x[2:] - x[:-2])
            phi = float(np.clip(two / one - 1, 0, 1 - 1 / (len(x) + 1))) if one else 0.0
        noise = scales.noise / np.sqrt(1 - phi)
        mu0, kappa0, alpha0, beta0 = Scales(
            scales.centre, max(scales.spread, 3 * noise), noise
        ).normal_gamma()
        return cls(mu0, kappa0, alpha0, min(beta0, VARIANCE[1]), phi, spacing=sample.spacing)

    @classmethod
    def random(cls, rng: "np.random.Generator") -> Self:
        level = replace(super().random(rng), phi=0.95 * rng.random())
        if rng.random() < 0.5:
            return level
        slope = {"slope_kappa0": log_uniform(rng, 1, 1e3), "slope0": rng.normal(0, 0.1)}
        return replace(level, **slope, time0=rng.normal())

    @property
    def _slopes(self) -> int:
        return int(self.slope_kappa0 is not None)

    def _slope_prior(self) -> Stats:
        n, root = self._slopes, (self.slope_kappa0 or 0) ** 0.5
        return {"centre": [self.time0] * n, "slopes": [self.slope0] * n, "root": root * np.eye(n)}

    def _hyperparameters(self, stats: Stats) -> dict[str, Any]:
        """Of the level, slope and variance. The noise of what follows starts afresh."""
        line = {
            "slope_kappa0": stats["root"] ** 2,
            "slope0": stats["slopes"],
            "time0": stats["centre"],
        }
        return self._level_hyperparameters(stats) | {k: v.item() for k, v in line.items() if v.size}

    def encode(self, stats: Stats) -> list[Any]:
        return [*(stats[name] for name in _LAST), *super().encode(stats)]

    def decode(self, columns: Any) -> Stats:
        return super().decode(columns[len(_LAST) :]) | dict(zip(_LAST, columns, strict=False))

    def kernel(self) -> Kernel:
        """`encode` of the prior, without NumPy: the defaults open many small filters."""
        centre, slope = (
            ([self.time0], [self.slope_kappa0, self.slope0]) if self._slopes else ([], [])
        )
        line = [self.alpha0, self.kappa0, *centre, self.mu0, *slope, 2 * self.beta0, 0.0]
        prior = [0.0, self.mu0, 0.0, *line]
        return Kernel("correlated_nig", prior, [self.phi, self._slopes + 2])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import correlated_nig

        return correlated_nig.CorrelatedNIG(self._prior(), self.phi)

    def estimates(self, stats: Stats) -> Stats:
        """For a line, `mean` is its value at the run's last step."""
        return super().estimates(stats) | (line_estimates(stats) if self._slopes else {})

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        from scipy.signal import lfilter

        level, sd = self._draw_level_and_sd(rng)
        slope, shocks = self._draw_slopes(rng, sd).sum(), rng.normal(0, sd, length)
        shocks[1:] *= np.sqrt(1 - self.phi**2)
        return (
            level + slope * (np.arange(length) - self.time0) + lfilter([1], [1, -self.phi], shocks)
        )


def _trimmed_square(moves: Floats) -> float:
    """The mean square of those within four sds."""
    unit = robust_sd(moves)
    return unit and unit**2 * float(np.mean((moves[np.abs(moves) <= 4 * unit] / unit) ** 2))
