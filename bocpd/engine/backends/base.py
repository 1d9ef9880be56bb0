"""What the public classes ask of a backend. Data arrives as checked records."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from bocpd_kernels import lib

from ...plumbing.checks import Floats, Indices
from ..hazard import Hazard
from ..models import Model, Stats
from ..models.intake import Intake
from ..saving import COPYING
from ..saving.migrations import VERSION
from ..steps import Clock, Inputs
from .foresight import PASSES, Passes, settled
from .merging import AUTO, Budget, Merging
from .outlook import Ahead, outlook
from .results import Alarm, Belief, Hindsight, Smoothed

State = dict[str, Any]
BUSY_MESSAGE = "another thread is using this filter: give each thread its own copy, or use a lock"


def section(state: State, prefix: str) -> State:
    """The entries under `prefix`, without it."""
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}


@contextmanager
def holding(lock: Lock) -> Iterator[None]:
    """Exclusive use, or a `RuntimeError` if another thread has it."""
    if not lock.acquire(blocking=False):
        raise RuntimeError(BUSY_MESSAGE)
    try:
        yield
    finally:
        lock.release()


class Settings(NamedTuple):
    """Everything that defines a filter. With no `merging` it is exact."""

    model: Model
    hazard: Hazard
    merging: Merging | None
    foreseen: Floats | None = None
    """Offline, the number of changes that an earlier pass expects before each step."""

    @property
    def budget(self) -> int | None:
        return self.merging.budget if self.merging else None

    @property
    def max_hypotheses(self) -> Budget:
        """As a user gives it."""
        return AUTO if self.merging and self.merging.opening != self.budget else self.budget


class Stepper(ABC):
    """The state behind a filter or a detector. Hold `locked()` for all but the quick calls."""

    address = 0
    fallible = False
    """Whether a step that fails may leave a mark."""
    intake: Intake

    def quick_step(self) -> Callable[[Any, float], float]:
        """A function of `address` and one unchecked number that does `run`'s or `watch`'s work.

        It returns a negative number, and changes nothing, where the general path is needed.
        """
        return lambda address, x: -1

    def quick_other(self, x: Any) -> float:
        """The same for `None`, a label, or a row of plain numbers."""
        return -1

    def quick_inputs(self, x: Any, inputs: Inputs) -> float:
        """The same for a plain number or a label, with plain numbers or a time beside it."""
        return -1

    def take_alarm(self) -> Alarm | None:
        """The alarm for which an armed `quick_step` returned 1, if it is still news."""
        raise NotImplementedError

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Exclusive use, or a `RuntimeError` if another thread has it."""

    @property
    @abstractmethod
    def steps(self) -> int: ...

    @property
    @abstractmethod
    def model(self) -> Model | None: ...

    @abstractmethod
    def watch(self, xs: Floats) -> list[Alarm]: ...

    @abstractmethod
    def state(self) -> State:
        """A copy of everything that changes, to go back to."""

    def saved(self) -> State:
        """The same by its meaning, which any backend and any later version can restore."""
        return self.state()

    @abstractmethod
    def restore(self, state: State) -> None:
        """Go back to a `state()` or a `saved()`, or raise `ValueError` and change nothing."""

    def check_room(self, steps: int) -> None:  # noqa: B027
        """Refuse to reach `steps` if they would not fit."""

    def described(self) -> dict[str, Any]:
        """For `__getstate__`: all but the arguments."""
        with self.locked():
            state = self.state() if COPYING.get() else self.saved()
            return {"format": VERSION, "state": state, "clock": self.intake.clock.saved()}

    def resume(self, state: State, clock: Clock) -> None:
        """`restore`, with the clock that goes with it."""
        with self.locked():
            self.restore(state)
            self.intake = self.intake.at(clock)

    def take(
        self, work: Callable[[Floats], Any], data: Any, inputs: Inputs, single: bool = False
    ) -> Any:
        """`work` on the records of what a user gave, under the lock.

        If that is refused, fails or is interrupted, the state is as before.
        """
        with self.locked():
            return self._take(work, data, inputs, single)

    def _take(self, work: Callable[[Floats], Any], data: Any, inputs: Inputs, single: bool) -> Any:
        steps = self.steps
        records, intake = self.intake.read(data, inputs, steps, single)
        self.check_room(steps + len(records))
        before = self.state() if len(records) > 1 or self.fallible else None
        earlier, self.intake = self.intake, intake
        try:
            return work(records)
        except BaseException:
            self.intake = earlier
            if before is not None:
                self.restore(before)
            raise


