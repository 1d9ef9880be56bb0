"""Learns what a series ordinarily does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...plumbing.checks import Floats, Indices
from . import constants as tuned
from .bins import Binned, in_bins
from .cycles import Cycle, fit_spread
from .excursions import SPIKE, Flags, brief, find_excursions, flickers, missed, runs_of
from .fits import NO_CUTS
from .paths import curve_of, sawtooth_of
from .robust import (
    clipped,
    middle,
    moves_of,
    normal_scores,
    rms,
    trimmed_size,
    typical_size,
    upper,
)
from .scale import Scale, choose_scale
from .search import best_levels, enriched, sobered
from .seasons import find_cycles, refit, total, try_cycles
from .shifts import NO_SHIFTS, Shifts, find_shifts
from .timeline import Periods
from .trials import LEVELS, LINES, Track, Trial

LEAST_NOISE = 1e-99
_FARTHEST = 1e12  # noise sds; nothing farther is any surer, and its square would swamp the rest


@dataclass(frozen=True)
class Ordinary:
    """What a series ordinarily does, between its changes.

    Attributes:
        scale: On which its cycles and its noise add to its level.
        spread: The noise sd through the cycle, over its usual value, if that varies.
        hold: Steps for which a reading is repeated, or 1.
        steps: Those that were learnt from: observed, and no repeats.
        level: At each of them, the value on that scale, less the cycles.
        aside: Which of them are spikes or bursts.
        trial: The best segmentation of the rest; if the noise is `rough`, of the ranks of all.
        wanders: Whether it has no level to return to.
        curve: The smooth path that it then follows, at the trial's steps, if it has one.
        sawtooth: The same for a climb that is reset again and again.
        shifts: Of its cycles' phase.
        binned: What the engine is to see in place of the ranks, if anything.
    """

    scale: Scale
    cycles: tuple[Cycle, ...]
    spread: Cycle | None
    hold: int
    steps: Indices
    level: Floats
    aside: Flags
    trial: Trial
    rough: bool = False
    wanders: bool = False
    curve: Floats | None = None
    sawtooth: Floats | None = None
    shifts: Shifts = NO_SHIFTS
    binned: Binned | None = None

    @property
    def segmented(self) -> Indices:
        """The steps that the trial saw."""
        return self.steps if self.rough else self.steps[~self.aside]

    @property
    def noise(self) -> float:
        """The sd of an innovation, on the ordinary scale."""
        if not self.rough:
            return self.trial.noise
        return max(trimmed_size(moves_of(self.level)) / math.sqrt(2), _least_noise(self.level))

    @property
    def residuals(self) -> Floats:
        """What the trial's levels leave, at each of the `steps`."""
        return self.level - _fitted(self.level, self.aside, self.trial, self.rough)

    def cycle(self, positions: Floats) -> Floats:
        return total(self.cycles, self.shifts(positions))

    def sizes(self, positions: Floats) -> Floats:
        """The `spread` at each."""
        return self.spread(self.shifts(positions)) if self.spread else np.ones(len(positions))


def _fresh_readings(x: Floats) -> tuple[Indices | slice, int]:
    """The steps that do not repeat a reading, and how long one is held for.

    Counts and rounded values repeat by chance. Unlike a held reading, they also come back.
    """
    if 3 * np.count_nonzero(moved := x[1:] != x[:-1]) > 2 * len(x):
        return slice(None), 1
    edges = np.concatenate([[True], moved, [True]]).nonzero()[0]
    firsts, holds = edges[:-1], moves_of(edges)
    hold = int(middle(holds))
    if not 1 < hold <= tuned.LASTING < len(holds) or (
        2 * len(np.unique(x[firsts])) < len(firsts) and np.gcd.reduce(holds[1:-1]) == 1
    ):
        return slice(None), 1
    age = np.arange(len(x)) - firsts.repeat(holds)
    return np.flatnonzero((age == 0) | ((age % hold == 0) & (age > tuned.LASTING))), hold


def _least_noise(y: Floats) -> float:
    """What rounding hides: float64's, or the data's own if its values repeat."""
    moves, centre = np.abs(moves_of(y)), middle(y)
    least = max(4 * math.ulp(abs(centre)), tuned.ROUNDED * trimmed_size(y - centre), 1e-150)
    if not (moved := np.count_nonzero(moves)):
        return max(least, 1e-9 * abs(y[0]), LEAST_NOISE)
    if moved == len(moves):
        return least
    # A flicker by the least move is noise. If every value lasts, there is none.
    return max(least, float(moves[moves > 0].min()) / (3 if flickers(moves > 0) else 100))


