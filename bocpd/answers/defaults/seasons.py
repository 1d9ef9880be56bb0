"""Finds a series' cycles, one after another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from . import constants as tuned
from .cycles import Cycle, by_phase, fit_cycle, turn_by_turn, turn_mean
from .fits import NO_CUTS
from .periods import Spectrum
from .robust import clipped, middle, moves_of, ranked, rms, trimmed_size, upper
from .timeline import Periods
from .trials import LEVELS, Track, Trial

_ROUNDS = 3
_COARSE = 512  # values, which are enough to show a cycle of a few turns


def total(cycles: Sequence[Cycle], positions: Floats) -> Floats:
    return reduce(np.add, [cycle(positions) for cycle in cycles] or [np.zeros(len(positions))])


def about_level(y: Floats, positions: Floats, period: float) -> Floats:
    """Less the mean over a turn, which stands for the level before there are segments."""
    low, high = ranked(y, len(y) // 200), upper(y, 200)
    steps = max(period * len(y) / (positions[-1] - positions[0] + 1), 2)
    return y - (turn_mean(clipped(y, low, high) - low, steps) + low)


def _first_fit(y: Floats, positions: Floats, period: float, periods: Periods) -> Cycle:
    return fit_cycle(about_level(y, positions, period), positions, period, periods.exact(period))


def _divided(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> Cycle:
    """A multiple of a strong wave's period gathers what leaks from it, and may be tried first."""
    if (parts := cycle.repeats(0.999)) == 1 or cycle.period < 2 * parts:
        return cycle
    part = _first_fit(y, positions, cycle.period / parts, periods)
    whole, own = (trimmed_size(moves_of(y - each(positions))) for each in (cycle, part))
    return part if own < 1.25 * whole else cycle


