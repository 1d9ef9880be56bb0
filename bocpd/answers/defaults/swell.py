"""A slow swell under quick noise: the rival of a segmentation with many small steps."""

import math
from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import doubles, lib

from ...engine.models.native import integers
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .fits import NO_CUTS, Pieces
from .robust import dot

_MORE_STEPS, _MOST_GAIN = 3, 50  # in nats, by a step that is not plain


class Swell(NamedTuple):
    """Between its `cuts`, AR(1) noise plus white noise: ARMA(1, 1) with `phi` and `theta`.

    `lasting` is the steps that are worth one independent step to a mean.
    """

    cuts: Indices
    evidence: float
    phi: float
    theta: float
    lasting: float

    def explains(self, y: Floats, regressor: Floats | None) -> bool:
        """Whether its shocks are independent. Those of a smooth curve lag behind it for long."""
        shocks = _shocks(Pieces.of(y, self.cuts, regressor), self.phi, self.theta)
        sums = np.add.reduceat(shocks, np.arange(0, len(y), math.isqrt(len(y))))
        return dot(sums, sums) < (1 + 3 / math.sqrt(len(sums))) * dot(shocks, shocks)

    def path(self, y: Floats, regressor: Floats | None) -> Floats:
        """What the earlier values lead one to expect of each, less the jumps at the cuts."""
        path = y - _shocks(Pieces.of(y, self.cuts, regressor), self.phi, self.theta)
        jumps = np.zeros(len(y))
        jumps[self.cuts] = path[self.cuts] - path[self.cuts - 1]
        return path - jumps.cumsum()


def _segments(pieces: Pieces) -> tuple[Any, Any, int]:
    return doubles(pieces.residuals), integers(pieces.counts), len(pieces.counts)


def _shocks(pieces: Pieces, phi: float, theta: float) -> Floats:
    out = np.empty(len(pieces.residuals))
    lib.bocpd_swell_shocks(*_segments(pieces), phi, theta, doubles(out))
    return out


def _gains(pieces: Pieces, phi: float, fit: Any) -> Floats:
    """In log likelihood, from one more step at each place."""
    out = _shocks(pieces, phi, fit.theta)
    lib.bocpd_step_gains(doubles(out), *_segments(pieces)[1:], phi, fit.theta, fit.variance)
    return out


def carried(pieces: Pieces) -> tuple[float, float] | None:
    """If their residuals surely swell: its `phi`, and the share of a shock that is the swell's."""
    fit = lib.bocpd_fit_swell(*_segments(pieces))
    sure = fit.evidence > fit.plain + tuned.SURE and fit.theta < fit.phi
    return (fit.phi, 1 - fit.theta / fit.phi) if sure else None


def fit_swell(
    y: Floats,
    regressor: Floats | None,
    plain: Indices,
    candidates: Indices,
    rival: float,
    grain: float = 0.0,
) -> Swell:
    """With the `candidates` that it needs, starting from those that look `plain`.

    It gives up if the log evidence of its `rival` is out of reach. A step must explain more than
    one move by a `grain`.
    """
    price, cuts = math.log(len(y)) + tuned.SURE / 2, plain
    fit = lib.bocpd_fit_swell(*_segments(pieces := Pieces.of(y, cuts, regressor)))
    price += grain**2 / 2 / (fit.variance + 1e-300)
    if fit.evidence + _MORE_STEPS * _MOST_GAIN > rival and len(cuts):
        # A swell can lead far from one level to the next, but it takes its time.
        sudden = _gains(Pieces.of(y, NO_CUTS, regressor), 1, fit)[plain] > price
        if len(cuts := plain[sudden]) < len(plain):
            fit = lib.bocpd_fit_swell(*_segments(pieces := Pieces.of(y, cuts, regressor)))
    for left in range(_MORE_STEPS, 0, -1):
        if fit.evidence - price * len(cuts) + left * _MOST_GAIN < rival:
            break
        gains = _gains(pieces, fit.phi, fit)
        gains[cuts] = 0
        if not (most := (gains := gains[candidates]).max()) > price / 2:
            break
        more = np.union1d(cuts, candidates[gains >= min(most, 1.5 * price)])
        better = lib.bocpd_fit_swell(*_segments(parts := Pieces.of(y, more, regressor)))
        gained = (better.evidence - fit.evidence) / (len(more) - len(cuts))
        if min(gained, _gains(pieces, better.phi, better)[more].max()) < price:
            break
        cuts, fit, pieces = more, better, parts
    lasting = fit.variance * ((1 - fit.theta) / (1 - fit.phi)) ** 2 / (pieces.misfit**2 + 1e-300)
    evidence = fit.evidence - 1.5 * math.log(len(y)) - price * len(cuts)
    return Swell(cuts, evidence, fit.phi, fit.theta, lasting)
