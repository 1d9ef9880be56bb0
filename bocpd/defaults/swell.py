"""A slow swell under quick noise: the rival of a segmentation with many small steps."""

import math

import numpy as np

from ..checks import Floats, Indices
from . import constants as tuned
from .fits import Pieces

_BANDS = 48
_MORE_STEPS = 3
_SHARES = np.geomspace(1e-4, 100, 20)[:, None, None]


def _whittle(r: Floats) -> tuple[float, float]:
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


def fit_swell(y: Floats, cuts: Indices, candidates: Indices) -> tuple[Indices, float, float]:
    """These cuts and the `candidates` that it needs; its log evidence; and its memory in steps."""
    price = math.log(len(y)) + tuned.SURE / 2
    evidence, lasting = _whittle(r := Pieces.of(y, cuts).residuals)
    for _ in range(_MORE_STEPS):
        if not len(candidates := np.setdiff1d(candidates, cuts)):
            break
        edges, at = np.r_[0, cuts, len(y)], np.searchsorted(cuts, candidates)
        before, after = candidates - edges[at], edges[at + 1] - candidates
        gain = r.cumsum()[candidates - 1] ** 2 * (1 / before + 1 / after)
        more = np.union1d(cuts, candidates[gain.argmax()])
        fit = _whittle(r := Pieces.of(y, more).residuals)
        if fit[0] < evidence + price:
            break
        cuts, (evidence, lasting) = more, fit
    return cuts, evidence - price * len(cuts), lasting
