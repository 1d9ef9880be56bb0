"""What a trial segmentation leaves unexplained."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..checks import Floats, Indices

_REBOUND = 0.7  # the share of the autocorrelation that returns a period later, given four cycles
_FAINT = 0.3  # a lower rebound could be chance


@dataclass(frozen=True)
class Residuals:
    """How far the residuals are from independent Gaussian noise. With columns, the worst of them.

    Attributes:
        memory: `1 + 2 sum_k rho_k`: the steps that are worth one independent step to a mean.
        tails: `(kurtosis - 1) / 2`: the same for a variance.
        scale: The sd in a typical segment, in the units that the columns came in.
        variance: Over all segments, in those units.
        cyclic: Whether they repeat with a steady period.
        surprise: Their negative log likelihood as AR(1) noise, less a constant, over all columns.
    """

    memory: float = 1.0
    tails: float = 1.0
    scale: float = 1.0
    variance: float = 0.0
    cyclic: bool = False
    surprise: float = -math.inf

    @property
    def heavy(self) -> bool:
        """Whether the kurtosis exceeds 4."""
        return self.tails > 1.5

    @property
    def inflation(self) -> float:
        """The factor by which such noise overstates a Gaussian model's evidence for a change."""
        return max(self.memory, self.tails)


def _dependence(r: Floats, fitted: int) -> tuple[float, bool]:
    """`memory`, summed up to the first lag that chance explains, and `cyclic`."""
    n, power = len(r), r @ r
    bias, chance = fitted / n, 1 / math.sqrt(n)  # each fitted number lowers rho by about 1 / n
    if r[1:] @ r[:-1] <= (2.5 * chance - bias) * power:
        return 1.0, False
    size = 1 << (n + n // 2).bit_length()
    spectrum = np.fft.rfft(r, size)
    rho = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[1 : n // 2 + 2] / power + bias
    rho[-1] = 0
    end = max(int(np.argmax(rho <= chance)), 1)
    return 1 + 2 * float(rho[:end].sum()), bool(
        rho[end:].max(initial=0) > max(_REBOUND * rho[0], _FAINT)
    )


def residuals_of(columns: Floats, times: Indices, changepoints: Indices, lines: bool) -> Residuals:
    """Fit a level, or a line, to each segment of `columns`: one a row, in units of their noise."""
    n = len(times)
    edges = np.concatenate([[0], np.searchsorted(times, changepoints), [n]])
    counts = edges[1:] - edges[:-1]
    firsts, counts = edges[:-1][counts > 0], counts[counts > 0]

    def means(values: Floats | Indices) -> Floats:
        return np.add.reduceat(values, firsts) / counts

    found, surprise = [], 0.0
    for x in columns:
        r = x - means(x).repeat(counts)
        if lines:
            t = times - means(times).repeat(counts)
            r -= t * (means(t * r) / np.maximum(means(t * t), 0.25)).repeat(counts)
        variance = float(r @ r) / n
        if variance < 1e-6:  # only rounding is left
            continue
        variances = means(r * r) + 2 / counts  # with the prior's two observations
        r /= np.sqrt(variances).repeat(counts)
        squares = r * r
        kurtosis = float(n * (squares @ squares) / squares.sum() ** 2)
        memory, cyclic = _dependence(r, len(counts) * (1 + lines))
        scale = math.exp(np.log(variances) @ counts / (2 * n))
        found.append((memory, max((kurtosis - 1) / 2, 1.0), scale, variance, cyclic))
        power, lagged = squares.sum(), r[1:] @ r[:-1]
        surprise += n * math.log(scale * math.sqrt((power - lagged**2 / power) / n))
    worst: list[Any] = [*map(max, zip(*found, strict=True)), surprise]
    return Residuals(*worst) if found else Residuals()
