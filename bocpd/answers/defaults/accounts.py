"""Which account of a track is best: of its values less their spikes, of its ranks, or a walk."""

import math

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from . import constants as tuned
from .excursions import SPIKE, Flags, brief, find_excursions, missed, runs_of
from .fits import NO_CUTS
from .readings import moves_in
from .robust import middle, moves_of, normal_scores, upper
from .search import as_creep, as_swell, best_levels, enriched, sobered
from .trials import LEVELS, Track, Trial


def _roams(y: Floats) -> bool:
    """Whether it keeps moving on to new levels, where noise would come back to the old ones."""
    near, far = (np.abs(moves_of(y, lag)) for lag in (tuned.LASTING, 4 * tuned.LASTING))
    # The upper quartile: the median of hopping lies between two modes, and one step moves a mean.
    onward = upper(far, 4) > 1.5 * upper(near, 4)
    return onward and typical_size(near) > 3 * typical_size(moves_of(y))


def _heights(y: Floats, aside: Flags, trial: Trial) -> Floats:
    return (y - fitted_by(y, aside, trial, False))[aside]


def ranks_of(y: Floats, positions: Floats) -> Track:
    return Track(normal_scores(y), positions, 1e-3)


def account_of(track: Track, spread: Floats | None) -> tuple[Flags, Trial, bool, bool]:
    """The spikes and bursts, the best trial, whether that is of ranks, and whether it wanders."""
    y, positions = track.y, track.positions
    aside = find_excursions(y, positions, track.least, spread)
    trial = best_levels(track[~aside] if np.count_nonzero(aside) else track)
    if track.grain:
        return aside, (trial := as_creep(trial)), False, _wanders(trial)
    trial = enriched(trial)
    if swelling := as_swell(trial):
        trial = swelling
    roams = len(y) > 4 * tuned.LASTING and len(trial.cuts) > 2 and _roams(y)
    if len(trial.cuts) and not swelling and trial.shortest < 2 * tuned.LASTING:
        counts = trial.pieces.counts
        height = middle(_heights(y, aside, trial)) if np.count_nonzero(aside) else 0.0
        short = missed(counts, trial.pieces.levels, aside & (not roams), height)
        if short.any():
            aside[np.flatnonzero(~aside)[far := short.repeat(counts)]] = True
            trial = trial.without(far)
            trial = trial.again()  # apart, so that the old one's arrays are free by now
    shaped = len(y) >= 4 * tuned.LASTING and not (roams or trial.noiseless or _wanders(trial))
    if shaped and (most := _doubted(y, aside, trial)) >= 0:
        # No shape of noise explains a plain step between lasting levels, unless hopping does.
        hops = trial.pieces.counts[brief(trial.pieces.counts)].sum() + np.count_nonzero(aside)
        steady = hops < 0.1 * len(y) and trial.unevenness < 0.5  # hops within a segment widen it
        pinned = np.flatnonzero(~aside)[trial.plain_steps()] if steady else NO_CUTS
        ranks = best_levels(ranks_of(y, positions))
        ranks = as_swell(ranks) or sobered(ranks, pinned, spiky=True)
        if len(ranks.cuts) <= most and not _wanders(ranks):
            return aside, ranks, True, False
    spiky = len(trial.cuts) > 1 and len(runs_of(aside)[0]) > tuned.LASTING / 2
    sober = swelling or sobered(trial, trial.plain_steps(), spiky)
    return aside, sober, False, _wanders(sober) and not (sober.pinned.size and trial.phi < 0.75)


def fitted_by(y: Floats, aside: Flags, trial: Trial, rough: bool) -> Floats:
    """The trial's level at every step. A spike takes that of the step before."""
    if rough:
        return np.array([*map(middle, np.split(y, trial.cuts))]).repeat(trial.pieces.counts)
    return (trial.track.y - trial.pieces.residuals).take((~aside).cumsum() - 1, mode="clip")


def _doubted(y: Floats, aside: Flags, trial: Trial) -> float:
    """The most changes with which ranks would be the better account; below 0 if they need no try.

    A Normal model takes the shape of other noise for changes, or else must distrust everything.
    """
    n, changes, spikes = len(y), len(trial.cuts), np.count_nonzero(aside)
    hops = changes > 1 and np.count_nonzero(brief(trial.pieces.counts)) > 2
    if trial.kind == LEVELS and not hops:
        moved, flickers, _ = moves_in(y)
        ties = moved < 0.9 * (n - 1) and flickers
        # A second mode was taken for spikes wherever it happened to be rare.
        near = (tuned.FAR - 2) * trial.noise
        two_modes = spikes > SPIKE and middle(np.abs(_heights(y, aside, trial))) < near
        skewed = changes and abs(trial.skew) > 0.8 + 6 / n**0.5
        if ties or two_modes or skewed or spikes > 0.15 * n or trial.tails > tuned.ROUGH:
            return 2 * changes + 2 + trial.tails
    if trial.tails > tuned.ROUGH**3:
        return math.inf
    return changes / 3 if hops or (changes > 2 and spikes > 0.03 * n) else -1


def _wanders(trial: Trial) -> bool:
    n = len(trial.track.y) / (len(trial.cuts) + 1) ** 0.5
    return trial.phi > 0.75 and n * (1 - trial.phi) < tuned.REVERTS * trial.numbers**0.5
