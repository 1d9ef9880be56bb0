"""The search among trials, which chooses the kind of segment and the memory by evidence."""

import math

import numpy as np

from ...plumbing.checks import Indices
from . import constants as tuned
from .excursions import SPIKE
from .fits import NO_CUTS, Pieces
from .paths import curve_of
from .robust import dot, moves_of, variogram
from .swell import Swell, fit_swell
from .trials import LEVELS, LINES, SWINGS, Track, Trial


def climb(trial: Trial, expected: int = 0) -> Trial:
    """Until the memory and the number of changes hold still."""
    for turn in range(6):
        last, trial, expected = trial, trial.again(expected), 0
        still = abs(trial.phi - last.phi) < 0.1 * (1 - last.phi)
        more = len(trial.cuts) - len(last.cuts)
        if still and abs(more) <= 2 + len(last.cuts) / 4:
            break
        # From here on changes only absorb memory, unless they have just explained most of it.
        if turn > 1 and more < 2 * len(last.cuts) and 2 * trial.phi >= last.phi:
            break
    return trial


def _best_of_kind(track: Track, kind: str, cuts: Indices) -> Trial:
    """Memory can pass for changes and changes for memory, so climb from either end.

    The variogram of AR(1) noise is in proportion to `1 - phi^lag`.
    """
    start, y, n = Trial(track, kind, cuts), track.y, len(track.y)
    if not start.phi or not (one := variogram(y, 1)):
        return climb(start)
    if kind == LEVELS and n > 16 * tuned.LASTING:
        start = start.with_memory(min(start.phi, 1 - one / max(variogram(y, n // 16), one)))
    wary, phi = climb(start), variogram(y, 2) / one - 1
    least = max(phi - 4 / math.sqrt(n), 0.0)  # chance and the steps themselves add to it
    phi = phi if least else 0.0
    if not wary.phi or phi > wary.phi - max(0.1 * (1 - wary.phi), 0.03):
        return wary
    eager = climb(start.with_memory(least), n // (3 * tuned.LASTING) + 1)
    allowance = tuned.SURE * (eager.phi < wary.phi / 2)  # for the memory that it does without
    return eager if eager.settled and eager.evidence > wary.evidence - allowance else wary


def _allowing_for(swell: Swell, trial: Trial) -> Trial:
    plain = Trial(trial.track, trial.kind, swell.cuts)
    allowed = min(max(swell.lasting * (1 - plain.phi) / (1 + plain.phi), 1.5), 2 * tuned.LASTING)
    return plain.held_to(allowed, swell.cuts)


def as_swell(trial: Trial) -> Trial | None:
    """With only the steps that a swell cannot explain, if it explains the rest better."""
    pinned, y = trial.plain_steps(), trial.track.y
    sure = (len(pinned) if trial.phi < 0.5 else 0) if trial.phi else 2 * len(pinned) + 2
    if trial.kind == SWINGS or len(trial.cuts) <= sure or len(y) < 8 * tuned.LASTING:
        return None
    regressor = trial.track.regressor(trial.kind)
    swell = fit_swell(y, regressor, pinned, trial.cuts, trial.evidence)
    if len(swell.cuts) == len(trial.cuts):
        return None
    evidence, steps = swell.evidence - trial.needless * len(trial.cuts), trial.evidence
    if abs(evidence - steps) < len(trial.cuts) + 2:  # a quick search may be that far out
        steps = trial.again(stride=2).evidence
    if evidence < steps:
        return None
    whole = swell.explains(y, regressor)
    if trial.kind == LINES and not (whole and curve_of(trial, bent=False) is None):
        return None
    held = _allowing_for(swell, trial)
    held.swell = swell if whole else None
    held.contested = evidence < steps + tuned.SURE
    return held


def as_creep(levels: Trial) -> Trial:
    """With only the plain steps. Those of one grain would explain any rounded signal best."""
    if not len(levels.cuts):
        return levels
    y, pinned = levels.track.y, levels.plain_steps()
    pinned = pinned[np.abs(y[pinned] - y[pinned - 1]) > 1.5 * levels.track.grain]
    swell = fit_swell(y, None, pinned, levels.cuts, -math.inf, levels.track.grain)
    held = _allowing_for(swell, levels)
    held.swell = swell
    return held


def sobered(trial: Trial, pinned: Indices, spiky: bool = False) -> Trial:
    """Surplus changes absorb the memory that would explain them, so allow for more than is left."""
    allowed = 1.0
    for _ in range(3):
        if len(trial.cuts) < 2:
            break
        # Short segments hide how long the memory is, and spikes how heavy the tails are.
        hidden = 1.5 if (trial.phi > 0.75 and not trial.settled) or (trial.phi and spiky) else 1
        if (left := min(max(trial.dependence, hidden), tuned.ROUGH**2)) <= allowed:
            break
        allowed = min(max(left**2, 1.5), tuned.ROUGH**2)
        trial = trial.held_to(allowed, pinned)
    return trial


def best_levels(track: Track) -> Trial:
    return _best_of_kind(track, LEVELS, NO_CUTS)


def only_alternates(track: Track) -> bool:
    """Whether its cycle is better told as levels, which take turns on no strict schedule."""
    assert track.swing is not None
    y, n = track.y + track.swing, len(track.y)
    if variogram(y, 2) > 1.4 * variogram(y, 1):  # the noise has memory
        return False
    plain = Trial(Track(y, track.positions, track.least), LEVELS, NO_CUTS, 0.0)
    plain = climb(plain, int(2 * n / track.period))
    price = 3 * math.log(n)  # of the cycle's period, shape and any shift
    return plain.settled and not plain.phi and plain.evidence > best_levels(track).evidence - price


def _tilted(trial: Trial) -> bool:
    """Whether its segments surely share a slope."""
    r, time = trial.pieces.residuals, Pieces.of(trial.track.positions, trial.cuts).residuals
    noise = trial.misfit * math.sqrt(trial.lasting * dot(time, time))
    return abs(dot(r, time)) > tuned.FAR * noise


def _flat(trial: Trial) -> bool:
    """Whether no line can do without its steps, and none slopes between them."""
    y, at, cuts, left = trial.track.y, trial.track.positions, trial.cuts, trial.misfit**2
    if left >= Pieces.of(y, cuts, at).misfit ** 2 * (1 + 2 * (len(cuts) + 1) / len(y)):
        return False
    if len(cuts) == 1:
        return Pieces.of(y, NO_CUTS, at).misfit ** 2 > left * (1 + 2 * tuned.SURE / len(y))
    return 10 * len(trial.plain_steps()) > 9 * len(cuts)


def _past_shocks(best: Trial, lines: Trial) -> Trial:
    """Large shocks cut up lines and levels alike, so compare them where a cut costs more."""
    shocked = len(best.cuts) > 2 and lines.phi and lines.inflation > 1.5
    if not shocked or lines.evidence < best.evidence:
        return best
    few, many = (trial.again(0, tuned.ROUGH) for trial in (lines, best))
    simpler = few.settled and 2 * len(few.cuts) < len(many.cuts)
    return few if simpler and few.evidence > many.evidence + tuned.SURE else best


def enriched(best: Trial) -> Trial:
    """These levels, unless a richer kind of segment is surely better."""
    track = best.track
    if 2 * len(track.y) <= tuned.LASTING or not (len(best.cuts) or best.phi):
        return best
    bar, cuts = best.evidence + tuned.SURE / 2 * best.inflation, best.cuts
    if track.swing is not None and (len(cuts) > 1 or best.phi > 0.5):
        swings = Trial(track, SWINGS, cuts, 0.0).again()
        # A size that differs from turn to turn is noise.
        most = max(min(len(cuts) / 2, len(track.y) / track.period / tuned.SETTLED), 4)
        # In an outage a size of 0 explains every edge of the cycle, at the price of a slope.
        tidier = len(swings.plain_steps()) == len(swings.cuts) == 2 < len(cuts)
        least = best.evidence - 2 * tuned.SURE if tidier else bar
        if swings.evidence > least and swings.settled and len(swings.cuts) <= most:
            best, bar = swings, max(swings.evidence, bar)
    tilted = len(cuts) > 2 and _tilted(best)
    if len(cuts) > tuned.SURE and not tilted:
        jumps = moves_of(Pieces.of(track.y, cuts).levels)
        if np.mean(jumps[1:] * jumps[:-1] > 0) < 0.5:
            return best  # levels follow a line as a staircase
    # Segments that each lie at one time say nothing of a slope.
    timeless = len(cuts) > 2 and 2 * len(cuts) > np.count_nonzero(moves_of(track.positions))
    if not (best.phi or timeless) and _flat(best):
        return best
    lines = _best_of_kind(track, LINES, NO_CUTS if timeless else cuts)
    simpler = len(lines.cuts) <= max(len(cuts) / 2, 2) or 1 - lines.phi > 5 * (1 - best.phi)
    simpler |= tilted and len(lines.cuts) < len(cuts)
    if best.kind == LEVELS and lines.shortest > SPIKE:  # a line fits any two values
        if lines.noiseless and not best.noiseless and lines.misfit < best.misfit:
            return lines
        # The lines may explain the very misfit that raised the bar.
        bar = best.evidence + tuned.SURE / 2 * min(best.inflation, lines.inflation)
    if not (lines.evidence > bar and lines.settled and simpler):
        return _past_shocks(best, lines)
    if len(lines.cuts) >= len(cuts) > 0:  # the lines began with these cuts, and so a better prior
        bar += max(best.again().evidence - best.evidence, 0)
    lines.contested = len(cuts) > 1 and lines.evidence < bar + tuned.SURE
    return lines if lines.evidence > bar else best