def _unmixed(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> Cycle:
    """The quicker of two unrelated waves, if this period is only nearly a multiple of theirs."""
    power = cycle.power
    slow, quick = sorted(power.argsort()[-2:].tolist())
    if not 0 < slow < quick > 2 or 2 * quick > cycle.period:
        return cycle
    if power[slow] + power[quick] < 0.93 * power.sum():
        return cycle
    first = _first_fit(y, positions, cycle.period / quick, periods)
    second = _first_fit(rest := y - first(positions), positions, cycle.period / slow, periods)
    slip = (positions[-1] - positions[0]) * (quick / slow / second.period - 1 / first.period)
    lefts = y - cycle(positions), rest - second(positions)
    whole, own = (trimmed_size(about_level(left, positions, cycle.period)) for left in lefts)
    return first if abs(slip) > 0.05 and own < 0.97 * whole else cycle


def _despite_gaps(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> Cycle | None:
    """It, or a part of it, if most of many turns match it closely. The rest blur the spectrum."""
    parts, span = cycle.repeats(0.8), positions[-1] - positions[0] + 1
    if span * parts < 2 * tuned.TURNS * cycle.period or cycle.period < 2 * parts:
        return None
    if parts > 1:
        cycle = _first_fit(y, positions, cycle.period / parts, periods)
    return cycle if turn_by_turn(cycle, y, positions)[1].matching > 0.6 else None


def refit(cycles: Sequence[Cycle], r: Floats, positions: Floats, periods: Periods) -> list[Cycle]:
    """The same cycles, from values with their level taken out. Each takes what the last leaves."""
    fitted: list[Cycle] = []
    for cycle in cycles:
        left = r - total(fitted, positions)
        fitted.append(fit_cycle(left, positions, cycle.period, periods.exact(cycle.period)))
    return fitted


def _few_turns(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> bool:
    """Whether it steps through lasting levels too seldom, or often the other way, to be a cycle."""
    size, turns = len(cycle.profile), (positions[-1] - positions[0] + 1) / cycle.period
    if cycle.period < 3 * tuned.LASTING or len(y) > 64 * cycle.period:
        return False
    edge = int(np.abs(np.diff(cycle.profile, append=cycle.profile[0])).argmax())
    means = by_phase(about_level(y, positions, cycle.period), positions, cycle.period, median=True)
    means = np.roll(means, -1 - edge)
    track = Track(means, np.arange(size, dtype=float), 1e-3 * rms(means) + 1e-150)
    trial = Trial(track, LEVELS, NO_CUTS, 0.0).again()
    steps, levels = trial.pieces, max(len(trial.plain_steps()) + 1, 2)
    power = np.sort(np.abs(np.fft.rfft(means)[1:]) ** 2)[: -2 * len(steps.counts)]
    flat = (
        2 * power.sum() / size**2 > rms(steps.residuals) ** 2
        and steps.counts.min() > tuned.LASTING * size / cycle.period
    )
    if not flat:
        return False
    parts = cycle.repeats(0.8)  # a multiple of a period that is not whole has sharper edges
    few = turns * parts < periods.turns_a_level * levels / parts
    return bool(few or turn_by_turn(cycle, y, positions)[1].mirrored > 0.1)


def _roughness(y: Floats, period: float) -> float:
    """The typical move over a quarter of a turn. Stairs too short to be levels are a trend."""
    moves = moves_of(y, min(max(round(period / 4), 1), len(y) // 2))
    return typical_size(moves - middle(moves) * (period <= tuned.LASTING)) or math.inf


def _is_harmonic(period: float, known: float, span: float) -> bool:
    """Whether it stays in step with one of a known period's, whose size then merely varies."""
    return abs(span / period - round(known / period) * span / known) < 1


def find_cycles(y: Floats, positions: Floats, periods: Periods) -> list[Cycle]:
    """A day and a week are two cycles: the second is how the days differ."""
    return try_cycles(y, positions, periods)[0]


def try_cycles(y: Floats, positions: Floats, periods: Periods) -> tuple[list[Cycle], Cycle | None]:
    """Those found, and the first that was tried."""
    span, cycles = positions[-1] - positions[0] + 1, list[Cycle]()
    if periods.given is not None:
        for period in sorted(p for p in periods.given if 2 * p <= span):
            cycles.append(_first_fit(y - total(cycles, positions), positions, period, periods))
        return cycles, cycles[0] if cycles else None
    if len(y) < 2 * tuned.LASTING or not 2 * tuned.LASTING <= span < 8 * len(y):
        return cycles, None
    spectrum, known, first = Spectrum(y, positions), 0.0, None
    while len(cycles) < _ROUNDS and (period := spectrum.likeliest(periods.suggested, known)):
        if any(_is_harmonic(period, cycle.period, span) for cycle in cycles):
            break
        cycle = _first_fit(y, positions, period, periods)
        if not periods.exact(cycle.period):
            cycle = _unmixed(y, positions, _divided(y, positions, cycle, periods), periods)
        first = first or cycle
        left = Spectrum(rest := y - cycle(positions), positions, spectrum.phi)
        if not spectrum.confirms(cycle.period, known, left, periods.suggested):
            if known or not (part := _despite_gaps(y, positions, cycle, periods)):
                break
            cycle = first = part
            left = Spectrum(rest := y - cycle(positions), positions, spectrum.phi)
        if not periods.exact(cycle.period) and _few_turns(y, positions, cycle, periods):
            break
        bends = _roughness(rest, cycle.period) > 1.1 * _roughness(y, cycle.period)
        if bends and not _despite_gaps(y, positions, cycle, periods):
            break  # it is a harmonic of a few steps, and bends the flat stretches between them
        y, spectrum, known = rest, left, cycle.period
        cycles.append(cycle)
        if rms(moves_of(rest)) < tuned.MISFIT * rms(cycle.profile):
            break
    return cycles, first


def shows_longer_cycle(
    y: Floats, positions: Floats, known: Sequence[Cycle], periods: Periods
) -> bool:
    """A quick look, at the means of blocks of what the `known` cycles leave."""
    if (size := -(-len(y) // _COARSE)) > 1:
        blocks = np.stack([y - total(known, positions), positions / size])[:, len(y) % size :]
        y, positions = np.einsum("ijk->ij", blocks.reshape(2, -1, size)) / size
        periods = replace(periods, suggested=[period / size for period in periods.suggested])
    longest = max((cycle.period for cycle in known), default=0)
    return len(y) > 0 and any(
        cycle.period * size > 1.5 * longest for cycle in find_cycles(y, positions, periods)
    )
