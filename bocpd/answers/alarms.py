"""Alarms: one event for each change in a stream."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import float64

from ..engine.backends.base import Backend
from ..engine.backends.results import Alarm
from ..engine.filter import BOCPD
from ..engine.models import Model, Stats
from ..engine.observations import PLAIN_NUMBERS
from ..engine.saving import Saveable
from ..engine.saving.migrations import upgraded
from ..engine.steps import Clock
from ..plumbing.checks import check_instance, check_number
from .defaults.sizes import MinSize
from .defaults.timeline import check_period

if TYPE_CHECKING:
    from .defaults.stream import SelfCalibrating


@dataclass(frozen=True)
class Changepoint:
    """A change, as it was known when the alarm went off.

    Attributes:
        index: The onset: the likeliest first step of the new segment.
        detected_at: The step that raised the alarm.
        probability: That a segment has begun since the previous alarm.
        interval: The first and last step of a 95% credible interval for the onset.
        before: The estimated mean of an observation before the onset; a tuple for vectors.
        after: The same since the onset.
        estimates_before: All of the model's estimates by name, such as `sd` or `slope`.
        estimates_after: The same since the onset.
        metadata: What the caller passed with the observation at `detected_at`.
        percent: The move from `before` to `after`, in percent of the first; `None` from 0.
    """

    index: int
    detected_at: int
    probability: float
    interval: tuple[int, int]
    before: Any
    after: Any
    estimates_before: dict[str, Any] = field(repr=False, hash=False)
    estimates_after: dict[str, Any] = field(repr=False, hash=False)
    metadata: Any = field(default=None, hash=False)
    percent: Any = None


def _percent(before: Any, after: Any) -> Any:
    if isinstance(before, tuple):
        return tuple(map(_percent, before, after))
    return 100 * (after - before) / abs(before) if before and before == before else None


def _plain(value: Any) -> Any:
    return tuple(np.ravel(value).tolist()) if np.ndim(value) else float(value)


class OnlineChangeDetector(Saveable, kind="detector"):
    """Raises an alarm when the segments that began after the previous alarm hold more than
    `threshold` of the posterior. It needs no cooldown, and its memory is bounded.

    Args:
        bocpd: The filter to start from. It is copied, and steps count on from its own. With none,
            it learns what the stream ordinarily does, from one number or one row a step in any
            units. An alarm among the first 20 values waits until they are in.
        threshold: Above 0 and below 1. Lower values give earlier alarms, and more false ones.
        period: With no filter, that of a cycle, in steps or as a duration such as `"1 day"`. By
            default any is found. `False` is for none.
        min_size: The least change to report, in the data's units or as text such as `"5%"`.
    """

    def __init__(
        self,
        bocpd: BOCPD | None = None,
        threshold: float = 0.99,
        *,
        period: Any = None,
        min_size: float | str | None = None,
    ) -> None:
        if check_number("threshold", threshold, 0, 1) in (0, 1):
            raise ValueError(f"threshold is {threshold}: give a probability above 0 and below 1")
        self._threshold = float(threshold)
        self._least = MinSize.of(min_size)
        options = {
            "period": check_period(period),
            "min_size": min_size if isinstance(min_size, str | None) else self._least.size,
        }
        self._options: dict[str, Any] = {k: v for k, v in options.items() if v is not None}
        self._arguments: dict[str, Any] = {}  # the filter's, if one is given
        self._backend: Backend | SelfCalibrating
        if bocpd is None:
            from .defaults import stream  # the learner is slow to load

            self._backend = stream.SelfCalibrating(
                self._threshold, check_period(period), self._least
            )
        elif period:
            raise ValueError(
                "period is for the defaults, and a filter sees the data as it is: give only one"
            )
        else:
            check_instance("the filter", bocpd, BOCPD, "BOCPD(model, hazard)")
            self._arguments, self._backend = bocpd._arguments(), bocpd._copy_backend()
            self._backend.arm(self._threshold)
        self._quick, self._address = self._backend.quick_step(), self._backend.address

    @property
    def threshold(self) -> float:
        """The posterior probability of a change at which it raises an alarm."""
        return self._threshold

    @property
    def steps(self) -> int:
        """Steps taken so far, missing ones included."""
        return self._backend.steps

    @property
    def model(self) -> Model | None:
        """The model in use, or `None` while it waits for values from which to take a prior."""
        return self._backend.model

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"OnlineChangeDetector({self._blank()!r}, threshold={self.threshold}{options})"

    def _named(self, stats: Stats) -> dict[str, Any]:
        estimates = self._backend.intake.model.estimates(stats)
        return {k: v if type(v) is float else _plain(v) for k, v in estimates.items()}

    def _changepoint(self, a: Alarm, metadata: Any) -> Changepoint | None:
        """`None` if a filter's alarm is too small. With no filter, that was judged already."""
        before, after = self._named(a.before), self._named(a.after)
        if self._least.size and self._arguments and not self._least.reached(before, after):
            return None
        means = before.get("mean"), after.get("mean")
        interval, percent = (a.earliest, a.latest), _percent(*means)
        return Changepoint(
            a.onset,
            a.detected_at,
            a.probability,
            interval,
            *means,
            before,
            after,
            metadata,
            percent,
        )

    def update(self, x: Any, metadata: Any = None, **inputs: Any) -> Changepoint | None:
        """Take in one observation, and return the change that it confirms, if any.

        `inputs` are as for `BOCPD`.
        """
        try:
            if inputs:
                outcome = self._backend.quick_inputs(x, inputs)
            elif (kind := type(x)) is float64 or kind is float or kind in PLAIN_NUMBERS:
                quick = self._quick  # CPython is slower at `self._quick(...)`
                outcome = quick(self._address, x)
            else:
                outcome = self._backend.quick_other(x)
        except OverflowError:  # an int beyond any float, which the checks below explain
            outcome = -1.0
        if not outcome:
            return None
        if outcome > 0.0:
            alarm = self._backend.take_alarm()
            return self._changepoint(alarm, metadata) if alarm else None
        alarms = self._backend.take(self._backend.watch, x, inputs, single=True)
        return self._changepoint(alarms[0], metadata) if alarms else None

    def batch_update(
        self, data: Any, metadata: Sequence[Any] | None = None, **inputs: Any
    ) -> list[Changepoint]:
        """`update` for each step of `data`. `metadata`, if given, has one item a step.

        A batch that is refused, or stopped by Ctrl-C, leaves the detector as it was.
        """
        labels = getattr(metadata, "iloc", metadata)

        def work(xs: Any) -> list[Changepoint]:
            if metadata is not None and len(metadata) != len(xs):
                raise ValueError(f"metadata has {len(metadata)} items: give {len(xs)}, one a step")
            first = self.steps
            found = (
                self._changepoint(a, None if labels is None else labels[a.detected_at - first])
                for a in self._backend.watch(xs)
            )
            return list(filter(None, found))

        return self._backend.take(work, data, inputs)

    def pending(self) -> list[Changepoint]:
        """The changes still to report if the stream ends here. The detector stays as it is.

        Only a detector with no filter has any: those that wait for the stream's first 20 values.
        """
        backend = self._backend
        alarms = [] if isinstance(backend, Backend) else backend.pending()
        return list(filter(None, (self._changepoint(a, None) for a in alarms)))

    def _given(self) -> dict[str, Any]:
        """The filter's arguments. Its model may have noted names since."""
        return self._arguments and self._arguments | {"model": self.model}

    def _blank(self) -> BOCPD | None:
        return BOCPD(**self._given()) if self._arguments else None

    def reset(self) -> None:
        """Forget all the data."""
        fresh = OnlineChangeDetector(self._blank(), self.threshold, **self._options)._backend
        self._backend.resume(fresh.state(), fresh.intake.clock)

    def __getstate__(self) -> dict[str, Any]:
        return (
            self._given()
            | {"threshold": self.threshold}
            | self._options
            | self._backend.described()
        )

    def __setstate__(self, saved: dict[str, Any]) -> None:
        arguments = upgraded(saved)
        threshold, state, clock = map(arguments.pop, ("threshold", "state", "clock"))
        options = {name: arguments.pop(name, None) for name in ("period", "min_size")}
        OnlineChangeDetector.__init__(
            self, BOCPD(**arguments) if arguments else None, threshold, **options
        )
        self._backend.resume(state, Clock.restored(clock))
