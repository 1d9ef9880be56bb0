"""Spikes and bursts: values that leave their neighbours, and are soon back."""

import numpy as np
from bocpd_kernels import doubles, ffi, lib
from numpy.typing import NDArray

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .robust import middle, moves_of, ranked, read

Flags = NDArray[np.bool_]
SPIKE = 2
"""The most values in a row that are never a segment."""


def runs_of(flags: Flags) -> tuple[Indices, Indices]:
    """Where each run of true flags starts, and where it has ended."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def brief(counts: Indices) -> Flags:
    """Which segments of these lengths hop too soon to be levels."""
    return 3 * counts <= 2 * tuned.LASTING


def _familiar(lengths: Indices, peaks: Floats, others: int) -> Flags:
    """Which runs have so many `others` of at least half their length and a third of their size."""
    found, kinds = np.zeros(len(lengths), bool), set(lengths.tolist())
    for length in kinds if len(lengths) > others else ():
        alike = peaks[lengths >= max((length + 1) // 2, min(length, 2))]
        if len(alike) > others:
            found |= (lengths == length) & (peaks <= 3 * ranked(alike, len(alike) - 1 - others))
    return found


def missed(counts: Indices, levels: Floats, aside: Flags, height: float = 0.0) -> Flags:
    """Which segments are spikes or bursts after all, like those set `aside`, of that `height`."""
    shortest, few = counts[counts.argmin()], len(counts) + np.count_nonzero(aside) // 2 <= 3
    if shortest >= 2 * tuned.LASTING or (few and shortest > SPIKE):
        return np.zeros(len(counts), bool)
    first, end = runs_of(aside)
    moves = moves_of(np.concatenate([levels[:2][-1:], levels, levels[-1:]]))
    found, runs = counts <= SPIKE, np.count_nonzero(end - first > 1)
    for side in 1, -1:
        away = np.minimum(side * moves[:-1], -side * moves[1:])
        known = np.full(runs * (side * height > 0), abs(height))
        visits = np.append(known, away[(away > 0) & (counts <= tuned.LASTING)])
        stays = int(np.count_nonzero(away[counts > tuned.LASTING] > 0))
        # It bursts to that side, or its visits there are mostly brief. Two together last longer.
        if len(known) > 2 or len(visits) > 2 * max(stays, 1):
            found |= (away > 0) & (away < 2 * middle(visits)) & (counts < 2 * tuned.LASTING - 4)
    found[-1] = counts[-1] == 1  # a longer one was judged by its size
    return found & (counts.sum() > 4 * SPIKE) & (4 * counts[found].sum() < counts.sum())


def find_excursions(
    y: Floats, positions: Floats, least: float, spread: Floats | None = None
) -> Flags:
    """Which values to set aside. The noise sd is at least `least`, and varies as `spread`.

    A burst is set aside only if the series has others like it. A lone one is a segment.
    """
    n = len(y)
    score, sizes = np.zeros(n), ffi.NULL if spread is None else read(spread)
    if n > 4 * SPIKE:
        given = read(y), read(positions), sizes, n, tuned.LASTING, least
        lib.bocpd_spike_scores(*given, doubles(np.empty(2 * n)), doubles(score))
    size = np.abs(score)
    if not np.count_nonzero(far := size > tuned.FAR):
        return far
    first, end = runs_of(far)
    lengths, peaks = end - first, np.maximum.reduceat(size * far, first)
    aside = lengths <= SPIKE
    # Bursts that all lie together are one event.
    if len(long := first[lengths > 1]) and long[-1] - long[0] > min(4 * tuned.LASTING, n // 4):
        # At a sharp turn, ordinary moves reach as far as the run is long.
        aside |= _familiar(lengths, peaks, 2) & (peaks > lengths)
    last = score[first[-1] :]
    if end[-1] == n and len(last) > 1 and 2 * abs(last.sum()) > np.abs(last).sum():
        aside[-1] = _familiar(lengths, peaks, 1)[-1]  # it has not come back, and may be a new level
    far[far] = aside.repeat(lengths)
    return far
