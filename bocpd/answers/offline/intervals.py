"""Where each changepoint may lie, and whether it is real, from the smoothed probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...plumbing.checks import Floats, Indices
from ..defaults.robust import clipped

LEVEL = 0.95
_REACH = 10.0
"""A change whose step has probability p is sought within this many times 1 / p steps. For a shift
of d sd, p is about d^2 / 2, and 99% of location errors are under 20 / d^2."""
_SLACK = 0.2
"""A vague change shares its neighbourhood with diffuse mass, which would crowd out its tails."""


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
    at, n = changepoints, len(probability)
    if not len(at):
        return Located(np.empty((0, 2), np.int64), at, at, np.empty(0))
    below = np.zeros(n + 1)  # below[t] is the mass of the steps before t
    np.cumsum(probability, out=below[1:])
    borders = np.concatenate([[1], (at[:-1] + at[1:]) // 2 + 1, [n]])

    def window(radius: Indices) -> tuple[Indices, Indices]:
        return np.maximum(at - radius, borders[:-1]), np.minimum(at + radius + 1, borders[1:])

    enough = 1 + _SLACK * (1 - probability[at]) ** 2
    short = np.full(len(at), -1)
    radius = np.ceil(_REACH / np.maximum(probability[at], 1 / n)).astype(np.int64)
    while np.count_nonzero(radius - short > 1):
        middle = (short + radius + 1) // 2
        first, end = window(middle)
        whole = below[end] - below[first] >= enough
        short, radius = np.where(whole, short, middle), np.where(whole, middle, radius)

    first, end = window(radius)
    mass = below[end] - below[first]
    tail = mass * (1 - LEVEL) / 2
    earliest = np.searchsorted(below, below[first] + tail, side="right") - 1
    latest = np.searchsorted(below, below[end] - tail, side="left") - 1
    intervals = np.stack([clipped(earliest, first, at), clipped(latest, at, end - 1)], axis=1)
    return Located(intervals, first, end, mass)


def confirm(located: Located, probability: Floats, changepoints: Indices, begun: Floats) -> Floats:
    """The probability of a change in each neighbourhood, as the lower of two upper estimates.

    The mass counts a pair of changes twice, and so often passes 1. The other estimate is the
    smoother's `begun`: that the segment before the next changepoint began with the neighbourhood,
    or later. A changepoint that has been moved may reach into its neighbour's part of that array.
    """
    spans = np.stack([located.first, changepoints], axis=1).ravel()
    since = np.maximum(np.maximum.reduceat(begun, spans)[::2], begun[changepoints])
    return np.minimum(located.mass, since).clip(probability[changepoints], 1)
