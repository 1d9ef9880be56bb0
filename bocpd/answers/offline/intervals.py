"""Where each changepoint may lie, and whether it is real, from the smoothed probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bocpd_kernels import doubles, lib

from ...engine.models.native import integers
from ...plumbing.checks import Floats, Indices
from ..defaults.robust import clipped, read

LEVEL = 0.95


@dataclass(frozen=True)
class Located:
    """One row for each changepoint."""

    intervals: Indices
    """The first and last step of its credible interval."""
    first: Indices
    """The first step of its neighbourhood."""
    end: Indices
    """The step after its last."""
    mass: Floats
    """The expected number of changes in its neighbourhood."""

    def cleared(self, probability: Floats, which: Any) -> Floats:
        """`probability`, with 0 in those neighbourhoods."""
        cleared = probability.copy()
        for first, end in zip(self.first[which], self.end[which], strict=True):
            cleared[first:end] = 0
        return cleared


def onward(at: Indices, stops: Indices) -> Indices:
    """Each moved to the first of the ascending `stops` from there on, if there is one."""
    return np.maximum(stops.take(stops.searchsorted(at), mode="clip"), at) if len(stops) else at


def locate(probability: Floats, changepoints: Indices) -> Located:
    """Give each changepoint a neighbourhood, and take the central 95% of the mass in it.

    A neighbourhood grows both ways until it holds one whole change. It stops sooner at its reach,
    which keeps out diffuse mass, and halfway to the next changepoint.
    """
    n, k = len(probability), len(changepoints)
    out, mass = np.empty((4, k), np.int64), np.empty(k)
    if k:
        at = integers(np.ascontiguousarray(changepoints, np.int64))
        given = read(probability), n, at, k, LEVEL
        lib.bocpd_locate(*given, doubles(np.empty(n + 1)), integers(out), doubles(mass))
    return Located(out[:2].T, out[2], out[3], mass)


def confirm(located: Located, probability: Floats, changepoints: Indices, begun: Floats) -> Floats:
    """The probability of a change in each neighbourhood, as the lower of two upper estimates.

    The mass counts a pair of changes twice, and so often passes 1. The other estimate is the
    smoother's `begun`: that the segment before the next changepoint began with the neighbourhood,
    or later. A changepoint that has been moved may reach into its neighbour's part of that array.
    """
    spans = changepoints.repeat(2)
    spans[::2] = located.first
    since = np.maximum(np.maximum.reduceat(begun, spans)[::2], begun[changepoints])
    return clipped(np.minimum(located.mass, since), probability[changepoints], 1)
