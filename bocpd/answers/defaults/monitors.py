"""The C monitors of a stream's columns, and what one of them has found."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import cast

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...engine.models import Stats
from ...plumbing.checks import Floats
from . import constants as tuned
from .habits import Habit, Segment
from .rates import Dispersion
from .robust import median, moves_of, trimmed_size
from .window import Stretch

_OLD_SCALE = 2  # values that the scale before a change is worth after it
_RECORDS = 2  # an alarm may replace the last segment
_NO_RECORD = np.zeros(lib.BOCPD_RECORD)
_MONITORS, _VERDICT = map(ffi.typeof, ("bocpd_monitor *[]", "bocpd_verdict *"))


@dataclass(frozen=True)
class Shift:
    """A change in one column: its likeliest first step, a 95% interval, and its log evidence."""

    column: int
    onset: int
    earliest: int
    latest: int
    evidence: float


class Monitors:
    """Their state is a function of the rows that they were given since `replay`.

    They serve one learning's habits, in which only the `segments` change.
    """

    def __init__(self, columns: int) -> None:
        self.each = [
            ffi.gc(lib.bocpd_new_monitor(), lib.bocpd_free_monitor) for _ in range(columns)
        ]
        if not all(self.each):
            raise MemoryError("no memory for the stream's monitors")
        self.address = int(ffi.cast("intptr_t", self.each[0]))
        self.pointers = ffi.new(_MONITORS, columns)  # NULL for a column with no habit
        self.records: dict[tuple[int, int], Floats] = {}  # by their first row and their end

    def replay(
        self, habits: Sequence[Habit | None], rows: Stretch, starts: Sequence[int], bar: float
    ) -> None:
        """As if from nothing, through `rows`, in segments that begin at `starts`."""
        self.live = {j: h.native(j, rows.kind) for j, h in enumerate(habits) if h}
        self.pointers[0 : len(habits)] = [
            m if h else ffi.NULL for m, h in zip(self.each, habits, strict=True)
        ]
        passed = bisect(starts, rows.first)
        firsts = [*starts[passed - 1 :]] if passed else [0, *starts]
        # What a segment hands on is fixed once it has ended, so the latest such record will do.
        known = {k: v for k, v in self.records.items() if k[0] == rows.first and k[1] in starts}
        done = max((start for _, start in known), default=firsts[0])
        todo, given = firsts[firsts.index(done) :], rows.native()
        for end in todo[1:]:
            known[rows.first, end] = np.empty((len(self.each), lib.BOCPD_RECORD))
        for j, (settings, _) in self.live.items():
            monitor, habit, settings.bar = self.each[j], cast(Habit, habits[j]), bar
            segments = {own.first: own for own in habit.segments[-len(todo) :]}
            record = known[rows.first, done][j] if (rows.first, done) in known else _NO_RECORD
            for start, end in zip_longest(todo, todo[1:]):
                own = segments.get(start) or Segment(start, habit.noise)
                settings.more, settings.noise = own.more, own.noise
                settings.slope = habit.slope + own.tilt
                span = max(start - rows.first, 0), len(rows) if end is None else end - rows.first
                lib.bocpd_restart_monitor(monitor, settings, doubles(record))
                lib.bocpd_monitor_run(monitor, given.pointer, *span, False)
                if end is not None:
                    lib.bocpd_end_segment(monitor, doubles(record := known[rows.first, end][j]))
        self.records = {key: known[key] for key in sorted(known)[-_RECORDS:]}

    def run(self, rows: Stretch, alert: bool) -> int:
        """The row that raises an alarm, or their number. Other columns may have run past it."""
        stop, given = len(rows), rows.native()
        for j in self.live:
            n = min(stop + 1, len(rows))
            if (at := lib.bocpd_monitor_run(self.each[j], given.pointer, 0, n, alert)) < n:
                stop = at
        return stop

    def finding(self, now: int, after: int) -> Shift | None:
        """The surest change that is news at step `now`, and began `after` that step."""
        found, v = list[Shift](), ffi.new(_VERDICT)
        for j in self.live:
            if lib.bocpd_monitor_verdict(self.each[j], v) and now - v.ago > after:
                interval = max(now - v.most_ago, after + 1), now - v.least_ago
                found.append(Shift(j, now - v.ago, *interval, v.evidence))
        return max(found, key=lambda finding: finding.evidence, default=None)


def _sides(habit: Habit | None, rows: Stretch, column: int, onset: int) -> list[float]:
    """The level and the noise sd on either side of the onset, with the cycles left out."""
    if habit is None:
        return [math.nan] * 4
    y, cut = habit.departures(rows, column)[0], onset - rows.first
    y += habit.slope * (rows.positions[cut] - habit.origin)
    x = Dispersion(rows.kind == "trials").rate(y) if habit.dispersion else habit.scale.inverse(y)
    if habit.coefficients:
        x += np.nanmean(rows.input, axis=0) @ habit.coefficients
    old, new = (part[part == part] for part in (x[:cut], x[cut:]))
    if not len(old) or not len(new):
        return [math.nan] * 4
    scales = [
        trimmed_size(moves_of(part)) / math.sqrt(2) if len(part) > 1 else 0.0 for part in (old, new)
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


def estimates(habits: Sequence[Habit | None], rows: Stretch, onset: int) -> tuple[Stats, Stats]:
    """Each column's `mean` and `scale`, before the onset and since."""
    sides = np.transpose([_sides(habit, rows, j, onset) for j, habit in enumerate(habits)])
    return {"mean": sides[0], "scale": sides[1]}, {"mean": sides[2], "scale": sides[3]}
