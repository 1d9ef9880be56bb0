"""Paths that pass for many changes, and have none: smooth curves, and climbs that are reset."""

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from . import constants as tuned
from .excursions import Flags, brief
from .fits import Pieces
from .robust import median, moves_of
from .trials import Trial

_MOST_KNOTS = 12
_FEWEST_RESETS = 5


def _jumps(trial: Trial) -> Flags:
    """The cuts at which the lines surely fail to meet. Lines along a curve nearly do."""
    counts, cuts = trial.pieces.counts, trial.cuts
    fitted = trial.track.y - trial.pieces.residuals
    doubt = 4 * trial.lasting * trial.pieces.misfit**2 * (1 / counts[1:] + 1 / counts[:-1])
    jumps = (fitted[cuts] - fitted[cuts - 1]) ** 2 > tuned.FAR**2 * doubt
    jumps[-1] |= brief(counts)[-1]  # it may be a step that has only just come
    return jumps | np.isin(cuts, trial.plain_steps())


def curve_of(trial: Trial, bent: bool) -> Floats | None:
    """The cubic spline that, with the steps, fits as well as the lines do, if any.

    One bend is more likely a new slope, unless a `bent` scale has curved a steady growth or decay.
    """
    y, at, jumps = trial.track.y, trial.track.positions, _jumps(trial)
    steps, bends = trial.cuts[jumps], trial.cuts[~jumps]
    if not len(bends) or at[0] == at[-1]:
        return None
    t = (at - at[0]) / (at[-1] - at[0])
    knots = t[bends[:: -(-len(bends) // _MOST_KNOTS)]][: len(bends) * (len(bends) > 1)]
    cubes = [np.maximum(t - knot, 0) ** 3 for knot in (0, *knots)]
    hinges = [np.maximum(t - t[step], 0) for step in steps[:_MOST_KNOTS]]  # a step may scale it
    powers = np.array([t, t * t, *cubes, *hinges])
    own, *columns = (Pieces.of(v, steps).residuals for v in (y, *powers))
    shares = np.linalg.lstsq(np.transpose(columns), own)[0]
    curve = np.einsum("i,ik", shares, powers)
    # Each bend has fitted a place, a level and a slope to the noise, and chosen the best place.
    chance = trial.lasting * 1.5 * tuned.SURE * len(bends) * (bent or len(bends) > 1)
    left = Pieces.of(y - curve, steps).misfit
    return curve if left**2 < (1 + chance / len(y)) * trial.pieces.misfit**2 else None


def sawtooth_of(y: Floats) -> Floats | None:
    """A steady climb that is undone again and again, as when garbage is collected, if any."""
    moves = moves_of(y)
    if len(moves) < _FEWEST_RESETS * tuned.LASTING or not (drift := median(moves)):
        return None
    falls = (drift - moves) * np.sign(drift)
    resets = falls > tuned.FAR * typical_size(falls)
    if np.count_nonzero(resets) < _FEWEST_RESETS:
        return None
    resets &= falls < 3 * median(falls[resets])
    if not 0.6 < falls[resets].sum() / abs(drift) / len(moves) < 1.5:
        return None
    return np.concatenate([[0], np.where(resets, moves, drift).cumsum()])
