"""The C monitor of one column of a stream, its segments, and what it has found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...plumbing.checks import Floats
from . import constants as tuned
from .habits import Habit
from .rates import Dispersion
from .robust import median, moves_of, trimmed_size
from .seasons import shows_longer_cycle, total
from .timeline import Periods
from .window import Stretch

FIRST, NOISE, MORE, PHI = range(4)
"""The first of a segment's numbers. `habit.h` has the rest."""
_RESTLESS = 64  # steps, over which a segment must move to keep a memory of its own
# Values a turn apart differ by this much of what nearer ones do, where a cycle is so evident.
_POSSIBLE, _LIKELY, _PLAIN = 0.88, 0.8, 0.6
_ROUNDING = 1 / 12  # noise sds
_OLD_SCALE = 2  # values that the scale before a change is worth after it
_NO_RECORDS = np.zeros((1, lib.BOCPD_RECORD))
_VERDICT = ffi.typeof("bocpd_verdict *")


@dataclass(frozen=True)
class Shift:
    """A change in one column: its likeliest first step, a 95% interval, and its log evidence."""

    onset: int
    earliest: int
    latest: int
    evidence: float


def _segment(first: int, noise: float, more: float, phi: float) -> Floats:
    own = np.zeros(lib.BOCPD_SEGMENT)
    own[:4] = first, noise, more, phi
    return own


