"""Keeps a stream's habits and monitors up to date."""

import math
from collections.abc import Sequence
from dataclasses import replace

from bocpd_kernels import ffi

from ...engine.models import Model
from . import constants as tuned
from .habits import Habit
from .lessons import learn_habit
from .monitors import Monitor
from .quick import QuickSteps
from .schedule import KEPT, LATEST, OPENING, RECENT, Schedule
from .timeline import Period, Periods, Timeline

_POINTERS = ffi.typeof("bocpd_monitor *[]")
_LONGEST_SEGMENT = 2000  # the most steps that the prior expects between changes
_ROLL_CALL = 128  # steps between looks at the empty columns


class Upkeep(QuickSteps):
    """There are no `monitors` before the first learning, and then `None` for an empty column."""

    threshold: float
    period: Period
    monitors: list[Monitor | None]
    live: list[Monitor]
    schedule: Schedule
    periods: Periods
    _model: Model | None
    _timeline: Timeline | None = None

    def _adopt(self, habits: Sequence[Habit | None]) -> None:
        """Give each a new monitor."""
        steps = self.schedule.learnt_from
        seen = max((len(habit.changes) for habit in habits if habit), default=0)
        usual = min(max(tuned.ODDS * steps, 250), _LONGEST_SEGMENT)
        hazard = (1 / usual + max(seen - 2, 0) / min(steps, LATEST)) / max(len(habits), 1)
        self.log_odds = -math.log(hazard)  # the prior's, against a change in one step of a column
        bar = self.log_odds + math.log(self.threshold / (1 - self.threshold))
        # A cycle of few turns has fitted part of its noise.
        bar *= 1 + min(max((h.longest for h in habits if h), default=0) / steps, 0.125)
        self.monitors = [
            Monitor(own, j, self._shape.kind, bar) if own else None for j, own in enumerate(habits)
        ]
        self.live = [*filter(None, self.monitors)]
        each = self.monitors or [None] * self.window.columns
        self.pointers = ffi.new(_POINTERS, [m.pointer if m else ffi.NULL for m in each])
        self.first_monitor = int(ffi.cast("intptr_t", self.pointers[0]))

    def _read_clock(self) -> None:
        """Refuses a duration that does not fit the times, once those have a spacing."""
        clock = self.intake.clock
        waits = clock.in_seconds and math.isnan(clock.unit)
        if waits or (timeline := Timeline.of(clock)) != self._timeline:
            periods = Periods() if waits else timeline.periods(self.period)
            self.periods = replace(periods, turns_a_level=tuned.TURNS / 2)
            self.kept = max(KEPT, 3 * int(max(periods.given or [0])))
            self._timeline = None if waits else timeline

    def _advance(self, end: int) -> None:
        self.window.advance(end, self.kept, self.pointers)

    def _in_storm(self) -> bool:
        """Unless the habits expect that, they are out of date, as is all that came before."""
        stepwise = any(m.habit.stepwise for m in self.live)
        return not stepwise and self.schedule.in_storm(self.window.end)

    def _learn(self, onset: int = 0) -> None:
        """From the whole window, in which a change may have begun at the `onset`."""
        self._renews()
        window, s, periods = self.window, self.schedule, self.periods
        rows = window.rows
        # The first few values of a new level would pass for memory, or for wandering.
        new_level = not rows.kind and rows.end - onset < min(2 * tuned.LASTING, len(rows) / 2)
        seen = rows.between(0, onset) if new_level else rows
        s.storm = s.epoch if self._in_storm() else s.storm
        recent = min(max(rows.end - s.storm, 5 * OPENING), len(rows))
        learnt = [learn_habit(seen, j, periods, recent) for j in range(window.columns)]
        habits = [own and own[0] for own in learnt]
        for m in self.live:
            if not (new := habits[m.column]) or m.habit.outweighs(new, rows.end):
                habits[m.column] = m.habit
        patience = min((h.patience(recent) for h in habits if h), default=0)
        s.note_learning(rows.first, rows.end, patience, periods.given)
        self._adopt(habits)
        self._model = next((own[1] for own in learnt if own), self._model)
        s.admit([step for m in self.live for step in m.habit.changes])
        for m in self.live:
            m.fit(window, s.since, s.firsts, onset)

    def _is_stale(self, brief: bool) -> bool:
        """Whether an alarm should have the habits learnt again first.

        The more they were learnt from, the less a few more steps can teach. But a cycle of few
        turns has fitted its noise, a tidy habit knows of no `brief` segments, and a rate or a
        regression must be learnt after each change.
        """
        n = self.schedule.learnt_from
        longest = max((m.habit.longest for m in self.live), default=0)
        surprised = self._in_storm() or (brief and any(m.habit.tidy for m in self.live))
        eager = self._shape.kind or surprised or n < 2 * tuned.TURNS * longest
        wait = min(n, LATEST) / 16 if eager else n * n / (n + LATEST / 4)
        return self.window.end - self.schedule.learnt >= max(wait, OPENING)

    def _renews(self) -> bool:
        """Forget what came before the latest unrest, if another cycle has run since."""
        s, window = self.schedule, self.window
        s.forget_before(window.end - RECENT)
        epoch = s.plan_recheck(window.end)
        if not window.first < epoch < window.end - 2 * OPENING or self._shape.kind:
            return False
        if not any(m.has_new_cycle(window, epoch, self.periods) for m in self.live):
            return False
        self.window.cut(epoch)
        s.forget_before(epoch)
        s.recheck = 0
        return True

    def _finds_cycle(self) -> bool:
        """Whether a column has shown a longer cycle than it had."""
        window = self.window
        self.schedule.plan_search(window.first, window.end)
        return not self._shape.kind and any(
            m.has_longer_cycle(window, self.periods) for m in self.live
        )

    def _column_began(self) -> bool:
        """Whether one that was empty now has values enough for a habit."""
        empty = [not m for m in self.monitors]
        if not any(empty) or self.window.end % _ROLL_CALL:
            return False
        values = self.window.rows.values[:, empty]
        return bool((values == values).sum(axis=0).max() >= OPENING)

    def _next_stop(self) -> int:
        """The step count at which there is more to do than run the monitors."""
        now, s = self.window.end, self.schedule
        stop = max(s.due, now + 1)
        if len(self.live) < len(self.monitors):
            stop = min(stop, now - now % _ROLL_CALL + _ROLL_CALL)
        for at in s.quiet_until, s.search, s.recheck, *[m.settles_at for m in self.live]:
            stop = at if now < at < stop else stop
        return stop

    def _keep_up(self) -> bool:
        """Learn, if it is time. Return whether an alarm may have waited."""
        s, now = self.schedule, self.window.end
        if (
            now >= s.due
            or self._column_began()
            or (now == s.search and self._finds_cycle())
            or (now == s.recheck and self._renews())
        ):
            if self.monitors or (observed := self.window.rows.observed) >= OPENING:
                self._learn()
                return now >= s.quiet_until
            s.due = now + OPENING - observed
        for m in self.live:
            if 0 < m.settles_at <= now:
                m.settle(self.window)
                s.rouse(now)
            if now == s.quiet_until and s.starts and now - s.starts[-1] < 2 * tuned.LASTING:
                m.begin(self.window, s.starts[-1], lasted=False)  # its noise has shown by now
        return now == s.quiet_until
