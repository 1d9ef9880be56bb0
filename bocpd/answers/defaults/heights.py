"""Cycles whose turns differ in size, as one day's peak does from the next."""

import math

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from . import constants as tuned
from .cycles import Cycle
from .fits import Pieces
from .robust import median, moves_of, upper, variogram
from .search import best_levels
from .trials import Track

_MOST = 0.35  # of the usual size; turns that differ by more are hardly turns of one cycle


def _chance(level: Floats, clock: Floats, cycle: Cycle) -> Floats | None:
    """What chance in each turn's size has added to the `level`, if that is plain.

    A size that lasts, or is far from the rest, is no chance.
    """
    size = len(cycle.profile)
    peak = -np.angle(cycle.profile @ np.exp(-2j * np.pi * np.arange(size) / size)) / (2 * np.pi)
    halves = np.floor(2 * (clock / cycle.period - peak) + 1).astype(np.int64)
    height = cycle(clock) + upper(-cycle.profile, 10)
    fits = Pieces.of(level, cuts := np.flatnonzero(moves_of(halves)) + 1, height)
    firsts = np.concatenate([[0], cuts])
    spread = np.add.reduceat(Pieces.of(height, cuts).residuals ** 2, firsts)
    misfits = np.add.reduceat(fits.residuals**2, firsts) / np.maximum(fits.counts - 2, 1)
    if not (noise := median(misfits)) or len(cuts) < 3 * tuned.TURNS:
        return None
    # A step bends the fit to a turn's rise or to its fall, and leaves the other alone.
    weights = spread * (noise / np.maximum(misfits, 1.5 * noise)) ** 4
    numbers, turns = np.unique(halves[firsts] // 2, return_inverse=True)
    total = np.bincount(turns, weights)
    if np.count_nonzero(seen := np.bincount(turns, spread) > median(spread) / 2) < tuned.TURNS:
        return None
    sizes = np.bincount(turns, weights * fits.slopes)[seen] / (total[seen] + 1e-300)
    sd = typical_size(moves_of(sizes)) / math.sqrt(2)
    if not sd**2 * median(spread) > 2 * noise or max(sd, np.abs(sizes).mean()) > _MOST:
        return None
    cuts = best_levels(Track(sizes, numbers[seen].astype(float), sd)).cuts
    left = np.concatenate([part - median(part) for part in np.split(sizes, cuts)])
    chance = np.zeros(len(seen))
    chance[seen] = left * (np.abs(left) < (tuned.FAR - 1) * sd)
    return chance[turns].repeat(fits.counts) * height


def uneven_turns(level: Floats, clock: Floats, cycle: Cycle) -> Floats | None:
    """The part of the `level` that is due to them, if that is much of how it moves in a turn."""
    if cycle.period < tuned.LASTING or (chance := _chance(level, clock, cycle)) is None:
        return None
    old, new = (variogram(y, round(cycle.period / 3)) for y in (level, level - chance))
    return chance if new < 0.8 * old else None