class Monitor:
    """Its state is a function of its `habit`, its `segments`, and the rows since `replay`.

    A segment begins at each of the stream's changes, and wherever a curved path needs a new piece.
    """

    __slots__ = "column", "habit", "native", "pointer", "records", "segments"

    def __init__(self, habit: Habit, column: int, kind: str, segments: Floats) -> None:
        self.habit, self.column, self.native = habit, column, habit.native(column, kind)
        self.pointer = ffi.gc(lib.bocpd_new_monitor(), lib.bocpd_free_monitor)
        if not self.pointer:
            raise MemoryError("no memory for the stream's monitors")
        self.segments, self.records = segments, _NO_RECORDS

    def forget_records(self) -> None:
        """Those from before each segment, which spare `replay` the earlier ones."""
        self.records = _NO_RECORDS

    def _fit(self, rows: Stretch, own: Floats, first: int, end: int, onset: int = 0) -> Any:
        """In place. Returns what it has left unexplained."""
        span = first - rows.first, end - rows.first, onset - rows.first
        room = doubles(np.empty(lib.BOCPD_ROOM * max(end - first, 0)))
        return lib.bocpd_fit_segment(self.native.pointer, rows.native, *span, doubles(own), room)

    def _remember(self, rows: Stretch, own: Floats, end: int) -> None:
        """Give it memory, if it keeps moving up to that step. Then a turn is no news."""
        first = max(int(own[FIRST]), rows.first)
        own[PHI] = max(own[PHI], self._fit(rows, own.copy(), first, end).memory)

    def _fitted(self, rows: Stretch, own: Floats, since: int, end: int, onset: int) -> list[Floats]:
        """The segment up to the step `end`, in as many pieces as its path needs."""
        first, own = max(int(own[FIRST]), since), own.copy()
        young = end - first < tuned.FLEETING
        if onset and self.habit.slope and end <= _RESTLESS:  # too soon to tell a line from a curve
            own[PHI] = 1
        elif young and onset > first:
            self._remember(rows, own, onset)
        misfit = self._fit(rows, own, first, end, onset)
        if young and misfit.bends and misfit.memory > own[PHI] and not onset:
            own[PHI] = misfit.memory
            self._fit(rows, own, first, end)
        if not misfit.cut and (young or not misfit.bends):
            return [own]
        cut = rows.first + misfit.cut if misfit.cut else (first + end) // 2
        parts = (own, cut), (_segment(cut, *own[NOISE : PHI + 1]), end)
        return [v for part, to in parts for v in self._fitted(rows, part, since, to, onset)]

    def _next(self, earlier: Sequence[Floats] | Floats, first: int) -> Floats:
        """What those hand on. The quiet of an outage ends with it."""
        if not len(earlier):
            return _segment(first, self.habit.noise, 0, self.habit.phi)
        last = earlier[-1]
        if first - last[FIRST] < tuned.FLEETING:
            return _segment(first, max(last[NOISE], self.habit.noise), 0, last[PHI])
        return _segment(first, last[NOISE], last[MORE], self.habit.phi)

    def fit(
        self, rows: Stretch, since: int, starts: Sequence[int], onset: int, old: "Monitor | None"
    ) -> None:
        """All the segments. A last one that is still short keeps the `old` size of its cycle."""
        found = list[Floats]()
        for first, end in pairwise([*starts, rows.end]):
            own = self._next(found, first)
            own[PHI] = self.habit.phi
            if old and end == rows.end < first + tuned.FLEETING and self.habit.cycles:
                own[MORE] = old.segments[-1, MORE]
            found += self._fitted(rows, own, since, end, onset * (first < onset < end))
        self.segments, self.records = np.array(found), _NO_RECORDS

    def _end_with(self, kept: int, later: list[Floats]) -> None:
        self.segments = np.concatenate([self.segments[:kept], later])

    def refit(self, rows: Stretch, since: int, onset: int) -> bool:
        """The last segment, beside a step at the `onset`. Return whether that changed it."""
        kept, last = len(self.segments) - 1, self.segments[-1]
        self._end_with(kept, pieces := self._fitted(rows, last, since, rows.end, onset))
        return bool((pieces[-1] != last).any())

    @property
    def settles_at(self) -> int:
        """When a last segment with memory of its own must show that it still moves, or 0."""
        last = self.segments[-1]
        return int(last[FIRST]) + 2 * _RESTLESS if last[PHI] != self.habit.phi else 0

    def settle(self, rows: Stretch) -> None:
        """Begin a segment a little way back, with no more memory than it needs."""
        first, last = rows.end - _RESTLESS, self.segments[-1]
        own = _segment(first, last[NOISE], last[MORE], self.habit.phi)
        self._remember(rows, own, rows.end)
        self._fit(rows, own, first, rows.end)
        self._end_with(len(self.segments), [own])

    def begin(self, rows: Stretch, onset: int, undone: int) -> bool:
        """A segment at the `onset`, in place of any from the step `undone` on.

        Return whether noise has come where there was none, and will take more values to measure.
        """
        kept = max(int(self.segments[:, FIRST].searchsorted(undone)), 1)
        self.records = self.records[:kept]
        own = self._next(self.segments[:kept], onset)
        self._end_with(kept, self._fitted(rows, own, onset, rows.end, 0))
        old, new = (
            rows.between(*span).values[:, self.column]
            for span in ((onset - tuned.LASTING, onset), (onset, rows.end))
        )
        return bool(len(old) and np.ptp(old) == 0 < np.ptp(new))

    def replay(self, rows: Stretch, since: int, bar: float) -> None:
        """As if from nothing at the step `since`, to raise alarms at the log evidence `bar`."""
        if (passed := self.segments[:, FIRST].searchsorted(since, "right")) > 1:
            self.segments, self.records = self.segments[passed - 1 :].copy(), _NO_RECORDS
        known, records = len(self.records), np.empty((len(self.segments), lib.BOCPD_RECORD))
        records[:known], todo = self.records, self.segments[known - 1 :]
        self.native.pointer.bar, self.records = bar, records
        span = max(int(todo[0, FIRST]), since) - rows.first, len(rows)
        own = doubles(todo), len(todo), doubles(records[known - 1 :])
        lib.bocpd_replay(self.pointer, self.native.pointer, rows.native, *span, *own)

    def finding(self, now: int, after: int) -> Shift | None:
        """The change that is news at step `now`, if it began `after` that step."""
        v = ffi.new(_VERDICT)
        if not lib.bocpd_monitor_verdict(self.pointer, v) or now - v.ago <= after:
            return None
        return Shift(now - v.ago, max(now - v.most_ago, after + 1), now - v.least_ago, v.evidence)

    def _repeats(self, rows: Stretch, turns: float) -> float:
        return float(lib.bocpd_repeats(self.native.pointer, rows.native, len(rows), turns))

    def _observed(self, rows: Stretch) -> tuple[Floats, Floats]:
        """On the habit's scale, and their positions."""
        x = rows.values[:, self.column]
        return self.habit.scale(x[x == x]), rows.positions[x == x]

    def has_longer_cycle(self, rows: Stretch, periods: Periods) -> bool:
        if rows.kind or self._repeats(rows, tuned.TURNS - 1) > _POSSIBLE:
            return False
        return shows_longer_cycle(*self._observed(rows), self.habit.cycles, periods)

    def has_new_cycle(self, rows: Stretch, earlier: Stretch, periods: Periods) -> bool:
        """Whether what the habit leaves of them plainly repeats, as it did not `earlier`."""
        if rows.kind or self._repeats(rows, tuned.TURNS) > _PLAIN:
            return False
        y, positions = self._observed(rows)
        return self._repeats(earlier, tuned.TURNS - 1) > _LIKELY and shows_longer_cycle(
            y - total(self.habit.cycles, positions), positions, (), periods
        )

    def near(self, rounded: Floats, x: Floats) -> Any:
        """Which have moved by too little of the noise to matter."""
        habit = self.habit
        noise = self.segments[:, NOISE].min() * (habit.spread.profile.min() if habit.spread else 1)
        plain = not (habit.dispersion or habit.coefficients or habit.straight)
        return np.abs(habit.scale(rounded) - habit.scale(x)) < plain * _ROUNDING * noise

    def saved(self) -> dict[str, Any]:
        return self.habit.saved() | {"segments": self.segments}

    @classmethod
    def restored(cls, saved: dict[str, Any], column: int, rows: Stretch) -> "Monitor":
        habit = Habit.restored({name: v for name, v in saved.items() if name != "segments"})
        own = np.array(saved["segments"], float)
        if not (
            own.shape[1:] == (lib.BOCPD_SEGMENT,)
            and np.isfinite(own).all()
            and (np.diff([-1, *own[:, FIRST].round(), rows.end + 1]) > 0).all()
            and ((own[:, NOISE] > 0) & (own[:, PHI] >= 0) & (own[:, PHI] <= 1)).all()
            and len(own)
        ):
            raise ValueError("the saved state's segments are damaged")
        width = rows.input.shape[1] if rows.kind == "covariates" else 0
        rate = rows.kind in ("trials", "exposure")
        if (len(habit.coefficients), len(habit.dispersion)) != (width, 2 * rate):
            raise ValueError("the saved state's habits do not fit its inputs")
        return cls(habit, column, rows.kind, own)

    def sides(self, rows: Stretch, onset: int) -> list[float]:
        """The level and the noise sd on either side of the onset, with the cycles left out."""
        habit, y, cut = self.habit, np.empty(len(rows)), onset - rows.first
        lib.bocpd_departures(self.native.pointer, rows.native, len(rows), doubles(y))
        y += habit.slope * (rows.positions[cut] - habit.origin)
        rate = Dispersion(rows.kind == "trials").rate
        x = rate(y) if habit.dispersion else habit.scale.inverse(y)
        if habit.coefficients:
            x += np.nanmean(rows.input, axis=0) @ habit.coefficients
        old, new = (part[part == part] for part in (x[:cut], x[cut:]))
        if not len(old) or not len(new):
            return [math.nan] * 4
        scales = [
            trimmed_size(moves_of(part)) / math.sqrt(2) if len(part) > 1 else 0.0
            for part in (old, new)
        ]
        # A few values say little about the noise, so the old scale counts for some more.
        share = _OLD_SCALE / (_OLD_SCALE + len(new) - 1)
        scale = math.hypot(math.sqrt(share) * scales[0], math.sqrt(1 - share) * scales[1])
        if habit.phi == 1:
            return [float(old[-1]), scales[0], float(new[0]), scale]
        # The median of a few whole values would hide a change in their shares.
        few = np.count_nonzero(moves_of(np.sort(old))) + 1 < tuned.LASTING
        centre = np.mean if few and np.count_nonzero(moves_of(old)) > 4 else median
        return [float(centre(old)), scales[0], float(centre(new)), scale]
