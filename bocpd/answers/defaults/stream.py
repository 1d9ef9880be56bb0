"""The alarm rule on a stream with no model."""

import json
import math
import zlib
from collections.abc import Callable
from copy import copy
from operator import attrgetter
from typing import Any

import numpy as np
from bocpd_kernels import lib

from ...engine.backends.base import State
from ...engine.backends.results import Alarm
from ...engine.models import Model, Stats
from ...engine.saving.codec import encode
from ...engine.steps import Inputs
from ...plumbing.checks import Floats
from . import constants as tuned
from .excursions import SPIKE
from .habits import Habit
from .monitors import Shift
from .schedule import LATEST, OPENING, RECENT, SHORTEST_OPENING, Schedule
from .shapes import Shape
from .sizes import MinSize
from .timeline import Period
from .upkeep import Upkeep
from .window import Stretch, Window

_LONGEST_WAIT = 64  # steps, to tell whether a change reaches `min_size`
_AT_ONCE = 2**15  # steps of a batch that join the window


def _seal(state: State) -> int:
    """A checksum. Many a wrong number would only leave the stream silent."""
    arrays = list[Floats]()
    text = json.dumps(encode(state | {"seal": 0, "model": None}, arrays), sort_keys=True)
    return sum(zlib.crc32(part) for part in (text.encode(), *(a.tobytes() for a in arrays)))


