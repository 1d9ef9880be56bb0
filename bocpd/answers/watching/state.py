"""A watcher's file: saving, resuming, and the lock on it."""

import fcntl
import json
import os
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.saving import load_with_notes, save_with_notes
from ..alarms import OnlineChangeDetector
from .watched import Recipe, Watched
from .watcher import Note, Watcher


def save(watcher: Watcher, path: Path) -> None:
    """Write the detectors, with all else as notes beside them."""
    tracks: Any = [[group, track.state()] for group, track in watcher.tracks.items()]
    labels = [state["history"].pop("labels") for _, state in tracks]
    text = {"labels": labels, "outbox": list(watcher.outbox), "habits": watcher.habits}
    notes = {"settings": asdict(watcher.settings), "tracks": tracks, "text": _packed(text)}
    detectors = {group: t.detector for group, t in watcher.tracks.items() if t.detector}
    save_with_notes(path, detectors, notes | {"own": watcher.own})


def _load(path: Path, note: Note) -> Watcher:
    """From what `save` wrote, or from a saved detector."""
    detectors, notes = load_with_notes(path)
    if not all(isinstance(found, OnlineChangeDetector) for found in detectors.values()):
        raise ValueError(f"{str(path)!r} holds a filter: save an OnlineChangeDetector instead")
    if not notes:
        watcher = Watcher(Recipe(), note, own=False)
        watcher.tracks[None] = Watched(watcher.settings, detectors[None], {})
        return watcher
    watcher = Watcher(Recipe(**notes["settings"]), note, notes["own"])
    text = _unpacked(notes["text"])
    watcher.outbox, watcher.habits = deque(text["outbox"]), text["habits"]
    for (group, saved), labels in zip(notes["tracks"], text["labels"], strict=True):
        saved["history"]["labels"] = labels
        watcher.tracks[group] = Watched(watcher.settings, detectors.get(group), saved)
    return watcher


def resume(state: Path | None, settings: Recipe, several: bool, note: Note) -> Watcher:
    """The watcher in `state`, or else a new one. `several` says that the input names its series."""
    if state is None or not state.exists():
        watcher = Watcher(settings, note)
    else:
        watcher = _load(state, note)
        given = {name: value for name, value in asdict(settings).items() if value is not None}
        other = several == (None in watcher.tracks)
        if not any(track.begun for track in watcher.tracks.values()) and (other or watcher.own):
            watcher = Watcher(replace(watcher.settings, **given), note)  # the last command erred
        elif other:
            was = "without" if several else "with"
            remedy = "give the same again, or another --state"
            raise ValueError(f"{str(state)!r} was saved {was} --by or --each: {remedy}")
        if replace(watcher.settings, **given) != watcher.settings:
            note(f"resuming {str(state)!r} with its saved settings, not the options given")
    if not several:
        watcher.track(None)
    return watcher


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
