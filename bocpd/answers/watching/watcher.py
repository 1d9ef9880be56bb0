"""All that a watcher holds: a track for each series, and the alarms not yet delivered."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ...plumbing.text import about, as_json, grouped
from ...reading.choosing import MOST_GROUPS
from ...reading.steps import Steps
from .seen import texts
from .watched import Recipe, Watched

KEPT_LABELS = 100_000  # which the series share
FEWEST_KEPT = 256

Note = Callable[[str], object]


class Watcher:
    """Feeds each series' rows to its track.

    Attributes:
        own: Whether the detectors come from `settings`, and not from a user's saved one.
        outbox: Alarms as lines of JSON, until they are written.
        habits: What the reader has learnt of each column.
        note: Gets each remark for the user.
    """

    def __init__(self, settings: Recipe, note: Note, own: bool = True) -> None:
        self.settings, self.note, self.own = settings, note, own
        self.tracks: dict[str | None, Watched] = {}
        self.outbox: deque[str] = deque()
        self.habits: dict[str, Any] = {}
        self._told = self._warned = False

    @property
    def _kept(self) -> int:
        return max(KEPT_LABELS >> (len(self.tracks) - 1).bit_length(), FEWEST_KEPT)

    @property
    def is_labelled(self) -> bool:
        """Whether its model, or that of a user's saved detector, reads categories by name."""
        if choice := self.settings.choice:
            return choice.is_labelled
        return any(
            t.detector and getattr(t.detector.model, "labels", ()) for t in self.tracks.values()
        )

    def track(self, group: str | None) -> Watched:
        if group not in self.tracks:
            if len(self.tracks) >= MOST_GROUPS:
                raise ValueError(f"there are over {MOST_GROUPS:,} series: check --by")
            self.tracks[group] = Watched(self.settings, None, {})
        return self.tracks[group]

    def feed(self, batch: list[Steps]) -> None:
        """Take the new rows, and put their alarms in the outbox. Stop at the first bad row."""
        faults: list[tuple[int, str]] = []
        found: list[tuple[int, str]] = []
        batch = [self._new_rows(steps, faults) for steps in batch]
        try:
            for steps in batch:
                if faults:
                    good = np.append(steps.lines >= min(faults)[0], True).argmax()
                    steps = steps.take(slice(good))
                self._run(steps, found, faults)
        finally:
            self.outbox += [line for _, line in sorted(found, key=lambda alarm: alarm[0])]
        if faults:
            raise ValueError(min(faults)[1])

    def _new_rows(self, steps: Steps, faults: list[tuple[int, str]]) -> Steps:
        try:
            track = self.track(steps.group)
        except ValueError as error:
            faults.append((steps.lines[0], f"line {steps.lines[0]}: {error}"))
            return steps.take(slice(0))
        seen = track.seen
        fresh = seen.resuming or not seen.count
        steps = seen.steady(written := seen.unseen(steps))
        if steps is not written and not self._warned:
            self._warned, line = True, steps.lines[np.argmax(steps.times != written.times)]
            doubt = "the clocks seem to go back, so time stands still until the hour has come again"
            self.note(f"line {line}: {doubt}")
        if seen.skipped and not self._told:
            self._told, last = True, f"the first {seen.count:,} of this input"
            if seen.labels:
                last = f"up to {seen.labels[-1].strip()!r}; --time '' would take them as new"
            self.note(f"skipping the rows already seen, {last}")
        if (good := seen.in_order(steps)) < len(steps.lines):
            line, label = steps.lines[good], texts(steps.labels)[good].strip()
            remedy = "sort the rows oldest first, check --by, or give --time '' to keep their order"
            message = about(steps.group, f"time runs backward at {label!r}: {remedy}")
            # The first row of a newest-first input would hide all the others from the next run.
            falling = fresh and good == 1 and seen.in_order(steps.take(slice(1, 3))) < 2
            faults.append((steps.lines[0] if falling else line, f"line {line}: {message}"))
        return steps

    def _run(self, steps: Steps, found: list[tuple[int, str]], faults: list[Any]) -> bool:
        """Return whether all was taken. A refusal changes nothing, so halves can find its row."""
        if not (count := len(steps.lines)):
            return True
        try:
            alarms = self.tracks[steps.group].take(steps, self._kept)
        except ValueError as error:
            if count > 1:
                halves = steps.take(slice(count // 2)), steps.take(slice(count // 2, None))
                return all(self._run(half, found, faults) for half in halves)
            reason = about(steps.group, re.sub(r" at position \d+", "", str(error)))
            faults.append((steps.lines[0], f"line {steps.lines[0]}: {reason}"))
            return False
        found += [(line, as_json(grouped(steps.group, record))) for line, record in alarms]
        return True

    def finish(self) -> None:
        """Put in the outbox the alarms that would have waited for more input."""
        for group, track in self.tracks.items():
            self.outbox += [as_json(grouped(group, record)) for record in track.finish(self._kept)]
