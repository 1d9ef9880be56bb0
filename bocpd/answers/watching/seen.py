"""What a watcher remembers of one series' rows: to label an onset, and to know a replay."""

from collections import Counter, deque
from dataclasses import replace
from typing import Any

import numpy as np

from ...reading.steps import Steps
from ...reading.times import comes_twice, held_over_clock_change

_FEWEST_LABELS = 24  # fewer that repeat are categories, which tell no row from another
_OPENING, _VARIED = 64, 8  # the first values identify an input, if so many of them differ
_CHANCE = 1e-6  # values that would come again less often than this show a replay


def texts(labels: Any) -> list[str]:
    """Labels as the input spells them, or in ISO 8601 if its dates have a type."""
    if labels.dtype.kind == "M":
        days = (labels == labels.astype("M8[D]")).all()
        whole = (labels == labels.astype("M8[s]")).all()
        return np.datetime_as_string(labels, "D" if days else "s" if whole else None).tolist()
    return labels.tolist() if labels.dtype == object else [*map(str, labels.tolist())]


def _marks(values: np.ndarray) -> np.ndarray:
    """A number for each row that is equal for equal rows, missing ones too."""
    rows = values if values.ndim == 1 else np.nansum(values, axis=1)
    return np.where(rows == rows, rows, 0)


def _rows(labels: Any, marks: np.ndarray) -> list[tuple[Any, float]]:
    return list(zip(labels, marks.tolist(), strict=True))


def _overlap(kept: list[tuple[Any, float]], rows: list[tuple[Any, float]]) -> int:
    """How many of the last `kept` rows come again at the start of `rows`, which may stop short."""
    counts = Counter(mark for _, mark in kept).values()
    alike = sum(n * (n - 1) / len(kept) ** 2 for n in counts)  # P(two values are equal)
    for start in (i for i, row in enumerate(kept) if row == rows[0]):
        same = kept[start : start + len(rows)]
        telling = start + len(same) == len(kept) or alike ** len(same) < _CHANCE
        if telling and same == rows[: len(same)]:
            return len(kept) - start
    return 0


