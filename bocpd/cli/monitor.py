"""All that a watcher holds: a track for each series, and the alarms not yet delivered."""

import fcntl
import json
import os
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..answers.alarms import OnlineChangeDetector
from ..engine.saving import load_with_notes, save_with_notes
from ..plumbing.text import as_json
from ..reading.choosing import MOST_GROUPS
from ..reading.steps import Steps
from .history import texts
from .output import about, grouped, tell
from .watched import Recipe, Watched

KEPT_LABELS = 100_000  # which the series share
FEWEST_KEPT = 256


class Monitor:
    """Feeds each series' rows to its track.

    Attributes:
        own: Whether the detectors come from `settings`, and not from a user's saved one.
        outbox: Alarms as lines of JSON, until they are written.
        habits: What the reader has learnt of each column.
    """

    def __init__(self, settings: Recipe, own: bool = True) -> None:
        self.settings, self.own = settings, own
        self.tracks: dict[str | None, Watched] = {}
        self.outbox: deque[str] = deque()
        self.habits: dict[str, Any] = {}
        self._told = False

    @property
    def _kept(self) -> int:
        return max(KEPT_LABELS >> (len(self.tracks) - 1).bit_length(), FEWEST_KEPT)

    @property
    def has_labels(self) -> bool:
        """Whether a user's saved detector knows its categories by name."""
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
        history = track.history
        fresh = history.resuming or not history.count
        steps = history.unseen(steps)
        if history.skipped and not self._told:
            self._told, last = True, f"the first {history.count:,} of this input"
            if history.labels:
                last = f"up to {history.labels[-1].strip()!r}; --time '' would take them as new"
            tell("note", f"skipping the rows already seen, {last}")
        if (good := history.in_order(steps)) < len(steps.lines):
            line, label = steps.lines[good], texts(steps.labels)[good].strip()
            remedy = "sort the rows oldest first, check --by, or give --time '' to keep their order"
            message = about(steps.group, f"time runs backward at {label!r}: {remedy}")
            # The first row of a newest-first input would hide all the others from the next run.
            falling = fresh and good == 1 and history.in_order(steps.take(slice(1, 3))) < 2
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

    def save(self, path: Path) -> None:
        tracks: Any = [[group, track.state()] for group, track in self.tracks.items()]
        labels = [state["history"].pop("labels") for _, state in tracks]
        text = {"labels": labels, "outbox": list(self.outbox), "habits": self.habits}
        notes = {"settings": asdict(self.settings), "tracks": tracks, "text": _packed(text)}
        detectors = {group: t.detector for group, t in self.tracks.items() if t.detector}
        save_with_notes(path, detectors, notes | {"own": self.own})

    @classmethod
    def load(cls, path: Path) -> "Monitor":
        """From what `save` wrote, or from a saved detector."""
        detectors, notes = load_with_notes(path)
        if not all(isinstance(found, OnlineChangeDetector) for found in detectors.values()):
            raise ValueError(f"{str(path)!r} holds a filter: save an OnlineChangeDetector instead")
        if not notes:
            monitor = cls(Recipe(), own=False)
            monitor.tracks[None] = Watched(monitor.settings, detectors[None], {})
            return monitor
        monitor = cls(Recipe(**notes["settings"]), notes["own"])
        text = _unpacked(notes["text"])
        monitor.outbox, monitor.habits = deque(text["outbox"]), text["habits"]
        for (group, saved), labels in zip(notes["tracks"], text["labels"], strict=True):
            saved["history"]["labels"] = labels
            monitor.tracks[group] = Watched(monitor.settings, detectors.get(group), saved)
        return monitor


def _packed(value: Any) -> np.ndarray:
    """Bulky text as numbers, four bytes in each, since a file's header has a small limit."""
    data = zlib.compress(json.dumps(value).encode(), 1)
    return np.frombuffer(data + bytes(-len(data) % 4), "<u4").astype(float)


def _unpacked(numbers: np.ndarray) -> Any:
    return json.loads(zlib.decompress(numbers.astype("<u4").tobytes()))


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """Keep a second watcher away. Each save replaces the file, so the lock is on one beside it."""
    target = Path(os.path.realpath(state))
    path = target.with_name(f".{target.name}.lock")
    while True:
        with open(path, "a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                remedy = "stop that one, or give this one another --state"
                raise ValueError(f"another watcher is using {str(state)!r}: {remedy}") from None
            if os.fstat(file.fileno()).st_nlink:  # or else its last holder has just removed it
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return
