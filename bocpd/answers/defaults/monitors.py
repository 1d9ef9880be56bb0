"""The C monitor of one column of a stream. `stream.h` explains its calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from bocpd_kernels import doubles, ffi, lib

from ...plumbing.checks import Floats
from . import constants as tuned
from .excursions import SPIKE
from .habits import Habit
from .robust import moves_of
from .seasons import shows_longer_cycle, total
from .timeline import Periods
from .window import Stretch, Window

# Values a turn apart differ by this much of what nearer ones do, where a cycle is so evident.
_LIKELY, _PLAIN = 0.8, 0.6


class Shift(Protocol):
    """A change in one column: its likeliest first step, a 95% interval, and its log evidence."""

    onset: int
    earliest: int
    latest: int
    evidence: float
    column: int


class Monitor:
    """It raises alarms at the log evidence `bar`, once it has been fitted or loaded."""

    __slots__ = "column", "habit", "native", "pointer"

    def __init__(self, habit: Habit, column: int, kind: str, bar: float) -> None:
        self.habit, self.column, self.native = habit, column, habit.native(column, kind, bar)
        self.pointer = ffi.gc(lib.bocpd_new_monitor(self.native.pointer), lib.bocpd_free_monitor)
        if not self.pointer:
            raise MemoryError("no memory for the stream's monitors")

    def fit(self, window: Window, since: int, firsts: Sequence[int], onset: int) -> None:
        lib.bocpd_fit_monitor(self.pointer, window.native, since, firsts, len(firsts), onset)

    def refit(self, window: Window, onset: int) -> bool:
        return bool(lib.bocpd_refit_monitor(self.pointer, window.native, onset))

    def begin(self, window: Window, onset: int, lasted: bool) -> bool:
        return bool(lib.bocpd_begin_segment(self.pointer, window.native, onset, lasted))

    @property
    def settles_at(self) -> int:
        return int(lib.bocpd_settles_at(self.pointer))

    def settle(self, window: Window) -> None:
        lib.bocpd_settle_monitor(self.pointer, window.native)

    def finding(self, after: int) -> Shift | None:
        found: Shift = lib.bocpd_monitor_verdict(self.pointer, after)
        return found if found.onset else None

    def is_familiar(self, window: Window, onset: int, starts: Sequence[int]) -> bool:
        """Whether it only shows what the habit leaves out: a curve, or a cycle's new shape."""
        if self.habit.curved and window.end - onset > 2 * tuned.LASTING:  # it crept up
            return True
        if self.habit.cycles and starts and onset - starts[-1] < tuned.LASTING:
            y, _ = self._observed(window.rows.between(starts[-1], window.end))
            if len(y) and np.ptp(y) < tuned.FAR * self.habit.noise:
                return True  # an outage has begun, and only the cycle has moved since
        for period in [cycle.period for cycle in self.habit.cycles]:
            if any(abs(onset - start - period) <= 1 + period / 16 for start in starts):
                # The values before it must repeat too, or it is the end of an outage.
                first = onset - round(period) - SPIKE
                x = window.rows.between(first, window.end).values[:, self.column]
                if len(x) > period and np.abs(moves_of(x, round(period))).mean() < np.ptp(x) / 8:
                    return True
        return bool(lib.bocpd_is_smooth(self.native.pointer, window.native, onset))

    def sides(self, window: Window, first: int, onset: int, out: Floats) -> None:
        lib.bocpd_sides(self.native.pointer, window.native, first, onset, doubles(out))

    def _repeats(self, window: Window, first: int, end: int, turns: float) -> float:
        return float(lib.bocpd_repeats(self.native.pointer, window.native, first, end, turns))

    def _observed(self, rows: Stretch) -> tuple[Floats, Floats]:
        """On the habit's scale, and their positions."""
        x = rows.values[:, self.column]
        positions = (replace(rows, times=None) if self.habit.by_row else rows).positions
        return self.habit.scale(x[x == x]), positions[x == x]

    def has_longer_cycle(self, window: Window, periods: Periods) -> bool:
        if self._repeats(window, window.first, window.end, tuned.TURNS - 1) > _LIKELY:
            return False
        return shows_longer_cycle(*self._observed(window.rows), self.habit.cycles, periods)

    def has_new_cycle(self, window: Window, epoch: int, periods: Periods) -> bool:
        """Whether what the habit leaves plainly repeats since that step, as it did not before."""
        end, earlier = window.end, max(2 * epoch - window.end, window.first)
        if (
            self._repeats(window, epoch, end, tuned.TURNS) > _PLAIN
            or self._repeats(window, earlier, epoch, tuned.TURNS - 1) <= _LIKELY
        ):
            return False
        y, positions = self._observed(window.rows.between(epoch, end))
        return shows_longer_cycle(y - total(self.habit.cycles, positions), positions, (), periods)

    def saved(self) -> Floats:
        words = np.empty(lib.bocpd_monitor_words())
        lib.bocpd_save_monitor(self.pointer, doubles(words))
        return words

    def load(self, saved: Floats, end: int) -> None:
        words = np.array(saved, float)
        if words.shape != (lib.bocpd_monitor_words(),) or not lib.bocpd_load_monitor(
            self.pointer, doubles(words), end
        ):
            raise ValueError("the saved state's monitors are damaged")
