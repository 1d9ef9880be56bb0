"""When a stream learns again, and what it remembers."""

import math
import sys
from bisect import bisect, insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ...plumbing.checks import check_integer, check_numbers
from . import constants as tuned

OPENING = 20
"""Observed values before the first alarm."""
SHORTEST_OPENING = 8
"""The fewest that will do when no more are coming."""
KEPT = 6144
"""Steps from which it learns: over four days of minutes."""
RECENT = 2816
"""Of those, the fewest that it judges an event against. The most is twice that."""
LATEST = 1024
"""Values from which it learns all but the scale and the cycles."""
_LARGEST = sys.float_info.max
_LONGEST_REST = 16 * KEPT  # steps between learnings


@dataclass(slots=True)
class Schedule:
    """In steps of the stream.

    Attributes:
        starts: The changes that the monitors know.
        unrest: The first of the brief segments whose place the last of those took, or else that.
        since: Where monitors may begin.
        learnt: When the habits were learnt.
        learnt_from: How many steps there were to learn from.
        due: When they will be next, at the latest.
        search: When a longer cycle will next be looked for, or 0.
        recheck: The same for a cycle that began at the `epoch`.
        surprises: How many segments have begun since the habits were learnt.
        storm: Where the last run of those began. The stream's noise is learnt from there on.
        roused: When a monitor last had news, whatever came of it.
        reported: The step of the last alarm. Only a later onset is news.
        quiet_until: No alarm comes sooner.
        anchor: The levels that `min_size` counts from, if changes too small to report came since.
    """

    starts: list[int] = field(default_factory=list)
    unrest: int = 0
    since: int = 0
    learnt: int = 0
    learnt_from: int = OPENING
    due: int = OPENING
    search: int = 0
    recheck: int = 0
    surprises: int = 0
    storm: int = 0
    roused: int = 0
    reported: int = 0
    quiet_until: int = 0
    anchor: list[float] = field(default_factory=list)

    def saved(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in self.__slots__}
        return own | {"starts": self.starts[:], "anchor": self.anchor[:]}

    def check(self, end: int, columns: int) -> None:
        """Refuse what cannot be that of a stream before that step."""
        past = self.unrest, self.since, self.learnt, self.reported, self.roused, self.storm
        for step in *self.starts, *past, self.surprises:
            check_integer("a saved step", step, 0, end)
        for step in self.due, self.search, self.recheck:
            check_integer("a saved step", step, 0, end + _LONGEST_REST)
        check_integer("a saved step", self.quiet_until, 0, end + 2 * OPENING)
        check_integer("a saved count", self.learnt_from, 1, max(end, OPENING))
        check_numbers("a saved level", self.anchor or [0] * columns, -_LARGEST, _LARGEST, columns)
        if self.starts != sorted(set(self.starts)):
            raise ValueError("the saved state's changes are out of order")

    @property
    def firsts(self) -> list[int]:
        """Of the segments that the monitors run through."""
        return self.starts if self.starts and self.starts[0] <= self.since else [0, *self.starts]

    @property
    def epoch(self) -> int:
        """The change that ended the last long calm, or 0."""
        epoch = longest = 0
        for first, end in pairwise(self.firsts):
            length = end - (first if first > self.since else self.since)
            if 2 * length >= longest:
                epoch, longest = end, max(length, longest)
        return self.unrest if self.since < self.unrest < epoch == self.starts[-1] else epoch

    def note_learning(
        self, first: int, now: int, patience: int, periods: Sequence[float] | None
    ) -> None:
        n = now - first
        self.learnt, self.learnt_from, self.surprises = now, n, 0
        self.forget_before(first)
        self.due = now + min(max(patience, 2 * OPENING, now // 4 * (patience > n)), _LONGEST_REST)
        for period in periods or ():
            if n < 2 * period:
                self.due = min(self.due, first + math.ceil(2 * period))
        if periods is None:
            self.plan_search(first, now)

    def in_storm(self, now: int) -> bool:
        """Whether changes have kept coming since the `epoch`, which ended a longer calm."""
        if self.surprises < 3 or (epoch := self.epoch) <= self.storm:
            return False
        calm = epoch - max([self.since, *(first for first in self.starts if first < epoch)])
        return calm > max(now - epoch, 2 * tuned.FLEETING)

    def plan_search(self, first: int, now: int) -> None:
        n = now - first
        self.search = now + n // tuned.TURNS if n < KEPT else 0

    def rouse(self, now: int) -> None:
        self.roused, self.recheck = now, self.recheck or now + OPENING

    def plan_recheck(self, now: int) -> int:
        """For as long as the unrest may be the first turn of a new cycle. Returns the `epoch`."""
        epoch = self.epoch
        hope = epoch and now - epoch < (tuned.TURNS + 1) * (self.roused - epoch)
        self.recheck = now + max((now - epoch) // tuned.TURNS, OPENING) if hope else 0
        return epoch

    def forget_before(self, step: int) -> None:
        self.since = max(step, self.since)
        self.starts = self.starts[max(bisect(self.starts, self.since) - 1, 0) :]

    def admit(self, changes: list[int]) -> None:
        """Begin segments at those that the monitors missed, which would pass for ordinary noise.

        The newest is left to them, as it may yet raise an alarm.
        """
        for step in sorted(changes)[:-1]:
            if all(abs(step - start) > OPENING for start in self.starts):
                insort(self.starts, step)
                self.forget_before(self.learnt - LATEST)
                self.due = min(self.due, self.learnt + LATEST // 4)  # it may miss more