class SelfCalibrating(Upkeep):
    """Stands in for an armed backend.

    It knows its `window`, the monitors, and its `schedule`. They change only at given steps, so any
    split and any saved copy give the same alarms.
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
        before = self.intake, self.window, self.pointers
        shape = Shape.of(data, inputs, single) or self._shape
        self.intake = shape.intake()._replace(clock=self.intake.clock)
        self.window = Window(shape.missing(self.window.rows))
        self._adopt([])
        try:
            return super()._take(work, data, inputs, single)
        except BaseException:
            self.intake, self.window, self.pointers = before
            raise

    def _allow_quick_steps(self) -> None:
        """Those that need only the monitors."""
        now = self.window.end
        if self.live and now >= self.schedule.quiet_until:
            self._allow(self._next_stop() - 1 - now)

    def take_alarm(self) -> Alarm | None:
        try:
            self._flush()
            self._read_clock()
            alarm = self._decide()
            self._allow_quick_steps()
            self.window.close()
            return alarm
        finally:
            self.lock.release()

    def watch(self, xs: Floats) -> list[Alarm]:
        window, alarms = self.window, []
        if len(xs):
            self._read_clock()
        for done in range(0, len(xs), _AT_ONCE):
            self._expect(part := xs[done : done + _AT_ONCE])
            last = window.end + len(part)
            while window.end < last:
                stop, alert = self._next_stop(), window.end >= self.schedule.quiet_until
                end = min(stop, last)
                at = lib.bocpd_monitors_run(self.pointers, window.native, end, alert)
                self._advance(min(at + 1, end))
                waited = window.end == stop and self._keep_up()
                if (at < end or waited) and (alarm := self._decide()):
                    alarms.append(alarm)
        if len(xs) == 1:
            self._allow_quick_steps()
        return alarms

    @property
    def _last_change(self) -> int:
        return self.schedule.starts[-1] if self.schedule.starts else 0

    def _finding(self) -> Shift | None:
        found = [m.finding(self._last_change) for m in self.live]
        return max(filter(None, found), key=attrgetter("evidence"), default=None)

    def _checked(self, found: Shift | None) -> Shift | None:
        """The surest news that still stands when the last pieces have been fitted again."""
        if not found:
            return None
        self.schedule.rouse(self.window.end - 1)
        changed = [m.refit(self.window, found.onset) for m in self.live]
        return self._finding() if any(changed) else found

    def _estimates(self, onset: int) -> tuple[Stats, Stats]:
        """Each column's `mean` and `scale`, before the onset and since."""
        first = max(self._last_change, onset - LATEST, self.window.first)
        each = np.full((self.window.columns, 4), np.nan)
        for m in self.live:
            m.sides(self.window, first, onset, each[m.column])
        mean, scale, later_mean, later_scale = each.T.reshape(4, *self.intake.layout.shape)
        return {"mean": mean, "scale": scale}, {"mean": later_mean, "scale": later_scale}

    def _begin_segment(self, onset: int) -> None:
        """One that has not lasted joins the segment before it, and so becomes ordinary."""
        s, window, after = self.schedule, self.window, self._last_change
        tidy = all(m.habit.tidy for m in self.live)
        lasted = onset - after >= (2 * tuned.LASTING if tidy else tuned.FLEETING)
        s.unrest = onset if lasted else s.unrest
        s.starts = [*(s.starts if lasted else s.starts[:-1]), onset]
        s.forget_before(window.end - RECENT)
        s.surprises += 1
        s.recheck *= s.epoch != onset  # one change is no cycle
        if self._shape.kind == "covariates":
            s.due = min(s.due, onset + 2 * OPENING)
        if sum([m.begin(window, onset, lasted) for m in self.live]):
            s.quiet_until = window.end + tuned.LASTING

    def _decide(self) -> Alarm | None:
        """Check the monitors' alarm against fits that have seen it, and begin a segment."""
        s, now = self.schedule, self.window.end - 1
        found = self._checked(self._finding())
        if found and self._is_stale(brief=found.onset - self._last_change < tuned.LASTING):
            self._learn(found.onset)
            found = self._checked(self._finding())
        if not found:
            return None
        onset = found.onset
        sides = self._estimates(onset)
        if (large := self._is_large(found, *sides)) is None:
            s.quiet_until = now + 2 + (now - onset) // 2
            return None
        # The stream's first value or two may have been a spike.
        opening = not s.starts and self.window.rows.between(0, onset).observed <= SPIKE
        familiar = any(
            m.is_familiar(self.window, onset, s.starts)
            for m in self.live
            if m.column == found.column
        )
        self._begin_segment(onset)
        if onset <= s.reported or opening or familiar or not large:
            return None
        s.reported, s.anchor = now, []
        odds = math.exp(min(found.evidence - self.log_odds, 700))
        probability = max(odds / (1 + odds), self.threshold)
        return Alarm(onset, now, found.earliest, found.latest, probability, *sides)

    def _is_large(self, found: Shift, before: Any, after: Any) -> bool | None:
        """Whether it reaches `min_size`; `None` while more values could tell."""
        if not self.min_size.size:
            return True
        s, count = self.schedule, self.window.end - found.onset
        level = np.array(s.anchor or before["mean"])
        gap = np.maximum(np.abs(after["mean"] - level), np.abs(after["mean"] - before["mean"]))
        doubt = 3 * after["scale"] / math.sqrt(count)
        noise = np.abs(after["scale"] - before["scale"]) * (count >= 2 * tuned.LASTING)
        low, high = (
            np.nanmax(self.min_size.share(np.fmax(g, noise), level) * (g == g))
            for g in ((gap - doubt).clip(0), gap + doubt)
        )
        if low < 1 and (high >= 1 or count < 2 * tuned.LASTING) and count < _LONGEST_WAIT:
            return None
        large = low + high >= 2
        s.anchor = [] if large else np.nan_to_num(level).ravel().tolist()
        return bool(large)

    def pending(self) -> list[Alarm]:
        """The alarm that waits for the opening, from a copy that makes do with a shorter one."""
        ended = SelfCalibrating(self.threshold, self.period, self.min_size)
        with self.locked():
            ended.restore(self.state())
            ended.intake = self.intake
        if ended.monitors or ended.window.rows.observed < SHORTEST_OPENING:
            return []
        ended._read_clock()
        ended._learn()
        return [alarm] if (alarm := ended._decide()) else []

    def state(self) -> State:
        self._flush()
        rows = self.window.rows
        return {name: v for name in Stretch.__slots__ if (v := getattr(rows, name)) is not None} | {
            "values": rows.values.reshape(len(rows), *self.intake.layout.shape),
            "grains": self.window.grains,
            "habits": [m and m.habit.saved() for m in self.monitors],
            "monitors": [m and m.saved() for m in self.monitors],
            "layout": lib.BOCPD_MONITOR_LAYOUT,
            "model": self._model,
            "schedule": self.schedule.saved(),
        }

    def saved(self) -> State:
        state = self.state()
        return state | {"seal": _seal(state)}

    def restore(self, state: State) -> None:
        shape, rows = Shape.restored(state)
        new = copy(self)  # so that a refusal changes nothing
        new.intake = shape.intake()._replace(clock=self.intake.clock)
        new.window, new._model = Window(rows, state.get("grains")), state.get("model")
        new.schedule = Schedule(**{k: copy(v) for k, v in state["schedule"].items()})
        new.schedule.check(rows.end, new.window.columns)
        if len(state["habits"]) not in (0, new.window.columns):
            raise ValueError("the saved state's habits do not fit its columns")
        new._adopt([own and Habit.restored(own, rows) for own in state["habits"]])
        same = state.get("layout") == lib.BOCPD_MONITOR_LAYOUT
        for m in new.live if same else ():
            m.load(state["monitors"][m.column], rows.end)
        if "seal" in state and state["seal"] != _seal(state):
            raise ValueError("the saved state is damaged: its checksum is wrong")
        for m in () if same else new.live:  # another version's are built again from the rows
            new.schedule.forget_before(rows.first)
            m.fit(new.window, new.schedule.since, new.schedule.firsts, 0)
        vars(self).update(vars(new), room=0, width=1)
        del self.fresh[:]
