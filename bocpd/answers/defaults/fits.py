"""Least squares within given segments."""

import math
from typing import NamedTuple

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models.native import integers
from ...engine.models.scales import MEDIAN_SIZE
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .robust import read

NO_CUTS = np.empty(0, np.int64)


def trusted(counts: Indices) -> int:
    """Of segments of these lengths, the last that can measure a slope, or else the longest."""
    return int(np.flatnonzero(counts >= min(2 * tuned.LASTING, counts.max()))[-1])


class Innovations(NamedTuple):
    """Of AR(1) noise, which starts afresh in each segment.

    Attributes:
        shocks: Each in units of its segment's sd.
        sd: In a typical segment.
        varied: The sum of the squared logs of the segments' variances over that, beyond chance.
        tails: `(kurtosis - 1) / 2`: the steps that are worth one Normal step to a variance.
    """

    shocks: Floats
    sd: float
    varied: float
    tails: float
    skew: float


class Pieces(NamedTuple):
    """`y = level + slope (regressor - centre) + residual`, with one of each a segment.

    `misfit` is the residuals' root mean square.
    """

    counts: Indices
    levels: Floats
    slopes: Floats
    centres: Floats
    residuals: Floats
    misfit: float

    @classmethod
    def of(cls, y: Floats, cuts: Indices = NO_CUTS, regressor: Floats | None = None) -> "Pieces":
        """`cuts` are ascending, and leave no segment empty."""
        n, k, left = len(y), len(cuts) + 1, -1.0
        counts, fit, residuals = np.empty(k, np.int64), np.empty((3, k)), np.empty(n)
        if regressor is None or len(regressor) == n:
            given = read(y), ffi.NULL if regressor is None else read(regressor), n
            places = integers(np.ascontiguousarray(cuts, np.int64)), k, integers(counts)
            left = lib.bocpd_fit_pieces(*given, *places, doubles(fit), doubles(residuals))
        if left < 0:
            raise ValueError(f"cuts at {cuts} do not divide {n} values")
        return cls(counts, fit[0], fit[1], fit[2], residuals, math.sqrt(left / n))

    def phi(self, fitted: int) -> float:
        """The residuals' lag-one correlation, less its bias from `fitted` numbers a segment.

        It is 0 if chance explains it, or it is too slight to matter.
        """
        counts = integers(self.counts), len(self.counts)
        return lib.bocpd_lag_one(doubles(self.residuals), *counts, self.misfit, fitted)

    def noise(self, phi: float, least: float) -> Innovations:
        """Of the residuals, with an sd of at `least` so much."""
        shocks, far = np.empty(len(self.residuals)), tuned.FAR / MEDIAN_SIZE
        given = doubles(self.residuals), len(shocks), integers(self.counts), len(self.counts)
        own = lib.bocpd_fit_noise(*given, phi, least, far, doubles(shocks))
        return Innovations(shocks, own.sd, own.varied, own.tails, own.skew)
