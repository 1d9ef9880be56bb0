"""When a stream learns again, and what it remembers."""

from bisect import insort
from dataclasses import dataclass, field

OPENING = 20
"""Observed values before the first alarm."""
SHORTEST_OPENING = 8
"""The fewest that will do when no more are coming."""
KEPT = 6144
"""Steps from which it learns: over four days of minutes."""
RECENT = 3072
"""Steps that it judges an event against."""
LATEST = 1024
"""Values from which it learns all but the scale and the cycles."""
STRIDE = 2048
"""Steps between the moves of those two windows."""


@dataclass
class Schedule:
    """In steps of the stream.

    Attributes:
        starts: Of the segments that the monitors know.
        since: Where the monitors began.
        learnt: When the habits were learnt.
        due: When they will be next, at the latest.
        search: When a cycle will next be looked for, or 0.
        patience: The steps after `learnt` from which an alarm has them learnt again first.
        reported: The step of the last alarm. Only a later onset is news.
        quiet_until: No alarm comes sooner.
        anchor: The levels that `min_size` counts from, if changes too small to report came since.
    """

    starts: list[int] = field(default_factory=list)
    since: int = 0
    learnt: int = 0
    due: int = OPENING
    search: int = 0
    patience: int = OPENING
    reported: int = 0
    quiet_until: int = 0
    anchor: list[float] = field(default_factory=list)

    def admit(self, changes: list[int]) -> None:
        """Begin segments at those that the monitors missed, which would pass for ordinary noise.

        The newest is left to them, as it may yet raise an alarm.
        """
        for step in sorted(changes)[:-1]:
            if all(abs(step - start) > OPENING for start in self.starts):
                insort(self.starts, step)
                self.since = max(self.since, self.learnt - LATEST)
                self.due = min(self.due, self.learnt + LATEST // 4)  # it may miss more