class Backend(Stepper):
    """One filter."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.intake = settings, Intake.of(settings.model)

    @property
    def model(self) -> Model:
        return self.intake.model

    def check_room(self, steps: int) -> None:
        if self.settings.budget is None and steps > lib.BOCPD_MAX_RUNS:
            raise ValueError(
                f"exact mode keeps a run length for each of {steps:,} steps, over the limit of "
                f"{lib.BOCPD_MAX_RUNS:,}: set max_hypotheses, for instance to its default of 'auto'"
            )

    @property
    @abstractmethod
    def log_evidence(self) -> float: ...

    @property
    @abstractmethod
    def map_start(self) -> int: ...

    @abstractmethod
    def belief(self) -> Belief: ...

    @abstractmethod
    def posterior(self) -> tuple[Indices, Floats]:
        """Run lengths, ascending, and their probabilities."""

    @abstractmethod
    def run(self, xs: Floats) -> Floats:
        """Each step's change probability."""

    @abstractmethod
    def ahead(self, row: Floats) -> Ahead:
        """The runs that would score the next step, whose record alone is in `row`."""

    def _describes(self, quantiles: Floats) -> bool:
        """Whether to ask the pair for its `predictive`."""
        from .twin import has_predictive

        return bool(len(quantiles)) or has_predictive(self.model)

    def predict(self, xs: Floats, quantiles: Floats) -> Floats:
        """`run`, with a row a step: its change probability, its log predictive density, and for
        each column the mean and then the quantiles that were forecast."""
        layout, describes = self.intake.layout, self._describes(quantiles)
        rows = np.full((len(xs), 2 + layout.dim * (1 + len(quantiles))), np.nan)
        levels, values = np.outer(quantiles, np.ones(layout.dim)), layout.values(xs)
        given = ["weights", *(each.name for each in layout.own)]
        for t, row in enumerate(rows):
            ahead = self.ahead(xs[t : t + 1])
            expected = outlook(self.model, ahead, "reference")
            needed = ahead.past, *(layout.column(ahead.row, name) for name in given)
            if describes and not any(np.isnan(v).any() for v in needed):
                row[2:] = np.vstack([expected.mean(), expected.quantile(levels)]).T.ravel()
            row[0], row[1] = self.run(xs[t : t + 1])[0], expected.logpdf(values[t : t + 1])[0]
        return rows

    @abstractmethod
    def arm(self, threshold: float) -> None:
        """Begin the alarm rule. From then on call `watch`, not `run`."""

    @abstractmethod
    def look_back(self, xs: Floats, settings: Settings) -> Hindsight:
        """One pass over one or more steps, by a fresh filter of this kind."""

    def settle(
        self, xs: Floats, how: Passes = PASSES, foreseen: Floats | None = None
    ) -> tuple[Hindsight, Floats | None]:
        """Offline inference, in as many passes as merging needs, and what the last one foresaw."""
        model, hazard, rule, _ = self.settings
        if rule is None or len(xs) <= rule.opening:
            return self.look_back(xs, self.settings), None

        def look(own: Merging, expected: Floats | None) -> Hindsight:
            return self.look_back(xs, Settings(model, hazard, own, expected))

        return settled(look, rule, len(xs), how, foreseen)

    def hindsight(
        self, xs: Floats, how: Passes = PASSES, foreseen: Floats | None = None
    ) -> Hindsight:
        return self.settle(xs, how, foreseen)[0]

    def smooth(self, xs: Floats) -> Smoothed:
        return self.hindsight(xs).smoothed()

    @abstractmethod
    def fold(self, xs: Floats, first: Indices, last: Indices) -> Stats:
        """The statistics of each run `xs[first[k]:last[k]]`."""