class Seen:
    """The latest rows of a series.

    Attributes:
        labels: The labels of the latest rows, whose values have the `marks`.
        count: How many rows have come, from the one whose label and mark are `first`.
        opening: With no labels, the marks of the first of the `count` rows of the latest input.
        last: The latest time, as a number or an ISO date, which `ties` rows had.
        hourly: How many rows came in the hour of `last`, if that is a local time.
        resuming: Whether this run has yet to meet a new row.
    """

    def __init__(self, saved: dict[str, Any]) -> None:
        self.labels: deque[Any] = deque(saved.get("labels", ()))
        self.marks: np.ndarray = saved.get("marks", np.empty(0))
        self.first, self.count = saved.get("first"), saved.get("count", 0)
        self.last, self.ties = saved.get("last"), saved.get("ties", 0)
        self.hourly = saved.get("hourly", 0)
        self.opening: list[float] = list(saved.get("opening", ()))
        self.resuming, self.skipped = bool(self.count), 0
        self._tied = 0  # rows at the last time that were skipped
        self._forgotten = 0  # rows still to skip that are older than the labels kept
        self._unmet: Counter[tuple[Any, float]] | None = None  # rows of a repeated hour
        self._known: set[tuple[Any, float]] | None = None

    def state(self) -> dict[str, Any]:
        plain = {name: vars(self)[name] for name in ("first", "count", "last", "ties", "hourly")}
        marks = {"marks": self.marks, "opening": np.array(self.opening)}
        return plain | marks | {"labels": list(self.labels)}

    def _last(self, times: np.ndarray | None) -> Any:
        """The latest time, if it can be compared with `times`."""
        if times is None or self.last is None:
            return None
        dated = isinstance(self.last, str)
        if dated != (times.dtype.kind == "M"):
            return None
        return np.datetime64(self.last) if dated else self.last

    def unseen(self, steps: Steps) -> Steps:
        """`steps` less the rows, at the start of a run, that an earlier run took."""
        if not self.resuming:
            return steps
        new = np.ones(len(steps.lines), bool)
        if steps.labels is None:
            new[: self._old_by_opening(steps)] = False
        elif (last := self._last(steps.times)) is None:
            new[: self._old_by_label(steps)] = False
        elif steps.is_local and last > (hour := last.astype("M8[h]")) and comes_twice(hour):
            new[self._old_in_repeated_hour(steps, hour)] = False
        else:
            new[: self._old_by_time(steps, last)] = False
        self.skipped += int((~new).sum())
        self.resuming = not new.any()
        return steps.take(new)

    def _old_by_opening(self, steps: Steps) -> int:
        if not self.skipped:
            same = _marks(steps.values[: len(self.opening)]).tolist() == self.opening
            if not (same and len(set(self.opening)) >= _VARIED):
                self.opening, self.count = [], 0
        return min(self.count - self.skipped, len(steps.lines))

    def _old_by_time(self, steps: Steps, last: Any) -> int:
        times: Any = steps.times
        end = int(np.append(times > last, True).argmax())
        tied = set(self.marks[-self.ties :].tolist())
        for i in np.flatnonzero(times[:end] == last).tolist():
            # With nothing older before it, a row at the last time is old only if its value was.
            replay = self.skipped + i > self._tied or _marks(steps.values[i : i + 1])[0] in tied
            if self._tied == self.ties or not replay:
                return i
            self._tied += 1
        return end if self.skipped or (times[:end] <= last).any() else 0

    def _old_in_repeated_hour(self, steps: Steps, hour: Any) -> list[int]:
        """A time in this hour may be of either pass, so a row is known by its label and value."""
        rows = _rows(texts(steps.labels), _marks(steps.values))
        earlier = np.flatnonzero(steps.times < hour)
        start = int(np.append(steps.times >= hour, True).argmax()) if len(earlier) else 0
        if self._unmet is None:
            kept = _rows(self.labels, self.marks)
            again = len(kept) if start else _overlap(kept, rows)
            self._unmet = Counter(kept[::-1][:again])
        old = list(range(start))
        for i in range(start, len(rows)):
            if self._unmet[rows[i]]:
                self._unmet[rows[i]] -= 1
                old.append(i)
        return old

    def _old_by_label(self, steps: Steps) -> int:
        rows = _rows(texts(steps.labels), _marks(steps.values))
        if self._known is None:
            apart = len(set(self.labels)) >= min(len(self.labels), _FEWEST_LABELS)
            self._known = set(_rows(self.labels, self.marks) if apart else ())
            if apart and not self.skipped and list(rows[0]) == self.first:
                self._forgotten = self.count - len(self.labels)
        old = min(self._forgotten, len(rows))
        self._forgotten -= old
        return next((i for i in range(old, len(rows)) if rows[i] not in self._known), len(rows))

    def steady(self, steps: Steps) -> Steps:
        """`steps`, or a copy whose times do not run backward at the autumn clock change."""
        written: Any = steps.times
        if not (steps.is_local and len(written)):
            return steps
        times = held_over_clock_change(written, np.datetime64(self._last(written), "us"))
        return replace(steps, times=times) if (times > written).any() else steps

    def in_order(self, steps: Steps) -> int:
        """How many of `steps` come before time first runs backward."""
        if (times := steps.times) is None or not len(times):
            return len(steps.lines)
        back = np.append(False, times[1:] < np.fmax.accumulate(times)[:-1])
        if (last := self._last(times)) is not None:
            back |= times < last
        return int(np.append(back, True).argmax())

    def add(self, steps: Steps, kept: int) -> None:
        """Note rows that were taken, and forget all but the last `kept`, or a repeated hour's."""
        if steps.labels is None:
            self.labels, self.marks, self.first, self.last = deque(), np.empty(0), None, None
            self.opening += _marks(steps.values[: _OPENING - len(self.opening)]).tolist()
            self.count += len(steps.lines)
            return
        if self.first is None:
            self.opening, self.count = [], 0
        if (times := steps.times) is None:
            self.last = None
        elif len(times := times[times == times]):
            before = self._last(times)
            self.last = str(times[-1]) if times.dtype.kind == "M" else times[-1].item()
            self.ties = self.ties * bool(times[-1] == before) + int((times == times[-1]).sum())
            if steps.is_local:
                hour = times[-1].astype("M8[h]")
                self.hourly *= before is not None and bool(before >= hour)
                self.hourly += len(steps.lines) - int(np.argmax(steps.times >= hour))
                kept = self.hourly if self.hourly > kept and comes_twice(hour) else kept
        labels, marks = texts(steps.labels), _marks(steps.values)
        if self.labels.maxlen != kept:
            self.labels = deque(self.labels, kept)
        self.first = self.first or [labels[0], marks.item(0)]
        self.labels.extend(labels)
        self.marks = np.concatenate([self.marks, marks])[-kept:]
        self.count += len(marks)
