"""Scores of online alarms, from the steps at which they were raised."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...plumbing.checks import Indices, check_integer
from .inputs import MAX_INDEX, indices


@dataclass(frozen=True, eq=False)
class Delays:
    """Alarms paired with changes.

    Attributes:
        detected: The changepoints that got an alarm.
        delays: Steps from each of those to its alarm; 0 is an alarm on the first new observation.
        missed: The other changepoints.
        false_alarms: The times of the other alarms.
    """

    detected: Indices
    delays: Indices
    missed: Indices
    false_alarms: Indices

    @property
    def mean(self) -> float:
        """The mean delay of the detected changes, or NaN if there are none."""
        return float(self.delays.mean()) if len(self.delays) else math.nan


def detection_delay(
    alarms: Iterable[int], changepoints: Iterable[int], *, max_delay: int | None = None
) -> Delays:
    """Pair each change with the first alarm from it up to, but not at, the next change.

    An alarm more than `max_delay` steps late is false, and so is a second alarm for one change.
    """
    if max_delay is not None:
        check_integer("max_delay", max_delay, 0, MAX_INDEX)
    times, changes = indices("alarms", alarms), indices("changepoints", changepoints)
    first = np.append(times, MAX_INDEX)[at := np.searchsorted(times, changes)]
    hit = first < np.append(changes, MAX_INDEX)[1:]
    if max_delay is not None:
        hit &= first - changes <= max_delay
    false_alarms = np.delete(times, at[hit])
    return Delays(changes[hit], (first - changes)[hit], changes[~hit], false_alarms)


def steps_between_false_alarms(
    alarms: Iterable[int], changepoints: Iterable[int], n: int, *, max_delay: int | None = None
) -> float:
    """`n` over the number of false alarms in `detection_delay`; infinity if there are none."""
    check_integer("n", n, high=MAX_INDEX)
    times, changes = indices("alarms", alarms, n), indices("changepoints", changepoints, n)
    count = len(detection_delay(times, changes, max_delay=max_delay).false_alarms)
    return n / count if count else math.inf
