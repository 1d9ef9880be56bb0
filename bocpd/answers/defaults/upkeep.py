"""Keeps a stream's habits and monitors up to date."""

import math
from dataclasses import replace

import numpy as np
from bocpd_kernels import ffi

from ...engine.models import Model
from . import constants as tuned
from .habits import learn_habit
from .monitors import Monitor
from .quick import QuickSteps
from .schedule import KEPT, LATEST, OPENING, RECENT, STRIDE, Schedule
from .timeline import Period, Periods, Timeline

_POINTERS = ffi.typeof("bocpd_monitor *[]")
_LONGEST_SEGMENT = 2000  # the most steps that the prior expects between changes


class Upkeep(QuickSteps):
    """There are no `monitors` before the first learning, and then `None` for an empty column."""

    threshold: float
    period: Period
    monitors: list[Monitor | None]
    schedule: Schedule
    _model: Model | None

    @property
    def _live(self) -> list[Monitor]:
        return [*filter(None, self.monitors)]

    def _adopt(self, monitors: list[Monitor | None]) -> None:
        self.monitors = monitors
        self.pointers = ffi.new(_POINTERS, [m.pointer if m else ffi.NULL for m in monitors])
        self.first_monitor = int(ffi.cast("intptr_t", self.pointers[0])) if monitors else 0

    def _periods(self) -> Periods:
        periods = Timeline.of(self.intake.clock).periods(self.period)
        return replace(periods, turns_a_level=tuned.TURNS / 2)

    @property
    def _log_odds(self) -> float:
        """The prior's, against a change at any one step of any one column."""
        steps = self.schedule.learnt_from
        seen = max((len(m.habit.changes) for m in self._live), default=0)
        usual = min(max(tuned.ODDS * steps, 250), _LONGEST_SEGMENT)
        return math.log(len(self.monitors) / (1 / usual + max(seen - 2, 0) / min(steps, LATEST)))

    def _replay(self) -> None:
        bar = self._log_odds + math.log(self.threshold / (1 - self.threshold))
        for m in self._live:
            m.replay(self.window.rows, self.schedule.since, bar)

    def _learn(self, onset: int = 0) -> None:
        """From the whole window, in which a change may have begun at the `onset`."""
        self._renews()
        rows, s, periods = self.window.rows, self.schedule, self._periods()
        learnt = [learn_habit(rows, j, periods) for j in range(rows.values.shape[1])]
        # The first few values of a new level can pass for wandering.
        for m in self._live if rows.end - onset < tuned.LASTING else ():
            if (own := learnt[m.column]) and own[0].phi == 1 > m.habit.phi:
                learnt[m.column] = learn_habit(rows.between(0, onset), m.column, periods) or own
        earlier, none = self.monitors, np.empty(0)
        self._adopt([own and Monitor(own[0], j, rows.kind, none) for j, own in enumerate(learnt)])
        self._model = next((own[1] for own in learnt if own), None)
        s.note_learning(rows.first, rows.end, periods.given)
        if any(m.habit.phi == 1 for m in self._live):  # a warm-up passes for wandering
            s.due = min(s.due, rows.end + max(rows.end // 2, OPENING))
        s.admit([step for m in self._live for step in m.habit.changes])
        for m in self._live:
            m.fit(rows, s.since, s.firsts, onset, earlier[m.column] if earlier else None)
        self._replay()

    def _is_stale(self, brief: bool) -> bool:
        """Whether an alarm should have the habits learnt again first.

        The more they were learnt from, the less a few more steps can teach. But a cycle of few
        turns has fitted its noise, a tidy habit knows of no `brief` segments, and a rate or a
        regression must be learnt after each change.
        """
        rows, n = self.window.held, self.schedule.learnt_from
        longest = max((c.period for m in self._live for c in m.habit.cycles), default=0)
        surprised = brief and any(m.habit.tidy for m in self._live)
        eager = rows.kind or surprised or n < 2 * tuned.TURNS * longest
        wait = min(n, LATEST) / 16 if eager else n * n / (n + LATEST)
        return rows.end - self.schedule.learnt >= max(wait, OPENING)

    def _renews(self) -> bool:
        """Forget what came before the latest unrest, if another cycle has run since."""
        s, rows = self.schedule, self.window.rows
        epoch, now = s.epoch, rows.end
        s.plan_recheck(now)
        if not rows.first < epoch < now - 2 * OPENING:
            return False
        new, old = rows.between(epoch, now), rows.between(2 * epoch - now, epoch)
        if not any(m.has_new_cycle(new, old, self._periods()) for m in self._live):
            return False
        self.window.cut(epoch)
        s.forget_before(epoch)
        s.recheck = 0
        return True

    def _finds_cycle(self) -> bool:
        """Whether a column has shown a longer cycle than it had."""
        rows = self.window.rows
        self.schedule.plan_search(rows.first, rows.end)
        return any(m.has_longer_cycle(rows, self._periods()) for m in self._live)

    def _next_stop(self) -> int:
        """The step count at which there is more to do than run the monitors."""
        now, s = self.window.held.end, self.schedule
        planned = s.quiet_until, s.search, s.recheck, *(m.settles_at for m in self._live)
        stride = (now // STRIDE + 1) * STRIDE
        return min(max(s.due, now + 1), stride, *(at for at in planned if at > now))

    def _move_windows(self) -> None:
        now, window = self.window.held.end, self.window
        window.cut(now - max(KEPT, *(int(3 * period) for period in self._periods().given or [0])))
        none = [None] * window.held.values.shape[1]
        window.close_stride([m.near if m else None for m in self.monitors] or none)
        self.schedule.forget_before(now - RECENT)
        for m in self._live:
            m.forget_records()

    def _keep_up(self) -> bool:
        """Move the windows, and learn, if it is time. Return whether an alarm may have waited."""
        s, now = self.schedule, self.window.held.end
        if moved := now % STRIDE == 0:
            self._move_windows()
        if (
            now >= s.due
            or (now == s.search and self._finds_cycle())
            or (now == s.recheck and self._renews())
        ):
            observed = self.window.rows.observed
            if self.monitors or observed >= OPENING:
                self._learn()
                return now >= s.quiet_until
            s.due = now + OPENING - observed
        for m in self._live:
            if 0 < m.settles_at <= now:
                m.settle(self.window.rows)
                s.rouse(now)
                moved = True
        if self.monitors and moved:
            self._replay()
        return now == s.quiet_until
