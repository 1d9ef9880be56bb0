"""Levels or lines in noise that has a memory."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ...plumbing.checks import Floats, check_number
from ..steps.clock import Spacing
from .base import PSEUDOCOUNT, VARIANCE
from .families import any_real
from .lines import Line
from .model import Kernel, Stats, Twin
from .scales import Sample, Scales, robust_sd

MOST_PHI = 1 - 1e-9
_LAST = "seen", "last", "since"


@dataclass(frozen=True)
class CorrelatedNIG(Line):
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

    limits: ClassVar = {**Line.limits, "phi": (0, MOST_PHI)}

    def __post_init__(self) -> None:
        super().__post_init__()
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
        return replace(level, **cls._random_slope(rng), time0=rng.normal())

    def encode(self, stats: Stats) -> list[Any]:
        return [*(stats[name] for name in _LAST), *super().encode(stats)]

    def decode(self, columns: Any) -> Stats:
        return super().decode(columns[len(_LAST) :]) | dict(zip(_LAST, columns, strict=False))

    def kernel(self) -> Kernel:
        prior = [0.0, self.mu0, 0.0, *self._columns()]
        return Kernel("correlated_nig", prior, [self.phi, self._slopes + 2])

    def reference(self) -> Twin:
        from bocpd_reference.pairs import correlated_nig

        return correlated_nig.CorrelatedNIG(self._prior(), self.phi)

    def draw_segment(self, rng: "np.random.Generator", length: int, past: Floats) -> Floats:
        from scipy.signal import lfilter

        line, sd = self._draw_line(rng, length)
        shocks = rng.normal(0, sd, length)
        shocks[1:] *= np.sqrt(1 - self.phi**2)
        return line + lfilter([1], [1, -self.phi], shocks)


def _trimmed_square(moves: Floats) -> float:
    """The mean square of those within four sds."""
    unit = robust_sd(moves)
    return unit and unit**2 * float(np.mean((moves[np.abs(moves) <= 4 * unit] / unit) ** 2))
