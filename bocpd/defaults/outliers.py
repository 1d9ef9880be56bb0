"""Lone values far from their neighbours. A Gaussian model would give each a segment of its own."""

import numpy as np

from ..checks import Floats
from .profile import FAR, MEDIAN_MOVE, middle, typical_move

LONGEST = 2
"""The longest run of outliers, which a median of five ignores."""
_NEARBY = np.arange(1, 33)  # the moves on each side that give the local noise
_CHUNK = 2**14


def _from_median(x: Floats) -> Floats:
    """Each value's distance from the median of the five around it, by a sorting network."""
    a, b, c, d, e = x[:-4], x[1:-3], x[2:-2], x[3:-1], x[4:]
    low = np.maximum(np.minimum(a, b), np.minimum(d, e))
    high = np.minimum(np.maximum(a, b), np.maximum(d, e))
    median = np.minimum(np.maximum(c, np.minimum(low, high)), np.maximum(low, high))
    away = np.empty(len(x))
    away[2:-2] = np.abs(c - median)
    # At each end the median may stay level or keep its slope.
    for i, steps, outer, inner in (0, 2, 0, 1), (1, 1, 0, 1), (-2, 1, -1, -2), (-1, 2, -1, -2):
        off, slope = x[i] - median[outer], median[outer] - median[inner]
        away[i] = min(abs(off), abs(off - steps * slope))
    return away


def outlyingness(x: Floats) -> Floats:
    """Each value's distance from the median around it, in noise sds.

    Beyond `FAR`, the noise is that of the noisier side if this exceeds the whole series'.
    """
    moves = x[1:] - x[:-1]
    unit = typical_move(moves)
    if len(x) <= 4 * LONGEST or not unit:
        return np.zeros(len(x))
    away = _from_median(x)
    if 2 * np.count_nonzero(moves) < len(moves) and np.count_nonzero(away) <= LONGEST:
        return np.where(away > 0, np.inf, 0)  # blips in a series with no other noise
    with np.errstate(over="ignore"):
        score = away / unit
    far, last = np.flatnonzero(score > FAR), len(moves) - 1
    for first in range(0, len(far), _CHUNK):
        at = far[first : first + _CHUNK]
        sides = np.stack([at[:, None] - 1 - _NEARBY, at[:, None] + _NEARBY])
        mirrored = np.abs((sides + last) % (2 * last) - last)
        local = middle(np.abs(moves[mirrored])).max(axis=0) / MEDIAN_MOVE
        score[at] *= unit / np.maximum(local, unit)
    return score


def sparing_a_new_level(x: Floats) -> Floats:
    """`outlyingness`, but for a last two values that leave together, as no earlier two did."""
    score = outlyingness(x)
    if len(x) > 2 and score[-2:].min() > FAR:
        far, near = score[:-2] > FAR, np.abs(x[-2:] - x[-3]).min()
        if abs(x[-1] - x[-2]) < near and not (far[1:] & far[:-1]).any():
            score[-2:] = 0
    return score
