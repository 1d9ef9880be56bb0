"""Paths that pass for many changes, and have none: smooth curves, and climbs that are reset."""

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from . import constants as tuned
from .excursions import brief
from .fits import Pieces
from .robust import dot, median, moves_of
from .trials import LINES, Trial

_MOST_DEGREE = 12
_FEWEST_RESETS = 5


def curve_of(trial: Trial) -> Floats | None:
    """The polynomial that, with the plain steps, fits as well as several lines do, if any."""
    if trial.kind != LINES or len(trial.cuts) < 2:
        return None
    steps, y, at = trial.plain_steps(), trial.track.y, trial.track.positions
    if brief(trial.pieces.counts)[-1]:  # it may be a step that has only just come
        steps = np.append(steps, trial.cuts[-1])
    if (bends := len(trial.cuts) - len(steps)) < 2 or at[0] == at[-1]:
        return None
    degree = min(2 * bends + 2, _MOST_DEGREE)
    powers = np.polynomial.legendre.legvander(2 * (at - at[0]) / (at[-1] - at[0]) - 1, degree).T[1:]
    columns = np.array([Pieces.of(v, steps).residuals for v in (y, *powers)])
    products = np.einsum("ik,jk", columns, columns)
    shares = np.linalg.lstsq(products[1:, 1:], products[0, 1:])[0]
    left = columns[0] - np.einsum("i,ik", shares, columns[1:])
    # Each bend has fitted a place, a level and a slope to the noise.
    allowance = 1 + trial.lasting * (3 * bends + 1 - degree) / len(y)
    fits = dot(left, left) < allowance * dot(trial.pieces.residuals, trial.pieces.residuals)
    return np.einsum("i,ik", shares, powers) if fits else None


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
