"""A slow swell under quick noise: the rival of a segmentation with many small steps."""

import math
from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models.native import integers
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .fits import Pieces

_MORE_STEPS, _MOST_GAIN = 3, 50  # in nats, by a step that is not plain
_SWELL = ffi.typeof("bocpd_swell *")


class Swell(NamedTuple):
    """Between its `cuts`, AR(1) noise with the memory `phi`, plus white noise.

    `lasting` is the steps that are worth one independent step to a mean.
    """

    cuts: Indices
    evidence: float
    phi: float
    lasting: float


def _segments(pieces: Pieces) -> tuple[Any, Any, int]:
    return doubles(pieces.residuals), integers(pieces.counts), len(pieces.counts)


def _gains(pieces: Pieces, phi: float, fit: Any) -> Floats:
    """In log likelihood, from one more step at each place."""
    out, noise = np.empty(len(pieces.residuals)), ffi.new(_SWELL, (phi, fit.theta, fit.variance))
    lib.bocpd_step_gains(*_segments(pieces), noise, doubles(out))
    return out


def fit_swell(y: Floats, plain: Indices, candidates: Indices, rival: float) -> Swell:
    """With the `candidates` that it needs, starting from those that look `plain`.

    It gives up if the log evidence of its `rival` is out of reach.
    """
    price, cuts = math.log(len(y)) + tuned.SURE / 2, plain
    fit = lib.bocpd_fit_swell(*_segments(pieces := Pieces.of(y, cuts)))
    if fit.evidence + _MORE_STEPS * _MOST_GAIN > rival and len(cuts):
        # A swell can lead far from one level to the next, but it takes its time.
        if len(cuts := plain[_gains(Pieces.of(y), 1, fit)[plain] > price]) < len(plain):
            fit = lib.bocpd_fit_swell(*_segments(pieces := Pieces.of(y, cuts)))
    for left in range(_MORE_STEPS, 0, -1):
        if fit.evidence - price * len(cuts) + left * _MOST_GAIN < rival:
            break
        gains = _gains(pieces, fit.phi, fit)
        gains[cuts] = 0
        if (most := (gains := gains[candidates]).max()) < price / 2:
            break
        more = np.union1d(cuts, candidates[gains >= min(most, 1.5 * price)])
        better = lib.bocpd_fit_swell(*_segments(parts := Pieces.of(y, more)))
        if better.evidence < fit.evidence + price * (len(more) - len(cuts)):
            break
        cuts, fit, pieces = more, better, parts
    lasting = fit.variance * ((1 - fit.theta) / (1 - fit.phi)) ** 2 / (pieces.misfit**2 + 1e-300)
    return Swell(cuts, fit.evidence - 1.5 * math.log(len(y)) - price * len(cuts), fit.phi, lasting)
