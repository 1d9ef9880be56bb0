"""Interleaved timings, so that a slow spell of the machine falls on both sides of a ratio."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from .cases import Call

Clock = Callable[[], float]


@dataclass(frozen=True)
class TimedJob:
    """Work to time.

    Attributes:
        prepare: Makes a call that is good for one use. It is not timed.
        steps: Observations in one call.
        calls: Calls in one sample, for those too short to time alone.
    """

    prepare: Callable[[], Call]
    steps: int = 1
    calls: int = 1

    def seconds(self, clock: Clock = time.thread_time) -> float:
        """One sample of the time an observation."""
        calls = [self.prepare() for _ in range(self.calls)]
        start = clock()
        for call in calls:
            call()
        return (clock() - start) / (self.steps * self.calls)


@dataclass(frozen=True)
class Spread:
    """The median of some samples, and their range."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Iterable[float]) -> "Spread":
        """Summarise at least one sample."""
        ordered = sorted(samples)
        return cls(statistics.median(ordered), ordered[0], ordered[-1])

    @classmethod
    def of_ratios(cls, above: Sequence[float], below: Sequence[float]) -> "Spread":
        """Summarise the ratios of samples that were taken side by side."""
        return cls.of(a / b for a, b in zip(above, below, strict=True))


def interleave(samplers: Sequence[Callable[[], float]], repeats: int) -> list[list[float]]:
    """`repeats` samples from each, in the order AB BA AB, which cancels a steady drift."""
    samples: list[list[float]] = [[] for _ in samplers]
    turns = list(zip(samplers, samples, strict=True))
    for _ in range(repeats):
        for sampler, taken in turns:
            taken.append(sampler())
        turns.reverse()
    return samples
