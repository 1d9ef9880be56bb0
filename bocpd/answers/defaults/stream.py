"""The alarm rule on a stream with no model."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import asdict
from typing import Any

import numpy as np
from bocpd_kernels import lib

from ...engine.backends.base import State
from ...engine.backends.results import Alarm
from ...engine.models import Model, Stats
from ...engine.steps import Inputs
from ...plumbing.checks import Floats, check_integer
from . import constants as tuned
from .excursions import SPIKE
from .monitors import Monitor, Shift
from .packing import Window
from .schedule import OPENING, RECENT, SHORTEST_OPENING, Schedule
from .shapes import Shape
from .sizes import MinSize
from .timeline import Period
from .upkeep import Upkeep
from .window import Stretch

_LONGEST_WAIT = 64  # steps, to tell whether a change reaches `min_size`


class SelfCalibrating(Upkeep):
    """Stands in for an armed backend.

    All that it knows is its `window`, the habits and segments fitted to that, and its `schedule`.
    The monitors follow from those, so any split and any saved copy give the same alarms.
    """

    fallible = True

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
        if self.monitors or not np.isnan(self.window.rows.values).all():
            return super()._take(work, data, inputs, single)
        before = self.intake, self.window
        shape = Shape.of(data, inputs, single) or self._shape
        self.intake = shape.intake()._replace(clock=self.intake.clock)
        self.window = Window(shape.missing(self.window.rows))
        try:
            return super()._take(work, data, inputs, single)
        except BaseException:
            self.intake, self.window = before
            raise

    def _rest(self, quick: bool) -> None:
        """Free what a call needed. Let any `quick` calls take the steps that need only monitors."""
        self.window.rest()
        for m in self._live:
            m.forget_records()
        now = self.window.held.end
        if quick and any(self.monitors) and now >= self.schedule.quiet_until:
            self._allow(self._next_stop() - 1 - now)

    def take_alarm(self) -> Alarm | None:
        try:
            self._flush()
            alarm = self._decide()
            self._rest(quick=True)
            return alarm
        finally:
            self.lock.release()

    def watch(self, xs: Floats) -> list[Alarm]:
        clock, window = self.intake.clock, self.window
        if self.period and len(xs) and (clock.unit == clock.unit or not clock.in_seconds):
            self._periods()  # refuses a duration that does not fit the times
        coming, alarms = self._shape.rows(xs, window.held), []
        while (now := window.held.end) < coming.end:
            piece = coming.between(now, stop := self._next_stop())
            at = self._run(piece, now >= self.schedule.quiet_until)
            window.held += piece.between(now, now + at + 1)
            raised = at < len(piece)
            if raised and len(self.monitors) > 1:
                self._replay()
            if window.held.end == stop:
                raised |= self._keep_up()
            if raised and (alarm := self._decide()):
                alarms.append(alarm)
        self._rest(quick=len(xs) == 1)
        return alarms

    def _run(self, rows: Stretch, alert: bool) -> int:
        """The row that raises an alarm, or their number. Other columns may have run past it."""
        stop = len(rows)
        for m in self._live:
            n = min(stop + 1, len(rows))
            if (at := lib.bocpd_monitor_run(m.pointer, rows.native, 0, n, alert)) < n:
                stop = at
        return stop

    @property
    def _last_change(self) -> int:
        return self.schedule.starts[-1] if self.schedule.starts else 0

    def _finding(self) -> Shift | None:
        found = (m.finding(self.window.held.end - 1, self._last_change) for m in self._live)
        return max(filter(None, found), key=lambda shift: shift.evidence, default=None)

    def _checked_finding(self) -> Shift | None:
        """The surest news that still stands when the last segments have been fitted again."""
        if not (found := self._finding()):
            return None
        rows, s = self.window.rows, self.schedule
        s.rouse(rows.end - 1)
        if not sum(m.refit(rows, s.since, found.onset) for m in self._live):
            return found
        self._replay()
        return self._finding()

    def _estimates(self, onset: int) -> tuple[Stats, Stats]:
        """Each column's `mean` and `scale`, before the onset and since."""
        rows = self.window.rows
        rows = rows.between(max(self._last_change, onset - RECENT), rows.end)
        each = np.transpose([m.sides(rows, onset) if m else [math.nan] * 4 for m in self.monitors])
        return {"mean": each[0], "scale": each[1]}, {"mean": each[2], "scale": each[3]}

    def _begin_segment(self, onset: int) -> None:
        """One that has not lasted joins the segment before it, and so becomes ordinary."""
        s, rows, after = self.schedule, self.window.rows, self._last_change
        tidy = all(m.habit.tidy for m in self._live)
        lasted = onset - after >= (2 * tuned.LASTING if tidy else tuned.FLEETING)
        s.starts = [*(s.starts if lasted else s.starts[:-1]), onset]
        if rows.kind == "covariates":
            s.due = min(s.due, onset + 2 * OPENING)
        if sum(m.begin(rows, onset, onset if lasted else after) for m in self._live):
            s.quiet_until = rows.end + tuned.LASTING
        self._replay()

    def _decide(self) -> Alarm | None:
        """Check the monitors' alarm against fits that have seen it, and begin a segment."""
        s, now = self.schedule, self.window.held.end - 1
        found = self._checked_finding()
        if found and self._is_stale(brief=found.onset - self._last_change < tuned.LASTING):
            self._learn(found.onset)
            found = self._checked_finding()
        if not found:
            return None
        sides = self._estimates(found.onset)
        if (large := self._is_large(found, *sides)) is None:
            s.quiet_until = now + 2 + (now - found.onset) // 2
            return None
        # The stream's first value or two may have been a spike.
        opening = not s.starts and self.window.rows.between(0, found.onset).observed <= SPIKE
        self._begin_segment(found.onset)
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
        s, count = self.schedule, self.window.held.end - found.onset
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
        if ended.monitors or ended.window.rows.observed < SHORTEST_OPENING:
            return []
        ended._learn()
        return [alarm] if (alarm := ended._decide()) else []

    def state(self) -> State:
        self._flush()
        return {
            "window": copy(self.window),
            "columns": self._shape.columns,
            "habits": [m and m.saved() for m in self.monitors],
            "model": self._model,
            "schedule": {name: copy(getattr(self.schedule, name)) for name in Schedule.__slots__},
        }

    def saved(self) -> State:
        state = self.state()
        rows, _ = state.pop("window").rows, state.pop("columns")
        parts = {name: v for name, v in asdict(rows).items() if v is not None}
        return parts | {"values": rows.values.reshape(len(rows), *self.intake.layout.shape)} | state

    def restore(self, state: State) -> None:
        if isinstance(state.get("window"), Window):
            window = copy(state["window"])
            kind, beside = window.held.kind, window.held.input
            shape = Shape(state["columns"], kind, beside.shape[1] if kind else 1)
        else:
            shape, rows = Shape.restored(state)
            window = Window(rows)
        rows, s = window.rows, Schedule(**{k: copy(v) for k, v in state["schedule"].items()})
        for step in *s.starts, s.learnt, s.reported, s.roused:
            check_integer("a saved step", step, 0, rows.end)
        for step in s.due, s.search, s.recheck, s.quiet_until:
            check_integer("a saved step", step, 0, 2**53)
        check_integer("a saved step", s.since, rows.first, rows.end)
        check_integer("a saved count", s.learnt_from, 1, 2**52)
        habits = state["habits"]
        if s.starts != sorted(set(s.starts)) or len(habits) not in (0, rows.values.shape[1]):
            raise ValueError("the saved state's parts do not fit together")
        monitors = [own and Monitor.restored(own, j, rows) for j, own in enumerate(habits)]
        self.intake = shape.intake()._replace(clock=self.intake.clock)
        self.window, self.schedule, self._model = window, s, state.get("model")
        self.room, self.width = 0, 1
        del self.fresh[:]
        self._adopt(monitors)
        if monitors:
            self._replay()
        self._rest(quick=False)
