"""Fits a cycle to a period that the spectrum suggests, and tells it from its look-alikes."""

import math

import numpy as np

from ...engine.models.scales import typical_size
from ...plumbing.checks import Floats
from . import constants as tuned
from .cycles import Cycle, by_phase, count_turns, fit_cycle, turn_mean
from .fits import NO_CUTS
from .robust import (
    clipped,
    median,
    middle,
    moves_of,
    ranked,
    rms,
    running_median,
    trimmed_size,
    upper,
)
from .timeline import Periods
from .trials import LEVELS, Track, Trial


def about_level(y: Floats, positions: Floats, period: float) -> Floats:
    """Less the mean over a turn, which stands for the level before there are segments."""
    low, high = ranked(y, len(y) // 200), upper(y, 200)
    steps = max(period * len(y) / (positions[-1] - positions[0] + 1), 2)
    return y - (turn_mean(clipped(y, low, high) - low, steps) + low)


def first_fit(y: Floats, positions: Floats, period: float, periods: Periods) -> Cycle:
    return fit_cycle(about_level(y, positions, period), positions, period, periods.exact(period))


def _divided(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> Cycle:
    """A multiple of a strong wave's period gathers what leaks from it, and may be tried first."""
    if (parts := cycle.repeats(0.999)) == 1 or cycle.period < 2 * parts:
        return cycle
    part = first_fit(y, positions, cycle.period / parts, periods)
    whole, own = (trimmed_size(moves_of(y - each(positions))) for each in (cycle, part))
    return part if own < 1.25 * whole else cycle


def _unmixed(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> Cycle:
    """The quicker of two unrelated waves, if this period is only nearly a multiple of theirs."""
    power = cycle.power
    slow, quick = sorted(power.argsort()[-2:].tolist())
    if not 0 < slow < quick > 2 or 2 * quick > cycle.period:
        return cycle
    weaker = 2 * math.sqrt(min(power[slow], power[quick])) / len(cycle.profile)  # its height
    if power[slow] + power[quick] < 0.93 * power.sum() or weaker < trimmed_size(moves_of(y)) / 2:
        return cycle
    first = first_fit(y, positions, cycle.period / quick, periods)
    second = first_fit(rest := y - first(positions), positions, cycle.period / slow, periods)
    slip = (positions[-1] - positions[0]) * (quick / slow / second.period - 1 / first.period)
    lefts = y - cycle(positions), rest - second(positions)
    whole, own = (trimmed_size(about_level(left, positions, cycle.period)) for left in lefts)
    return first if abs(slip) > 0.05 and own < 0.97 * whole else cycle


def _lone_step(r: Floats) -> Floats | None:
    """The sharpest step in what a cycle leaves, if it is plain."""
    side = tuned.LASTING // 2
    if len(r) <= 8 * side:
        return None
    moves = moves_of(running_median(r, side // 2), side)
    sizes = np.abs(moves - middle(moves))[side:-side]
    if not sizes[top := int(sizes.argmax())] > tuned.FAR * typical_size(sizes) > 0:
        return None
    near = r[top : top + 3 * side + 1]
    old, new = median(near[: side + 1]), median(near[-side - 1 :])
    at = top + 1 + int(((old + new) / 2 * (new - old) - near * (new - old)).cumsum().argmax())
    return np.where(np.arange(len(r)) >= at, new - old, 0.0)


def fitted(y: Floats, positions: Floats, period: float, periods: Periods) -> tuple[Cycle, Floats]:
    """The cycle at or near that period, and the values less any step that bends its few turns."""
    cycle = first_fit(y, positions, period, periods)
    few = positions[-1] - positions[0] < 2 * tuned.TURNS * period
    if few and (step := _lone_step(y - cycle(positions))) is not None:
        cycle = first_fit(y := y - step, positions, period, periods)
    if not periods.exact(cycle.period):
        cycle = _unmixed(y, positions, _divided(y, positions, cycle, periods), periods)
    return cycle, y


def despite_gaps(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> Cycle | None:
    """It, or a part of it, if enough turns match it closely. The rest blur the spectrum."""
    parts = 1 if (exact := periods.exact(cycle.period)) else cycle.repeats(0.8)
    turns = (positions[-1] - positions[0] + 1) / cycle.period * parts
    if turns < (fewest := tuned.TURNS + (-1.1 if exact else 1)) or cycle.period < 2 * parts:
        return None
    if parts > 1:
        cycle = first_fit(y, positions, cycle.period / parts, periods)
    seen = count_turns(cycle, about_level(y, positions, cycle.period), positions)
    return cycle if seen.matching > max(0.6 * seen.live, fewest / turns * len(y)) else None


def few_turns(y: Floats, positions: Floats, cycle: Cycle, periods: Periods) -> bool:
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
    return bool(few or count_turns(cycle, y, positions).mirrored > 0.1 * len(y))


def _roughness(y: Floats, period: float) -> float:
    """The typical move over a quarter of a turn. Stairs too short to be levels are a trend."""
    moves = moves_of(y, min(max(round(period / 4), 1), len(y) // 2))
    return typical_size(moves - middle(moves) * (period <= tuned.LASTING)) or math.inf


def only_bends(y: Floats, rest: Floats, period: float) -> bool:
    """Whether taking it out bends flat stretches, as a harmonic of a few steps would."""
    return _roughness(rest, period) > 1.1 * _roughness(y, period)
