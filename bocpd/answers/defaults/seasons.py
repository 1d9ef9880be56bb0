"""Finds a series' cycles, one after another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ...plumbing.checks import Floats
from . import constants as tuned
from .candidates import despite_gaps, few_turns, fitted, only_bends
from .cycles import Cycle, fit_cycle
from .periods import Spectrum
from .robust import moves_of, rms
from .timeline import Periods

_ROUNDS = 3
_COARSE = 512  # values, which are enough to show a cycle of a few turns


def total(cycles: Sequence[Cycle], positions: Floats) -> Floats:
    return reduce(np.add, [cycle(positions) for cycle in cycles] or [np.zeros(len(positions))])


def refit(cycles: Sequence[Cycle], r: Floats, positions: Floats, periods: Periods) -> list[Cycle]:
    """The same cycles, from values with their level taken out. Each takes what the last leaves."""
    found: list[Cycle] = []
    for cycle in cycles:
        left = r - total(found, positions)
        found.append(fit_cycle(left, positions, cycle.period, periods.exact(cycle.period)))
    return found


def _is_harmonic(period: float, known: float, span: float) -> bool:
    """Whether it stays in step with one of a known period's, whose size then merely varies."""
    return abs(span / period - round(known / period) * span / known) < 1


def find_cycles(y: Floats, positions: Floats, periods: Periods) -> list[Cycle]:
    """A day and a week are two cycles: the second is how the days differ."""
    return try_cycles(y, positions, periods)[0]


def first_cycle(y: Floats, positions: Floats, periods: Periods) -> Cycle | None:
    return next(iter(try_cycles(y, positions, periods, 1)[0]), None)


def try_cycles(
    y: Floats, positions: Floats, periods: Periods, most: int = _ROUNDS
) -> tuple[list[Cycle], Cycle | None]:
    """Those found, and the first that was tried."""
    span, cycles = positions[-1] - positions[0] + 1, list[Cycle]()
    if periods.given is not None:
        for period in sorted(p for p in periods.given if 2 * p <= span):
            cycles.append(fitted(y - total(cycles, positions), positions, period, periods)[0])
        return cycles, cycles[0] if cycles else None
    if len(y) < 2 * tuned.LASTING or not 2 * tuned.LASTING <= span < 8 * len(y):
        return cycles, None
    spectrum, known, first = Spectrum(y, positions), 0.0, None
    while len(cycles) < most and (period := spectrum.likeliest(periods.suggested, known)):
        if any(_is_harmonic(period, cycle.period, span) for cycle in cycles):
            break
        cycle, level = fitted(y, positions, period, periods)
        if level is not y:  # its step is no evidence for the cycle
            y, spectrum = level, Spectrum(level, positions, spectrum.phi)
        first = first or cycle
        left = Spectrum(rest := y - cycle(positions), positions, spectrum.phi)
        sure = spectrum.confirms(cycle.period, known, left, periods.suggested)
        if not sure or only_bends(y, rest, cycle.period):
            if not (part := despite_gaps(y, positions, cycle, periods)):
                break
            if part is not cycle:
                cycle, first = part, first if cycles else part
                left = Spectrum(rest := y - cycle(positions), positions, spectrum.phi)
        if not periods.exact(cycle.period) and few_turns(y, positions, cycle, periods):
            break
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
