"""Inference given the whole series: smoothing, and the most probable segmentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .filter import Filter, Hazard
from .pair import Array, Pair
from .reduction import Reduction


@dataclass(frozen=True)
class Smoothed:
    """What the whole series says."""

    probability: Array
    """P(a segment starts at t | all the data), and 0 at t = 0."""
    changepoints: Array
    """Of the most probable segmentation."""
    log_evidence: float
    no_change: float
    """The probability that the series is one segment."""


def smooth(
    pair: Pair, hazard: Hazard, xs: Sequence[Any] | Array, reduction: Reduction | None = None
) -> Smoothed:
    """Filter forward, then pass the probability of each start back to the runs that ended there:

    P(start at s | all) = sum_t P(start at t + 1 | all) P(start = s | x_0..x_t, a segment ends at t)
    """
    f = Filter(pair, hazard, reduction, viterbi=True)
    steps = [f.step(x) for x in xs]

    probability = np.zeros(len(xs))
    mass = unbroken = np.exp(f.runs.log_weight)
    for t in range(len(xs) - 1, 0, -1):
        probability[t] = mass[-1]
        mass, unbroken = mass[:-1] + mass[-1] * steps[t].ending, unbroken[:-1]
        for transfer in reversed(steps[t].transfers):
            mass, unbroken = (m[transfer.into] * transfer.share for m in (mass, unbroken))

    starts = [int(f.runs.origin[f.runs.likeliest()])]
    while starts[-1]:
        starts.append(steps[starts[-1]].parent)
    changepoints = np.array(starts[-2::-1], dtype=np.int64)
    return Smoothed(probability, changepoints, f.log_evidence, float(unbroken[0]))
