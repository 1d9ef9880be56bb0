"""The alarm rule on a stream of unknown units."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import astuple
from itertools import chain, islice
from threading import Lock
from typing import Any

import numpy as np
from bocpd_reference import Alarm

from ..backends import DEFAULT_BUDGET, open_backend
from ..backends.base import Backend, State, Stepper, holding
from ..checks import Floats, check_numbers
from ..models import Model
from ..models.intake import Intake
from ..observations import REAL
from .opening import OPENING, SHORTEST_OPENING, Calibration, calibrate, inflation_after, is_rounded
from .profile import noise_of

_KEPT = 256  # the latest steps, from which the next segment is calibrated
_STRETCH = 2048  # steps that are held against the gate at once
_MOST_WAITING = 2**16  # steps of an opening that is nearly all missing
_COMPANY = 10  # a spike is not lone within this many steps of two others
_OLD_SCALE = 2  # values that the scale before a change is worth after it
_FARTHEST = 1e6  # noise sds; nothing farther is any surer, and its square could overflow


def _observed(*parts: Iterable[float]) -> Floats:
    values = np.fromiter(chain(*parts), float)
    return values[values == values]


class _AnyNumber(Model):
    """What it takes before, and whatever, it has learnt."""

    def reference(self) -> Any:
        raise NotImplementedError


class SelfCalibrating(Stepper):
    """Stands in for an armed backend. Each segment gets a filter with a prior of its own.

    Attributes:
        backlog: Steps that wait while there is no filter, or while the first may be a lone spike.
        recent: The steps before them.
        origin: The step at which the filter began or, if there is none, the backlog.
        reported: The step that raised the last alarm. Only a later onset is news.
        inflation: Multiplies the log odds against a change, for the noise's memory and tails.
        astray: Whether the last observed value was outside the gate.
        calm: Whether a value inside the gate can go straight to the filter.
    """

    engine: Any
    backlog: deque[float]
    recent: deque[float]
    origin: int
    reported: int
    inflation: float
    astray: bool
    calm: bool

    def __init__(self, threshold: float) -> None:
        self.threshold, self.lock = threshold, Lock()
        self.intake = Intake.of(_AnyNumber(), "OnlineChangeDetector with no filter")
        none = np.empty(0)
        self.restore({"numbers": np.array([0, 0, 0, 1.0]), "recent": none, "backlog": none})

    def locked(self) -> AbstractContextManager[None]:
        return holding(self.lock)

    @property
    def steps(self) -> int:
        return self.origin + (self.engine.steps if self.engine else 0) + len(self.backlog)

    @property
    def model(self) -> Model | None:
        return self.calibration.model if self.calibration else None

    def _open(self, calibration: Calibration) -> Backend:
        engine = open_backend(calibration.model, calibration.hazard, DEFAULT_BUDGET, "c")
        engine.arm(self.threshold)
        return engine

    def _use(self, calibration: Calibration | None, engine: Backend | None = None) -> None:
        self.calibration, self.engine = calibration, engine
        self.waiting = sum(x == x for x in self.backlog)
        if calibration:
            self.engine = engine or self._open(calibration)
            self.low, self.high = calibration.gate
            self.feed, self.pointer = self.engine.quick_step(), self.engine.address

    def quick_step(self) -> Callable[[Any, float], float]:
        """An alarm leaves the lock held for `take_alarm`."""
        acquire, release = self.lock.acquire, self.lock.release

        def step(handle: Any, x: float) -> float:
            x, outcome = float(x), -1.0
            if acquire(False):
                try:
                    if self.calm and not (x < self.low or x > self.high):
                        outcome = self.feed(self.pointer, x)
                        if outcome >= 0:
                            self.recent.append(x)
                finally:
                    if outcome <= 0:
                        release()
            return outcome

        return step

    def take_alarm(self) -> Alarm | None:
        try:
            return self._catch_up(self._turn(self.engine.take_alarm()))
        finally:
            self.lock.release()

    def watch(self, xs: Floats) -> list[Alarm]:
        alarms, done = [], 0
        while done < len(xs):
            x = xs.item(done)
            if self.calm and not (x < self.low or x > self.high):
                taken, alarm = self._stretch(xs[done : done + _STRETCH])
            else:
                taken, alarm = 1, self._queue(x)
            done += taken
            if alarm:
                alarms.append(alarm)
        return alarms

    def pending(self) -> list[Alarm]:
        """The alarms that wait for more steps, from a copy that makes do with a shorter opening."""
        ended = SelfCalibrating(self.threshold)
        with self.locked():
            ended.restore(self.state())
        return list(iter(lambda: ended._catch_up(None, SHORTEST_OPENING), None))

    def _stretch(self, xs: Floats) -> tuple[int, Alarm | None]:
        """Take steps in one call, up to an alarm or a value outside the gate. Return how many."""
        outside, before = (xs < self.low) | (xs > self.high), self.engine.steps
        raised = next(self.engine.alarms(xs[: outside.argmax() or None]), None)
        taken = self.engine.steps - before
        self.recent.extend(xs[:taken][-_KEPT:].tolist())
        return taken, raised and self._catch_up(self._turn(raised))

    def _queue(self, x: float) -> Alarm | None:
        self.backlog.append(x)
        if not self.engine:
            self.waiting += x == x
            while self.backlog and (
                len(self.backlog) > _MOST_WAITING or math.isnan(self.backlog[0])
            ):
                self.recent.append(self.backlog.popleft())
                self.waiting -= not math.isnan(self.recent[-1])
                self.origin += 1
        return self._catch_up(None)

    def _outside(self, values: Iterable[float]) -> int:
        return sum(x < self.low or x > self.high for x in values)

    def _catch_up(self, alarm: Alarm | None, opening: int = OPENING) -> Alarm | None:
        """Feed the backlog to the filter. After an alarm the rest waits, as a step reports one."""
        while self.backlog and not alarm:
            if not self.calibration:
                if self.waiting < opening:
                    break
                window = _observed(self.recent, self.backlog)
                self._use(calibrate(_observed(self.backlog), window, self.inflation))
                continue
            x = fed = self.backlog[0]
            if x < self.low or x > self.high:
                before = islice(reversed(self.recent), min(_COMPANY, self.engine.steps))
                alone = not self.astray and self._outside(before) < 2
                if alone and len(self.backlog) == 1:
                    break
                lone = alone and not self._outside([self.backlog[1]])
                level, reach = self.calibration.level, _FARTHEST * self.calibration.unit
                fed = math.nan if lone else min(max(x, level - reach), level + reach)
            if x == x:
                self.astray = not self.low <= x <= self.high
            self.recent.append(self.backlog.popleft())
            if (outcome := self.feed(self.pointer, fed)) < 0:
                raise MemoryError("no memory for the filter's run lengths")
            if outcome:
                alarm = self._turn(self.engine.take_alarm())
        self.calm = bool(self.engine) and not (self.backlog or self.astray)
        return alarm

    def _turn(self, a: Alarm) -> Alarm | None:
        """Begin a segment at the onset of the filter's alarm. Return the alarm if it is news."""
        old, now = self.calibration, self.steps - 1
        assert old
        onset, earliest, latest = (self.origin + t for t in (a.onset, a.earliest, a.latest))
        seen, recent = self.origin + a.detected_at, list(self.recent)
        # What looked constant may have been a quiet spell of rounded values: go over it again.
        flicker = not old.noise and is_rounded(_observed(recent, self.backlog))
        cut = 0 if flicker else max(len(recent) - (seen + 1 - onset), 0)
        ended = np.array(recent[max(cut - a.onset, 0) : cut])
        self.inflation = inflation_after(ended, old, self.inflation)
        self.recent = deque(recent[:cut], _KEPT)
        self.backlog.extendleft(reversed(recent[cut:]))
        self.origin = now + 1 - len(self.backlog)
        self.astray = False
        self._use(None)
        if flicker or onset <= self.reported:
            return None
        self.reported, x = seen, _observed(recent[cut:])
        mean, scale = old.model.estimates(a.before).values()
        before = after = {"mean": mean, "scale": scale if old.noise else 0.0}
        if len(x):
            # A few values say little about the noise, so the old scale counts for some more.
            old_share = _OLD_SCALE / (_OLD_SCALE + len(x) - 1)
            fresh = math.sqrt(1 - old_share) * noise_of(x[1:] - x[:-1])
            scale = math.hypot(math.sqrt(old_share) * before["scale"], fresh)
            after = {"mean": statistics.median(x.tolist()), "scale": scale}
        return Alarm(onset, now, earliest, latest, a.probability, before, after)

    def state(self) -> State:
        state = {
            "numbers": np.array([self.origin, self.reported, self.astray, self.inflation]),
            "recent": np.array(self.recent, dtype=float),
            "backlog": np.array(self.backlog, dtype=float),
        }
        if c := self.calibration:
            state |= {"calibration": dict(vars(c))} | self.engine.state()
        return state

    def saved(self) -> State:
        return self.state() | (self.engine.saved() if self.engine else {})

    def restore(self, state: State) -> None:
        name = "the saved state"
        origin, reported, astray, inflation = check_numbers(name, state["numbers"], 0, 2**52, 4)
        recent, backlog = (REAL.series(state[key], name) for key in ("recent", "backlog"))
        calibration = engine = None
        if "calibration" in state:
            calibration = Calibration(**state["calibration"])
            check_numbers(name, astuple(calibration)[:3], -1e102, 1e102)
            engine = self._open(calibration)
            engine.restore(state)
        self.origin, self.reported, self.inflation = int(origin), int(reported), inflation
        self.recent, self.backlog = deque(recent.tolist(), _KEPT), deque(backlog.tolist())
        self.astray, self.calm = bool(astray), False
        self._use(calibration, engine)
