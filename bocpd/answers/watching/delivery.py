"""When a watcher's alarms are written, and when its state is saved."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

from ...reading.steps import Steps
from .state import save
from .watcher import Note, Watcher

_AFTER_ALARM = 1.0  # the least seconds between saves that note alarms as delivered

Write = Callable[[str, Callable[[], None]], None]
"""Writes a whole line. If it has to wait, it first calls its second argument."""


class Delivery:
    """Delivers alarms, and saves. An alarm leaves the state only once it is written."""

    def __init__(self, watcher: Watcher, write: Write, state: Path | None, every: float) -> None:
        self.watcher, self.write, self.state, self.every = watcher, write, state, every
        self.saved_at, self.rest = monotonic(), 0.0
        self.due: float | None = None  # None while the file is up to date
        self.secured = False  # whether the file holds every alarm of the outbox

    def save(self) -> None:
        if self.state:
            start = monotonic()
            save(self.watcher, self.state)
            self.saved_at, self.due, self.secured = monotonic(), None, True
            self.rest = max(_AFTER_ALARM, 50 * (self.saved_at - start))  # 2% of the time

    def _save_within(self, seconds: float) -> None:
        due = self.saved_at + seconds
        self.due = due if self.due is None else min(self.due, due)

    def idle(self) -> float | None:
        """Save if that is due. Return the seconds until it is."""
        if self.due is not None and monotonic() >= self.due:
            self.save()
        return min(max(self.due - monotonic(), 0), 3600) if self.state and self.due else None

    def feed(self, batch: list[Steps]) -> None:
        self.secured = False
        self._save_within(self.every)
        try:
            self.watcher.feed(batch)
        finally:
            self.deliver()

    def deliver(self) -> None:
        outbox = self.watcher.outbox
        while outbox:
            self.write(outbox[0], self._secure)
            outbox.popleft()
            self._save_within(self.rest)

    def _secure(self) -> None:
        if not self.secured:
            with suppress(OSError):  # the output may still take them, and the next save will tell
                self.save()

    def close(self, last_resort: Note) -> None:
        """Save. Alarms that can be neither written nor saved go to `last_resort`."""
        try:
            self.save()
        except OSError:
            for line in self.watcher.outbox:
                last_resort(line)
            raise
