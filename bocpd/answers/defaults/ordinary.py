"""What a series ordinarily does, as `learner` finds it."""

import math
from dataclasses import dataclass

import numpy as np

from ...plumbing.checks import Floats, Indices
from .accounts import fitted_by
from .bins import Binned
from .cycles import Cycle
from .excursions import Flags
from .readings import least_noise
from .robust import moves_of, trimmed_size
from .scale import Scale
from .seasons import total
from .shifts import NO_SHIFTS, Shifts
from .trials import Trial


@dataclass(frozen=True)
class Ordinary:
    """What a series ordinarily does, between its changes.

    Attributes:
        scale: On which its cycles and its noise add to its level.
        spread: The noise sd through the cycle, over its usual value, if that varies.
        hold: Steps from one reading to the next, if those between are only filled in; or 1.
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
        return max(trimmed_size(moves_of(self.level)) / math.sqrt(2), least_noise(self.level))

    @property
    def residuals(self) -> Floats:
        """What the trial's levels leave, at each of the `steps`."""
        return self.level - fitted_by(self.level, self.aside, self.trial, self.rough)

    def cycle(self, positions: Floats) -> Floats:
        return total(self.cycles, self.shifts(positions))

    def sizes(self, positions: Floats) -> Floats:
        """The `spread` at each."""
        return self.spread(self.shifts(positions)) if self.spread else np.ones(len(positions))
