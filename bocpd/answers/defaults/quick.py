"""The single steps of a stream that need only its monitors, at one C call each."""

import math
from abc import abstractmethod
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, cast

import numpy as np
from bocpd_kernels import lib

from ...engine.backends.base import Stepper, holding
from ...engine.steps import Inputs
from ...plumbing.checks import Floats
from .shapes import Shape
from .window import STRIDE, Window


class QuickSteps(Stepper):
    """Takes up to `room` steps. Their records, each of that `width`, wait in `fresh`."""

    window: Window
    pointers: Any
    """To each column's C monitor, or NULL."""
    first_monitor: int

    def __init__(self) -> None:
        self.intake, self.lock, self.fresh = Shape().intake(), Lock(), array("d")
        self.room, self.width = 0, 1
        self.plain = False  # whether each record is one number

    @contextmanager
    def locked(self) -> Iterator[None]:
        with holding(self.lock):
            try:
                yield
            finally:
                self.window.close()

    @property
    def steps(self) -> int:
        return self.window.end + len(self.fresh) // self.width

    @property
    def _shape(self) -> Shape:
        return cast(Shape, self.intake.model)

    def _allow(self, steps: int) -> None:
        self.room = min(steps, STRIDE - self.window.end % STRIDE)  # then they can be packed
        self.plain = self.width == 1 and self._shape == Shape()

    @abstractmethod
    def _advance(self, end: int) -> None:
        """Note that the monitors have taken the expected steps before that one."""

    def _expect(self, records: Floats) -> None:
        self.window.expect(self._shape.rows(records, self.window.rows))

    def _flush(self) -> None:
        """Move the steps that the quick calls took into the rows."""
        self.room = 0
        if self.fresh:
            self._expect(np.array(self.fresh).reshape(-1, self.width))
            self._advance(self.steps)
            del self.fresh[:]

    def quick_step(self) -> Callable[[Any, float], float]:
        """An alarm leaves the lock held for `take_alarm`."""
        acquire, release = self.lock.acquire, self.lock.release
        keep, run = self.fresh.append, lib.bocpd_monitor_step

        def step(address: Any, x: float) -> float:
            if not self.plain:
                return self.quick_inputs(x, {})
            x, outcome = float(x), -1
            if acquire(False):
                try:
                    if self.room and (outcome := run(self.first_monitor, x)) >= 0:
                        keep(x)
                        self.room -= 1
                finally:
                    if outcome <= 0:
                        release()
            return outcome

        return step

    def quick_other(self, x: Any) -> float:
        return self.quick_inputs(math.nan if x is None else x, {})

    def quick_inputs(self, x: Any, inputs: Inputs) -> float:
        outcome = -1
        if self.lock.acquire(False):
            try:
                outcome = self._quick_row(x, inputs) if self.room else -1
            finally:
                if outcome <= 0:
                    self.lock.release()
        return outcome

    def _quick_row(self, x: Any, inputs: Inputs) -> int:
        intake, clock, elapsed = self.intake, None, 1.0
        if (time := inputs.get("times")) is not None and intake.clock.unit == intake.clock.unit:
            elapsed, clock = intake.clock.tick(time, self.steps)
        row = intake.layout.quick_row(x, inputs, elapsed)
        if not row or elapsed < 0 or "change_prior" in inputs or (time is not None and not clock):
            return -1
        if len(row) > self.width:
            self._flush()
            self.width, self.plain = len(row), False
            return -1
        outcome = lib.bocpd_monitors_step(self.pointers, self._shape.native.pointer, row, len(row))
        if outcome >= 0:
            self.fresh.extend(row if len(row) == self.width else row + intake.layout.usual)
            self.room, self.intake = self.room - 1, intake.at(clock) if clock else intake
        return int(outcome)
