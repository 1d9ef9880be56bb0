"""Paths that pass for many changes, and have none: smooth curves, and climbs that are reset."""

import math

import numpy as np
from bocpd_kernels import doubles, lib

from ...engine.models.scales import MEDIAN_SIZE, typical_size
from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .excursions import Flags, brief
from .fits import Pieces
from .robust import median, moves_of, running_median, whitened
from .trials import LINES, Trial

_MOST_KNOTS = 12
_FEWEST_RESETS = 5


def _spline(trial: Trial, jumps: Flags) -> tuple[Floats, float]:
    """A cubic spline that steps at the `jumps`, and its squared error in noise variances."""
    y, at = trial.track.y, trial.track.positions
    t, cuts, steps = (at - at[0]) / (at[-1] - at[0]), trial.cuts, trial.cuts[jumps]
    some = cuts[np.linspace(0, len(cuts) - 1, min(len(cuts), _MOST_KNOTS)).round().astype(int)]
    knots = t[some] if len(cuts) > len(steps) + 1 else ()
    cubes = [np.maximum(t - knot, 0) ** 3 for knot in (0, *knots)]
    hinges = [np.maximum(t - t[step], 0) for step in steps[:_MOST_KNOTS]]  # a step may scale it
    powers = np.array([t, t * t, *cubes, *hinges])
    own, *columns = (Pieces.of(v, steps).residuals for v in (y, *powers))
    curve = np.einsum("i,ik", np.linalg.lstsq(np.transpose(columns), own)[0], powers)
    misfit = Pieces.of(y - curve, steps).misfit / max(trial.pieces.misfit, 1e-300)
    return curve, len(y) * min(misfit, 1e100) ** 2 / trial.lasting


def curve_of(trial: Trial, bent: bool) -> Floats | None:
    """The smooth curve that, with the steps, fits as well as the lines do, if any.

    One bend is more likely a new slope, unless a `bent` scale has curved a steady growth or decay.
    """
    pieces, cuts, at = trial.pieces, trial.cuts, trial.track.positions
    jumps = np.isin(cuts, trial.plain_steps())
    jumps[-1] |= brief(pieces.counts)[-1]  # it may be a step that has only just come
    if jumps.all() or at[0] == at[-1]:
        return None
    curve, error = _spline(trial, jumps)
    fitted = trial.track.y - pieces.residuals  # lines along a curve nearly meet
    doubt = 4 * trial.lasting * pieces.misfit**2 * (1 / pieces.counts[1:] + 1 / pieces.counts[:-1])
    more = ((fitted[cuts] - fitted[cuts - 1]) ** 2 > tuned.FAR**2 * doubt) & ~jumps
    if more.any():
        stepped = _spline(trial, jumps | more)
        if stepped[1] < error - tuned.FAR**2 * np.count_nonzero(more):
            (curve, error), jumps = stepped, jumps | more
    if not (bends := np.count_nonzero(~jumps)):
        return None
    # Each bend has fitted a place, a level and a slope to the noise, and chosen the best place.
    # That is allowed for in full only if most go one way, as a ramp's do not.
    one_way = abs(np.sign(moves_of(pieces.slopes))[~jumps].sum()) >= bends / 2
    if bends == 1 and not bent:  # then the slope must change that way at the steps too
        one_way = abs(np.sign(moves_of(pieces.slopes)).sum()) == len(cuts) > 1
    chance = 1.5 * tuned.SURE * bends if one_way else 2 * (bends - 1)
    return curve if error < len(at) / trial.lasting + chance else None


def wandering_path(trial: Trial, wanders: bool) -> Floats | None:
    """That of its swell, if the trial `wanders` or the swell does."""
    track, swell = trial.track, trial.swell
    if swell and (wanders or len(track.y) * (1 - swell.phi) < tuned.REVERTS * trial.numbers**0.5):
        return swell.path(track.y, track.regressor(trial.kind))
    return None


def _stay(trial: Trial, cuts: Indices) -> Flags:
    """Which jumps last. A step of d adds (1 - phi) d to each later y[t] - phi y[t - 1]."""
    y, phi = trial.track.y, trial.phi
    if trial.kind == LINES:
        pieces, at = trial.pieces, trial.track.positions
        y = y - (pieces.slopes.repeat(pieces.counts) * np.diff(at, prepend=at[0])).cumsum()
    drive, starts = whitened(y, phi), np.append(0, cuts)
    sums = np.add.reduceat(drive, starts) - drive[starts]
    counts = np.maximum(np.diff(cuts, prepend=0, append=len(y)) - 1, 1e-9)
    due, seen = (1 - phi) * (y[cuts] - y[cuts - 1]), moves_of(sums / counts)
    doubt = trial.noise**2 * (1 / counts[1:] + 1 / counts[:-1])
    nats = np.where(np.isin(cuts, trial.pinned), 0, tuned.SURE / 2)  # a plain step needs no more
    return due * (seen - due / 2) > nats * doubt


def without_usual_jumps(trial: Trial, inflation: float) -> tuple[Floats, Indices]:
    """Its values and pinned cuts, less the jumps in line with the large moves that it keeps making.

    A new segment would take one for its own first value, at no cost.
    """
    y, most = trial.track.y, tuned.FAR - 1.5
    if not len(trial.cuts) or not (usual := typical_size(sizes := np.abs(moves := moves_of(y)))):
        return y, trial.pinned
    sizes /= np.maximum(running_median(sizes, 4 * tuned.LASTING) / MEDIAN_SIZE, usual)
    tail = np.concatenate([[most], np.sort(sizes[sizes > most]), [np.inf]])
    if (last := int((tail[1:] > 1.8 * tail[:-1]).argmax())) <= 2 + len(y) / 500:
        return y, trial.pinned
    # The search is a little readier than the filter will be, so that it misses none.
    cuts, jumps = trial.again(0, math.sqrt(inflation), trial.pinned).cuts, np.zeros(len(y))
    cuts = cuts[(sizes[cuts - 1] > most) & (sizes[cuts - 1] <= tail[last]) & ~_stay(trial, cuts)]
    jumps[cuts] = moves[cuts - 1]
    pinned = trial.pinned[jumps[trial.pinned] == 0]
    lib.bocpd_carry(doubles(jumps), len(y), trial.phi)
    return y - jumps, pinned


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
