"""The alarm rule on a stream with no model."""

import math
from bisect import bisect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from ...engine.backends.base import State
from ...engine.backends.results import Alarm
from ...engine.models import Model
from ...engine.steps import Inputs
from ...plumbing.checks import Floats, check_integer
from . import constants as tuned
from .excursions import SPIKE
from .habits import Habit, learn_habit
from .monitors import Monitors, Shift, estimates
from .quick import QuickSteps
from .schedule import KEPT, LATEST, OPENING, RECENT, SHORTEST_OPENING, STRIDE, Schedule
from .seasons import shows_longer_cycle
from .shapes import Shape
from .sizes import MinSize
from .timeline import Period, Periods, Timeline

_LONGEST_WAIT = 64  # steps, to tell whether a change reaches `min_size`
_LONGEST_SEGMENT = 2000  # the most steps that the prior expects between changes


class SelfCalibrating(QuickSteps):
    """Stands in for an armed backend.

    All that it knows is its latest `rows`, the `habits` learnt from them and its `schedule`. The
    monitors follow from those, so any split of a stream and any saved copy give the same alarms.
    """

    habits: list[Habit | None]
    schedule: Schedule

    def __init__(self, threshold: float, period: Period, min_size: MinSize) -> None:
        super().__init__()
        self.threshold, self.period, self.min_size = threshold, period, min_size
        self.restore({"first": 0, "values": np.empty(0), "habits": [], "schedule": {}})

    @property
    def model(self) -> Model | None:
        return self._model

    def _take(self, work: Callable[[Floats], Any], data: Any, inputs: Inputs, single: bool) -> Any:
        """The first observed step says what the steps hold."""
        self._flush()
        if self.habits or not np.isnan(self.rows.values).all():
            return super()._take(work, data, inputs, single)
        before = self.intake, self.rows
        shape = Shape.of(data, inputs, single) or self._shape
        self.intake, self.rows = (
            shape.intake()._replace(clock=self.intake.clock),
            shape.missing(self.rows),
        )
        try:
            return super()._take(work, data, inputs, single)
        except BaseException:
            self.intake, self.rows = before
            raise

    def _next_stop(self) -> int:
        """The step count at which there is more to do than run the monitors."""
        now, s = self.rows.end, self.schedule
        return min(
            max(s.due, now + 1),
            (now // STRIDE + 1) * STRIDE,
            *(at for at in (s.quiet_until, s.search) if at > now),
        )

    def _prepare(self) -> None:
        """Let the quick calls take the steps that need only the monitors."""
        now = self.rows.end
        if any(self.habits) and now >= self.schedule.quiet_until:
            self._allow(self._next_stop() - 1 - now)

    def take_alarm(self) -> Alarm | None:
        try:
            self._flush()
            alarm = self._decide()
            self._prepare()
            return alarm
        finally:
            self.lock.release()

    def watch(self, xs: Floats) -> list[Alarm]:
        clock = self.intake.clock
        if self.period and len(xs) and (clock.unit == clock.unit or not clock.in_seconds):
            self._periods()  # refuses a duration that does not fit the times
        coming, alarms = self._shape.rows(xs, self.rows), []
        while self.rows.end < coming.end:
            now, stop = self.rows.end, self._next_stop()
            piece = coming.between(now, stop if self.habits else max(stop, now + 1))
            at = (
                self.monitors.run(piece, now >= self.schedule.quiet_until)
                if self.habits
                else len(piece)
            )
            self.rows += piece.between(now, now + at + 1)
            raised = at < len(piece)
            if raised and len(self.habits) > 1:
                self._replay()
            if self.rows.end == stop:
                raised |= self._keep_up()
            if raised and (alarm := self._decide()):
                alarms.append(alarm)
        if len(xs) == 1:
            self._prepare()
        return alarms

    def _periods(self) -> Periods:
        periods = Timeline.of(self.intake.clock).periods(self.period)
        return replace(periods, turns_a_level=tuned.TURNS / 2)

    @property
    def _log_odds(self) -> float:
        """The prior's, against a change at any one step of any one column."""
        steps = tuned.ODDS * (self.schedule.learnt - self.rows.first)
        seen = max((len(h.changes) for h in self.habits if h), default=0)
        rate = 1 / min(max(steps, 250), _LONGEST_SEGMENT) + max(seen - 2, 0) / min(
            steps / tuned.ODDS, LATEST
        )
        return math.log(len(self.habits) / rate)

    def _replay(self) -> None:
        s, bar = self.schedule, self._log_odds + math.log(self.threshold / (1 - self.threshold))
        self.monitors.replay(self.habits, self.rows.between(s.since, self.rows.end), s.starts, bar)

    def _learn(self) -> None:
        rows, s, periods = self.rows, self.schedule, self._periods()
        learnt = [learn_habit(rows, j, periods) for j in range(rows.values.shape[1])]
        self.monitors = Monitors(len(learnt))
        self.habits = [
            own and own[0].following(old, rows.end) for own, old in zip_longest(learnt, self.habits)
        ]
        self._model = next((own[1] for own in learnt if own), None)
        s.learnt, s.due = (
            rows.end,
            rows.end + min(max(len(rows), rows.end // 4) * (1 + (len(rows) < 200)), 16 * KEPT),
        )
        for period in periods.given or ():
            s.due = (
                min(s.due, rows.first + math.ceil(2 * period)) if len(rows) < 2 * period else s.due
            )
        s.search = (
            rows.end + len(rows) // tuned.TURNS if periods.given is None and len(rows) < KEPT else 0
        )
        s.admit([step for h in self.habits if h for step in h.changes])
        self._fit_segments()
        self._replay()

    def _fit_segments(self) -> bool:
        """Return whether any one's cycle or noise changed."""
        earlier, starts = self.habits, self.schedule.starts
        self.habits = [h and h.in_segments(self.rows, j, starts) for j, h in enumerate(earlier)]
        return any(
            a and b and a.segments != b.segments for a, b in zip(earlier, self.habits, strict=True)
        )

    def _finds_cycle(self) -> bool:
        """Whether a column has shown a longer cycle than it had."""
        rows, s = self.rows, self.schedule
        s.search = rows.end + len(rows) // tuned.TURNS if len(rows) < KEPT else 0
        return any(
            shows_longer_cycle(
                h.scale(x[x == x]), rows.positions[x == x], h.cycles, self._periods()
            )
            for h, x in zip(self.habits, rows.values.T, strict=True)
            if h and not rows.kind
        )

    def _keep_up(self) -> bool:
        """Move the windows, and learn, if it is time. Return whether an alarm may have waited."""
        s, now = self.schedule, self.rows.end
        if moved := now % STRIDE == 0:
            kept = max(KEPT, *(int(3 * period) for period in self._periods().given or [0]))
            self.rows, s.since = self.rows.between(now - kept, now), max(now - RECENT, s.since)
            s.starts = s.starts[max(bisect(s.starts, s.since) - 1, 0) :]
        if now >= s.due or (now == s.search and self._finds_cycle()):
            observed = self.rows.observed
            if self.habits or observed >= OPENING:
                self._learn()
                return now >= s.quiet_until
            s.due = now + OPENING - observed
        if moved and self.habits:
            self._replay()
        return now == s.quiet_until

    def _decide(self) -> Alarm | None:
        """Check the monitors' alarm against habits that have seen it, and begin a segment."""
        s, now = self.schedule, self.rows.end - 1
        after = s.starts[-1] if s.starts else 0
        found = self.monitors.finding(now, after)
        if found and self._fit_segments():
            self._replay()
            found = self.monitors.finding(now, after)
        if found and self.rows.end - s.learnt >= max(s.patience, 1):
            self._learn()
            found = self.monitors.finding(now, after)
            # A line or a regression must be learnt afresh after each change.
            fitted = self.rows.kind or any(h and h.slope for h in self.habits)
            longer = min(max(2 * s.patience, len(self.rows) // tuned.TURNS), 4 * KEPT)
            s.patience = longer if found and not fitted else min(len(self.rows), LATEST) // 16
        if not found:
            return None
        sides = estimates(
            self.habits, self.rows.between(max(after, found.onset - RECENT), now + 1), found.onset
        )
        if (large := self._is_large(found, *sides)) is None:
            s.quiet_until = now + 2 + (now - found.onset) // 2
            return None
        tidy = all(h is None or h.tidy for h in self.habits)
        lasted = found.onset - after >= (2 * tuned.LASTING if tidy else tuned.FLEETING)
        s.starts = [*(s.starts if lasted else s.starts[:-1]), found.onset]
        if self.rows.kind == "covariates":
            s.due = min(s.due, found.onset + 2 * OPENING)
        self._fit_segments()
        self._replay()
        # The stream's first value or two may have been a spike.
        opening = not after and self.rows.between(0, found.onset).observed <= SPIKE
        if found.onset <= s.reported or opening or not large:
            return None
        s.reported, s.anchor = now, []
        shape = self.intake.layout.shape
        before, since = ({name: v.reshape(shape) for name, v in side.items()} for side in sides)
        odds = math.exp(min(found.evidence - self._log_odds, 700))
        probability = max(odds / (1 + odds), self.threshold)
        return Alarm(found.onset, now, found.earliest, found.latest, probability, before, since)

    def _is_large(self, found: Shift, before: Any, after: Any) -> bool | None:
        """Whether it reaches `min_size`; `None` while more values could tell."""
        if not self.min_size.size:
            return True
        s, count = self.schedule, self.rows.end - found.onset
        level = np.array(s.anchor or before["mean"])
        gap, doubt = np.abs(after["mean"] - level), 3 * after["scale"] / math.sqrt(count)
        noise = np.abs(after["scale"] - before["scale"]) * (count >= 2 * tuned.LASTING)
        low, high = (
            np.nanmax(self.min_size.share(np.fmax(g, noise), level) * (g == g))
            for g in ((gap - doubt).clip(0), gap + doubt)
        )
        if low < 1 and (high >= 1 or count < 2 * tuned.LASTING) and count < _LONGEST_WAIT:
            return None
        large = low + high >= 2
        s.anchor = [] if large else np.nan_to_num(level).tolist()
        return bool(large)

    def pending(self) -> list[Alarm]:
        """The alarm that waits for the opening, from a copy that makes do with a shorter one."""
        ended = SelfCalibrating(self.threshold, self.period, self.min_size)
        with self.locked():
            ended.restore(self.state())
            ended.intake = self.intake
        if ended.habits or ended.rows.observed < SHORTEST_OPENING:
            return []
        ended._learn()
        return [alarm] if (alarm := ended._decide()) else []

    def state(self) -> State:
        self._flush()
        rows = {name: v for name, v in vars(self.rows).items() if v is not None}
        rows["values"] = self.rows.values.reshape(len(self.rows), *self.intake.layout.shape)
        habits = [habit and habit.saved() for habit in self.habits]
        return rows | {
            "habits": habits,
            "model": self._model,
            "schedule": deepcopy(vars(self.schedule)),
        }

    def restore(self, state: State) -> None:
        shape, rows = Shape.restored(state)
        habits = [own and Habit.restored(own) for own in state["habits"]]
        schedule = Schedule(**deepcopy(state["schedule"]))
        for step in *schedule.starts, schedule.since, schedule.learnt, schedule.reported:
            check_integer("a saved step", step, 0, rows.end)
        if schedule.starts != sorted(set(schedule.starts)) or len(habits) not in (
            0,
            rows.values.shape[1],
        ):
            raise ValueError("the saved state's parts do not fit together")
        self.intake = shape.intake()._replace(clock=self.intake.clock)
        self.rows, self.habits, self.schedule, self._model = (
            rows,
            habits,
            schedule,
            state.get("model"),
        )
        self.monitors, self.room, self.width = Monitors(rows.values.shape[1]), 0, 1
        del self.fresh[:]
        if habits:
            self._replay()
