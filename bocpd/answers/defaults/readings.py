"""A series' readings: which values are fresh ones, and how finely they were rounded."""

import math
from typing import NamedTuple

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .excursions import SPIKE, Flags, runs_of
from .robust import middle, moves_of, ranked, read, trimmed_size, upper

LEAST_NOISE = 1e-99
STUCK = 3
"""A value that lasts this many times as long as any other has stopped moving."""
LONGEST_LINE = 64
"""Steps between interpolated readings. Longer lines are segments."""


class Lines(NamedTuple):
    """Of interpolated values: the inner ones that are `bent` by more than `straight`, and the usual
    steps between those."""

    bent: Flags
    straight: float
    hold: int


class Moves(NamedTuple):
    """How many values have `moved` from the last, and the `least` move. A series `flickers` if more
    than a few values are left as soon as they are reached."""

    moved: int
    flickers: bool
    least: float


def moves_in(y: Floats) -> Moves:
    moves = lib.bocpd_count_moves(read(y), len(y))
    return Moves(moves.moved, moves.flickers > SPIKE, moves.least)


def lines_of(x: Floats) -> Lines | None:
    """If straight lines join the readings."""
    bends = lib.bocpd_count_bends(read(x), len(x), 1 / 20)
    if bends.bent > 0.4 * (len(x) - 2):
        return None
    first, end = runs_of(bent := np.abs(moves_of(moves_of(x))) > bends.straight)
    knots = first[end - first == 1]  # a step bends twice in a row, and a spike three times
    if len(knots) < max(0.75 * len(first), tuned.LASTING / 3):
        return None
    hold = int(middle(moves_of(knots)))
    return Lines(bent, bends.straight, hold) if hold <= LONGEST_LINE else None


def _with_repeats(firsts: Indices, n: int, hold: int) -> Indices:
    """Those readings, and the ones that were due since, if the value has stood still for long."""
    age = np.arange(n) - firsts.repeat(np.diff(firsts, append=n))
    return np.flatnonzero((age == 0) | ((age % hold == 0) & (age > max(tuned.LASTING, hold))))


def fresh_readings(x: Floats) -> tuple[Indices | slice, int]:
    """The steps that neither repeat a reading nor lead to the next, and the usual steps between.

    Counts and rounded values repeat by chance. Unlike a held reading, they also come back.
    """
    moved = moves_in(x).moved
    if 2 * moved > len(x) and (lines := lines_of(x)):
        firsts = np.concatenate([[True], lines.bent]).nonzero()[0]
        regular = 2 * np.count_nonzero(moves_of(firsts) == lines.hold) > len(firsts)
        if len(firsts) > tuned.LASTING and (regular or lines.hold <= tuned.LASTING):
            return _with_repeats(firsts, len(x), lines.hold), lines.hold
    if 3 * moved > 2 * len(x):
        return slice(None), 1
    holds = holds_of(x)
    firsts, hold = holds.cumsum() - holds, int(middle(holds))
    if not 1 < hold <= tuned.LASTING < len(holds) or (
        2 * len(np.unique(x[firsts])) < len(firsts) and np.gcd.reduce(holds[1:-1]) == 1
    ):
        return slice(None), 1
    return _with_repeats(firsts, len(x), hold), hold


def holds_of(y: Floats) -> Indices:
    """How many times in a row each value comes."""
    return moves_of(np.concatenate([[True], y[1:] != y[:-1], [True]]).nonzero()[0])


def creep_of(y: Floats) -> float:
    """The grain of a slow signal that is rounded so coarsely that it moves one at a time, or 0.

    It flickers as it crosses from one to the next, and then stays longer than noise would.
    """
    moved, flickers, _ = moves_in(y)
    if 2 * moved >= len(y) or not flickers:
        return 0.0
    at = (moves := np.abs(moves_of(y))).nonzero()[0]
    grain, holds = middle(moves[at]), holds_of(y)
    stuck = holds.max() > STUCK * ranked(holds, len(holds) - 2)
    if stuck or upper(moves[at], 20) > 1.5 * grain or 3 * middle(holds) > 2 * tuned.LASTING:
        return 0.0
    away = np.count_nonzero(np.abs(moves_of(y, tuned.LASTING)) > grain / 2)
    return grain if away > 1.5 * len(at) else 0.0


def least_noise(y: Floats) -> float:
    """What rounding hides: float64's, or the data's own if its values repeat."""
    (moved, flickers, smallest), centre = moves_in(y), middle(y)
    least = max(4 * math.ulp(abs(centre)), tuned.ROUNDED * trimmed_size(y - centre), 1e-150)
    if not moved:
        return max(least, 1e-9 * abs(y[0]), LEAST_NOISE)
    if moved == len(y) - 1:
        return least
    # A flicker by the least move is noise. If every value lasts, there is none.
    return max(least, smallest / (3 if flickers else 100))
