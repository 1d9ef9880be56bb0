"""The C monitors of a stream's columns, and what one of them has found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from bocpd_kernels import doubles, ffi, lib
from bocpd_reference import Stats

from . import constants as tuned
from .habits import Habit
from .rates import Dispersion
from .robust import trimmed_size
from .window import Rows

_OLD_SCALE = 2  # values that the scale before a change is worth after it


@dataclass(frozen=True)
class Finding:
    """A change in one column: its likeliest first step, a 95% interval, and its log evidence."""

    column: int
    onset: int
    earliest: int
    latest: int
    evidence: float


class Monitors:
    """Their state is a function of the rows that they were given since `replay`."""

    def __init__(self, columns: int) -> None:
        self.each = [
            ffi.gc(lib.bocpd_new_monitor(), lib.bocpd_free_monitor) for _ in range(columns)
        ]
        if not all(self.each):
            raise MemoryError("no memory for the stream's monitors")
        self.address = int(ffi.cast("intptr_t", self.each[0]))

    def replay(
        self, habits: Sequence[Habit | None], rows: Rows, starts: Sequence[int], bar: float
    ) -> None:
        """From nothing, through `rows`, in segments that begin at `starts`."""
        self.live = [(j, m, h) for j, (m, h) in enumerate(zip(self.each, habits, strict=True)) if h]
        firsts = [max((start for start in starts if start <= rows.first), default=0)]
        firsts += [start for start in starts if start > rows.first]
        edges = [0, *(start - rows.first for start in firsts[1:]), len(rows)]
        for j, monitor, h in self.live:
            own = h.reach, h.normal, h.tidy, bool(h.dispersion), h.hold, h.burst, bar, tuned.MARGIN
            settings = ffi.new("bocpd_habit *", (h.scale.power, h.scale.floor, h.phi, 0, *own))
            plan, noises = doubles(h.plan(rows, j)), {start: sd for start, _, sd in h.segments}
            for start, (first, end) in zip(firsts, pairwise(edges), strict=True):
                settings.noise = noises.get(start, h.noise)
                lib.bocpd_restart_monitor(monitor, settings, not first)
                lib.bocpd_monitor_run(monitor, plan + 4 * first, end - first, False)

    def run(self, rows: Rows, alert: bool) -> int:
        """The row that raises an alarm, or their number. Other columns may have run past it."""
        stop = len(rows)
        for j, monitor, habit in self.live:
            n = min(stop + 1, len(rows))
            if (at := lib.bocpd_monitor_run(monitor, doubles(habit.plan(rows, j)), n, alert)) < n:
                stop = at
        return stop

    def finding(self, now: int, after: int) -> Finding | None:
        """The surest change that is news at step `now`, and began `after` that step."""
        found, out = list[Finding](), np.empty((2, lib.BOCPD_REACH))
        for j, monitor, _ in self.live:
            n = lib.bocpd_monitor_verdict(monitor, doubles(out[0]), doubles(out[1]))
            evidence, onsets = out[0, :n][::-1], now - out[1, :n][::-1].astype(np.int64)
            if n and onsets[best := int(evidence.argmax())] > after:
                below = np.exp(evidence - evidence[best]).cumsum()
                low, high = np.searchsorted(below, below[-1] * np.array([0.025, 0.975])).tolist()
                onset, first, last = (
                    onsets[[best, min(low, best), max(high, best)]].clip(after + 1).tolist()
                )
                found.append(Finding(j, onset, first, last, evidence[best] + math.log(below[-1])))
        return max(found, key=lambda finding: finding.evidence, default=None)


def _sides(habit: Habit | None, rows: Rows, column: int, onset: int) -> list[float]:
    """The level and the noise sd on either side of the onset, with the cycles left out."""
    if habit is None:
        return [math.nan] * 4
    plan, cut = replace(habit, segments=()).plan(rows, column), onset - rows.first
    line = habit.slope * (rows.positions[cut] - habit.origin)
    y = habit.scale(plan[:, 0]) - plan[:, 1] + line
    x = Dispersion(rows.kind == "trials").rate(y) if habit.dispersion else habit.scale.inverse(y)
    if habit.coefficients:
        x += np.nanmean(rows.input, axis=0) @ habit.coefficients
    old, new = (part[part == part] for part in (x[:cut], x[cut:]))
    if not len(old) or not len(new):
        return [math.nan] * 4
    scales = [
        trimmed_size(np.diff(part)) / math.sqrt(2) if len(part) > 1 else 0.0 for part in (old, new)
    ]
    # A few values say little about the noise, so the old scale counts for some more.
    share = _OLD_SCALE / (_OLD_SCALE + len(new) - 1)
    scale = math.hypot(math.sqrt(share) * scales[0], math.sqrt(1 - share) * scales[1])
    if habit.phi == 1:
        return [float(old[-1]), scales[0], float(new[0]), scale]
    # The median of a few whole values would hide a change in their shares.
    few = len(np.unique(old)) < tuned.LASTING and np.count_nonzero(np.diff(old)) > 4
    centre = np.mean if few else np.median
    return [float(centre(old)), scales[0], float(centre(new)), scale]


def estimates(habits: Sequence[Habit | None], rows: Rows, onset: int) -> tuple[Stats, Stats]:
    """Each column's `mean` and `scale`, before the onset and since."""
    sides = np.transpose([_sides(habit, rows, j, onset) for j, habit in enumerate(habits)])
    return {"mean": sides[0], "scale": sides[1]}, {"mean": sides[2], "scale": sides[3]}
