"""A slow swell under quick noise: the rival of a segmentation with many small steps."""

import math

import numpy as np

from ..checks import Floats

_BANDS = 48
_SHARES = np.geomspace(1e-4, 100, 20)[:, None, None]


def fit_swell(r: Floats) -> tuple[float, float]:
    """The log evidence that `r` is AR(1) noise plus white noise, and its memory in steps.

    It is Whittle's likelihood, over bands of the periodogram, at the best point of a grid.
    """
    n = len(r)
    power = np.abs(np.fft.rfft(r)[1:]) ** 2 / n
    firsts = np.unique(np.geomspace(1, len(power), _BANDS).astype(np.int64)) - 1
    widths = np.diff(firsts, append=len(power))
    cosine = np.cos(2 * np.pi * (firsts + (widths + 1) / 2) / n)
    phi = 1 - np.geomspace(0.3, min(8 / n, 0.1), 10)[:, None]
    shape = 1 + _SHARES / (1 + phi * phi - 2 * phi * cosine)
    white = (np.add.reduceat(power, firsts) / shape).sum(axis=-1) / len(power)
    cost = np.log(white + 1e-300) + (np.log(shape) * widths).sum(axis=-1) / len(power)
    best = np.unravel_index(cost.argmin(), cost.shape)
    evidence = -n / 2 * (cost[best] + math.log(2 * math.pi) + 1) - 1.5 * math.log(n)
    return float(evidence), float(white[best] * shape[best][0] / (power.mean() + 1e-300))