def _lesser_spikes(trial: Trial) -> Flags:
    """Segments measure the noise better than neighbours did."""
    n = len(trial.track.y)
    heavy = trial.phi < 0.5 and n > 4 * tuned.LASTING and trial.tails > 1 + 3 * math.sqrt(6 / n)
    if heavy and not brief(trial.pieces.counts).any():
        return np.abs(trial.shocks) > tuned.FAR - 1.5
    return np.zeros(n, bool)


def _roams(y: Floats) -> bool:
    """Whether it keeps moving on to new levels, where noise would come back to the old ones."""
    near, far = (np.abs(moves_of(y, lag)) for lag in (tuned.LASTING, 4 * tuned.LASTING))
    # The upper quartile: the median of hopping lies between two modes, and one step moves a mean.
    onward = upper(far, 4) > 1.5 * upper(near, 4)
    return onward and typical_size(near) > 3 * typical_size(moves_of(y))


def _set_aside(far: Flags, aside: Flags, trial: Trial) -> Trial:
    """Adds those of the trial's values to `aside`, and segments the rest."""
    if not np.count_nonzero(far):
        return trial
    aside[np.flatnonzero(~aside)[far]] = True
    return trial.without(far).again()


def _heights(y: Floats, aside: Flags, trial: Trial) -> Floats:
    return (y - _fitted(y, aside, trial, False))[aside]


def _ranks(y: Floats, positions: Floats) -> Track:
    return Track(normal_scores(y), positions, 1e-3)


def _segmented(track: Track, spread: Floats | None) -> tuple[Flags, Trial, bool, bool]:
    """The spikes and bursts, the best trial, whether that is of ranks, and whether it wanders."""
    y, positions = track.y, track.positions
    aside = find_excursions(y, positions, track.least, spread)
    trial = enriched(best_levels(track[~aside] if np.count_nonzero(aside) else track))
    trial = _set_aside(_lesser_spikes(trial), aside, trial)
    roams = len(y) > 4 * tuned.LASTING and len(trial.cuts) > 2 and _roams(y)
    shaped = len(y) >= 4 * tuned.LASTING and not (roams or trial.noiseless or _wanders(trial))
    if shaped and (most := _doubted(y, aside, trial)) >= 0:
        # No shape of noise explains a plain step between lasting levels, unless hopping does.
        hops = trial.pieces.counts[brief(trial.pieces.counts)].sum() + np.count_nonzero(aside)
        steady = hops < 0.1 * len(y) and trial.unevenness < 0.5  # hops within a segment widen it
        pinned = np.flatnonzero(~aside)[trial.plain_steps()] if steady else NO_CUTS
        ranks = sobered(best_levels(_ranks(y, positions)), pinned, spiky=True)
        if len(ranks.cuts) <= most and not _wanders(ranks):
            return aside, ranks, True, False
    if len(trial.cuts) and (counts := trial.pieces.counts).min() < 2 * tuned.LASTING:
        height = middle(_heights(y, aside, trial)) if np.count_nonzero(aside) else 0.0
        short = missed(counts, trial.pieces.levels, aside & (not roams), height)
        trial = _set_aside(short.repeat(counts), aside, trial)
    spiky = len(trial.cuts) > 1 and len(runs_of(aside)[0]) > tuned.LASTING / 2
    sober = sobered(trial, trial.plain_steps(), spiky)
    return aside, sober, False, _wanders(sober) and not (sober.pinned.size and trial.phi < 0.75)


def _fitted(y: Floats, aside: Flags, trial: Trial, rough: bool) -> Floats:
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
        moved = y[1:] != y[:-1]
        ties = np.count_nonzero(moved) < 0.9 * len(moved) and flickers(moved)
        # A second mode was taken for spikes wherever it happened to be rare.
        near = (tuned.FAR - 2) * trial.noise
        two_modes = spikes > SPIKE and middle(np.abs(_heights(y, aside, trial))) < near
        skewed = changes and abs(trial.left.skew) > 0.8 + 6 / n**0.5
        if ties or two_modes or skewed or spikes > 0.15 * n or trial.tails > tuned.ROUGH:
            return 2 * changes + 2 + trial.tails
    if trial.tails > tuned.ROUGH**3:
        return math.inf
    return changes / 3 if hops or (changes > 2 and spikes > 0.03 * n) else -1


def _wanders(trial: Trial) -> bool:
    n = len(trial.track.y) / len(trial.pieces.counts) ** 0.5
    return trial.phi > 0.75 and n * (1 - trial.phi) < tuned.REVERTS * trial.numbers**0.5


