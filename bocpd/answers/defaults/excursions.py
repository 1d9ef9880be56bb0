"""Spikes and bursts: values that leave their neighbours, and are soon back."""

import math

import numpy as np
from numpy.typing import NDArray

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .robust import clipped, middle, moves_of, running_median

Flags = NDArray[np.bool_]
SPIKE = 2
"""The most values in a row that are never a segment."""
_UNIT = 0.84  # in Normal noise, the median of the larger of a value's deviation and its lesser move


def runs_of(flags: Flags) -> tuple[Indices, Indices]:
    """Where each run of true flags starts, and where it has ended."""
    padded = np.concatenate([[False], flags, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def brief(counts: Indices) -> Flags:
    """Which segments of these lengths hop too soon to be levels."""
    return 3 * counts <= 2 * tuned.LASTING


def _familiar(lengths: Indices, peaks: Floats, others: int) -> Flags:
    """Which runs have so many `others` of at least half their length and a third of their size."""
    found = np.zeros(len(lengths), bool)
    for length in set(lengths.tolist()):
        alike = np.sort(peaks[(2 * lengths >= length) & (lengths >= min(length, 2))])
        if len(alike) > others:
            found |= (lengths == length) & (peaks <= 3 * alike[-1 - others])
    return found


def missed(counts: Indices, levels: Floats, aside: Flags, height: float = 0.0) -> Flags:
    """Which segments are spikes or bursts after all, like those set `aside`, of that `height`."""
    if counts[counts.argmin()] >= 2 * tuned.LASTING:
        return np.zeros(len(counts), bool)
    first, end = runs_of(aside)
    moves = moves_of(np.concatenate([levels[:2][-1:], levels, levels[-1:]]))
    bursts = brief(counts) & (moves[1:] * moves[:-1] < 0)
    usual = np.count_nonzero(end - first > 1) + np.count_nonzero(bursts) > 3
    found = (counts <= SPIKE) | (bursts & usual & (counts <= 2 * (end - first).max(initial=0)))
    # Bursts that come together make a longer segment, which goes no farther than they do.
    out, back = moves[:-1] * height, -moves[1:] * height
    alike = (np.minimum(out, back) > 0) & (np.maximum(out, back) < 1.25 * height**2)
    found |= usual & alike & (counts < 2 * tuned.LASTING - 4)
    found[-1] = counts[-1] == 1  # a longer one was judged by its size
    return found & (counts.sum() > 4 * SPIKE) & (4 * counts[found].sum() < counts.sum())


def _scores(y: Floats, positions: Floats, least: float, spread: Floats | float) -> Floats:
    """Each value's distance from the median around it, in sds of the noise on its noisier side."""
    n, reach = len(y), 2 * tuned.LASTING
    slopes = (y[1:] - y[:-1]) / np.maximum(positions[1:] - positions[:-1], 1)
    # A slope that chance explains would only tilt a short series.
    slope = middle(slopes) if abs(np.sign(slopes).sum()) > 2 * math.sqrt(n) else 0.0
    level = y - slope * (positions - positions[0])
    away = (level - running_median(level, min(tuned.LASTING, n // 4))) / spread
    moves = np.abs(level[1:] - level[:-1])
    lesser = np.concatenate([moves[:1], np.minimum(moves[1:], moves[:-1]), moves[-1:]]) / spread
    del slopes, level, moves  # each is as long as the series
    noise, at = running_median(np.maximum(np.abs(away), lesser), reach), np.arange(n)
    noise = np.maximum(noise.take(at - reach, mode="clip"), noise.take(at + reach, mode="clip"))
    sd = np.maximum(noise * ((1 + tuned.LASTING / n) / _UNIT), least)  # a few measure it poorly
    return clipped(away, -1e100 * sd, 1e100 * sd) / sd


def find_excursions(y: Floats, positions: Floats, least: float, spread: Floats | float) -> Flags:
    """Which values to set aside. The noise sd is at least `least`, and varies as `spread`.

    A burst is set aside only if the series has others like it. A lone one is a segment.
    """
    n = len(y)
    score = _scores(y, positions, least, spread) if n > 4 * SPIKE else np.zeros(n)
    size = np.abs(score)
    first, end = runs_of(far := size > tuned.FAR)
    if not len(first):
        return far
    lengths, peaks = end - first, np.maximum.reduceat(size * far, first)
    # At a sharp turn, ordinary moves reach as far as the run is long.
    aside = (lengths <= SPIKE) | (_familiar(lengths, peaks, 2) & (peaks > lengths))
    last = score[first[-1] :]
    if end[-1] == n and len(last) > 1 and 2 * abs(last.sum()) > np.abs(last).sum():
        aside[-1] = _familiar(lengths, peaks, 1)[-1]  # it has not come back, and may be a new level
    far[far] = aside.repeat(lengths)
    return far
