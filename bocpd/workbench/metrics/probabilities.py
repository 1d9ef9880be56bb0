"""Scores of probabilities against what happened."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...plumbing.checks import Floats, Indices, check_integer, check_number
from .inputs import forecasts, indices, vector

MAX_BINS = 10**6


@dataclass(frozen=True, eq=False)
class Calibration:
    """A reliability table, with one entry for each bin that is not empty.

    `pandas.DataFrame(vars(table))` prints it.

    Attributes:
        left, right: The bin's edges. It holds `left`, and the last bin holds 1 too.
        count: The number of forecasts in the bin.
        predicted: Their mean probability.
        observed: The share of them that came true.
        lower, upper: Wilson's binomial interval for `observed`.
    """

    left: Floats
    right: Floats
    count: Indices
    predicted: Floats
    observed: Floats
    lower: Floats
    upper: Floats

    @property
    def error(self) -> float:
        """Expected calibration error: the mean of |observed - predicted|, weighted by count."""
        return float(np.average(np.abs(self.observed - self.predicted), weights=self.count))


def indicator(changepoints: Iterable[int], n: int) -> NDArray[np.bool_]:
    """Whether each of `n` steps is a changepoint: the outcomes for change probabilities."""
    check_integer("n", n)
    outcomes = np.zeros(n, dtype=bool)
    outcomes[indices("changepoints", changepoints, n)] = True
    return outcomes


def log_score(probability: ArrayLike, outcomes: ArrayLike) -> float:
    """The mean of y log p + (1 - y) log(1 - p), in nats. Higher is better, and 0 is perfect.

    Nothing is clipped: one certain forecast that is wrong gives minus infinity.
    """
    p, happened = forecasts(probability, outcomes)
    with np.errstate(divide="ignore"):
        return float(np.where(happened, np.log(p), np.log1p(-p)).mean())


def _edges(bins: int | ArrayLike) -> Floats:
    if isinstance(bins, Integral):
        check_integer("bins", bins, high=MAX_BINS)
        return np.arange(int(bins) + 1) / int(bins)
    edges = vector("bins", bins, "iuf")
    if len(edges) < 2 or edges[0] != 0 or edges[-1] != 1 or not (edges[1:] > edges[:-1]).all():
        raise ValueError(f"bins is {edges}: give a count, or edges that rise from 0 to 1")
    return edges


def calibration(
    probability: ArrayLike, outcomes: ArrayLike, *, bins: int | ArrayLike = 10, level: float = 0.95
) -> Calibration:
    """How often events came true, against the probability that they were given.

    Args:
        bins: A number of equal bins, or their edges from 0 to 1.
        level: The coverage of the intervals, which treat outcomes as independent.
    """
    check_number("level", level, 1e-6, 1 - 1e-12)
    p, happened = forecasts(probability, outcomes)
    edges = _edges(bins)
    which = np.searchsorted(edges[1:-1], p, side="right")
    counts = np.bincount(which)
    used = np.flatnonzero(counts)
    count = counts[used]
    predicted, observed = (np.bincount(which, weights=w)[used] / count for w in (p, happened))
    # Wilson's interval: the q with (observed - q)^2 <= z^2 q (1 - q) / count.
    k = NormalDist().inv_cdf((1 + level) / 2) ** 2 / count
    centre = (observed + k / 2) / (1 + k)
    half = np.sqrt(k * observed * (1 - observed) + k**2 / 4) / (1 + k)
    lower, upper = np.clip(centre - half, 0, observed), np.clip(centre + half, observed, 1)
    return Calibration(edges[used], edges[used + 1], count, predicted, observed, lower, upper)