def _scaled(
    x: Floats, positions: Floats, periods: Periods, plain: bool
) -> tuple[Scale, list[Cycle], Cycle | None]:
    """The scale, and `try_cycles` on it. A cycle passes for noise, and spikes can hide a cycle."""
    if plain:
        return Scale(), *try_cycles(x, positions, periods)
    scale = first = choose_scale(x, 1)
    cycles, tried = try_cycles(first(x), positions, periods)
    if cycles and positions[-1] - positions[0] + 1 == len(x):
        scale = choose_scale(x, round(cycles[-1].period))
    if scale.power == first.power:
        return first, cycles, tried
    return scale, *try_cycles(scale(x), positions, periods)


def learn(
    x: Floats, positions: Floats, periods: Periods, plain: bool = False, latest: int = 0
) -> Ordinary:
    """From one column with an observed value, at ascending `positions`.

    If `plain`, it is on the right scale already. With `latest`, only so many values are segmented.
    """
    if len(steps := (x == x).nonzero()[0]) < len(x):
        x, positions = x[steps], positions[steps]
    if 0 < x.max() - x.min() < LEAST_NOISE:
        raise ValueError(
            f"the data varies by about {np.ptp(x):.0e}, under the limit of {LEAST_NOISE:g}: "
            "multiply it by a constant"
        )
    scale, cycles, tried = _scaled(x, positions, periods, plain)
    shifts = NO_SHIFTS
    if tried and not (latest or plain):
        shifts, cycles = find_shifts(scale(x), positions, tried, cycles, periods)
    fresh, hold = _fresh_readings(x)
    steps, y, positions = steps[fresh], scale(x[fresh]), positions[fresh]
    clock, spread = shifts(positions), None
    if cycles and hold == 1 and len(y) > tuned.LASTING:
        moves = np.abs(moves_of(y - total(cycles, clock)))
        spread = fit_spread(np.minimum(moves[1:], moves[:-1]), clock[1:-1], cycles[0].period)
        del moves
    steps, y, positions, clock = steps[-latest:], y[-latest:], positions[-latest:], clock[-latest:]
    rounding, sizes = _least_noise(y), spread(clock) if spread else None
    if scale.power and min(np.count_nonzero(y == v) for v in scale(np.arange(2.0))) > SPIKE:
        rounding = max(rounding, float(scale(np.ones(1))[0]) / 3)  # of counts near 0

    def segmented(cycles: Sequence[Cycle]) -> Ordinary:
        swing = total(cycles, clock) if cycles else None
        level = y if swing is None else y - swing
        least = rounding if swing is None else max(rounding, tuned.MISFIT * rms(swing))
        reach = _FARTHEST * max(trimmed_size(moves_of(level)), least)
        low, high = (centre := middle(level)) - reach, centre + reach
        track = Track(
            level if low <= level.min() and level.max() <= high else clipped(level, low, high),
            positions,
            least,
            swing,
            cycles[0].period if cycles else 0,
        )
        parts = _segmented(track, sizes)
        o = Ordinary(scale, tuple(cycles), spread, hold, steps, level, *parts, shifts=shifts)
        if not (latest or plain or o.wanders) and (binned := in_bins(level, o.trial, o.rough)):
            ranks = Trial(_ranks(level, positions), LEVELS, binned.cuts, 0.0)
            return replace(o, trial=ranks, rough=True, binned=binned)
        bends = len(o.trial.cuts) * (not o.rough and o.trial.kind == LINES)
        # Lines can follow a sawtooth, which a stream knows from its record.
        teeth = sawtooth_of(o.trial.track.y) if (bends > 1 or o.wanders) and not latest else None
        curve = curve_of(o.trial, bool(scale.power)) if bends and teeth is None else None
        if teeth is None and curve is None:
            return o
        return replace(o, wanders=True, curve=curve, sawtooth=teeth)

    o = segmented(cycles)
    changes = len(o.trial.cuts)
    if latest or hold > 1 or o.wanders or o.binned or changes < (1 if cycles else tuned.TURNS):
        return o
    if not cycles and 2 * len(o.trial.plain_steps()) > changes:
        return o
    # Changes bend a cycle's first fit, or hide it. The least of them may be the cycle's own.
    surest = o.trial.again(0, tuned.ROUGH**2) if changes > 2 else o.trial
    rest = y - _fitted(o.level, o.aside, surest, o.rough)
    if cycles:
        cycles = refit(cycles, rest, clock, periods)
    elif 0 < len(surest.cuts) < changes / 2:
        cycles = find_cycles(rest, positions, periods)
    if not cycles:
        return o
    # A move that half a turn's mean would not show makes no change, and hides none.
    shown = math.sqrt(cycles[-1].period / 2 / o.trial.lasting)
    if o.cycles and rms(y - total(cycles, clock) - o.level) * shown < o.noise / 2:
        return o
    again = segmented(cycles)
    fewer = len(again.trial.cuts) < 0.75 * changes
    explains = again.noise < (1.05 if fewer else 0.9) * o.noise
    return again if o.cycles or explains else o
