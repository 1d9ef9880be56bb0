"""What the public classes ask of a backend. Data arrives checked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

from bocpd_kernels import lib
from bocpd_reference import Alarm, Merge, Smoothed, Stats
from bocpd_reference.runs import nearest

from ..checks import Floats, Indices
from ..hazard import Hazard
from ..models import Model

State = dict[str, Floats]
BUSY_MESSAGE = "another thread is using this filter: give each thread its own copy, or use a lock"


@contextmanager
def holding(lock: Lock) -> Iterator[None]:
    """Exclusive use, or a `RuntimeError` if another thread has it."""
    if not lock.acquire(blocking=False):
        raise RuntimeError(BUSY_MESSAGE)
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class Settings:
    """Everything that defines a filter. With no `merging` it is exact."""

    model: Model
    hazard: Hazard
    merging: Merge | None

    @property
    def budget(self) -> int | None:
        return self.merging.budget if self.merging else None

    def check_room(self, steps: int) -> None:
        """Refuse an exact filter that would hold too many runs."""
        if self.budget is None and steps > lib.BOCPD_MAX_RUNS:
            raise ValueError(
                f"exact mode keeps a run length for each of {steps:,} steps, over the limit of "
                f"{lib.BOCPD_MAX_RUNS:,}: set max_hypotheses, for instance to its default of 256"
            )


@dataclass(frozen=True)
class Belief:
    """The runs that a filter holds, oldest first."""

    mean_starts: Floats
    log_probabilities: Floats
    decode: Callable[[], Stats]
    past: Floats
    """The last `model.lags` observations."""

    @property
    def starts(self) -> Indices:
        return nearest(self.mean_starts)

    @cached_property
    def stats(self) -> Stats:
        """Decoded on first use, which can cost a linear solve a run."""
        return self.decode()


class Backend(ABC):
    """One filter's state. Hold `locked()` around every call but the quick ones."""

    handle: Any = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def quick_step(self) -> Callable[[Any, float], float]:
        """A function of `handle` and one unchecked number that does `run`'s or `watch`'s work.

        It returns a negative number, and changes nothing, where the general path is needed.
        """
        return lambda handle, x: -1

    def quick_other(self, x: Any) -> float:
        """The same for `None`, or a row of plain numbers."""
        return -1

    def take_alarm(self) -> Alarm:
        """The alarm for which an armed `quick_step` returned 1."""
        raise NotImplementedError

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Exclusive use, or a `RuntimeError` if another thread has it."""

    @property
    @abstractmethod
    def steps(self) -> int: ...

    @property
    @abstractmethod
    def log_evidence(self) -> float: ...

    @property
    @abstractmethod
    def map_start(self) -> int: ...

    @abstractmethod
    def belief(self) -> Belief: ...

    @abstractmethod
    def run(self, xs: Floats) -> Floats:
        """Each step's change probability."""

    @abstractmethod
    def arm(self, threshold: float) -> None:
        """Begin the alarm rule. From then on call `watch`, not `run`."""

    @abstractmethod
    def watch(self, xs: Floats) -> list[Alarm]: ...

    @abstractmethod
    def state(self) -> State:
        """A copy of everything that changes."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Go back to a `state()`, or raise `ValueError` and change nothing."""

    @abstractmethod
    def smooth(self, xs: Floats) -> Smoothed:
        """Offline inference on one or more steps, by a fresh backend."""

    @abstractmethod
    def fold(self, xs: Floats, first: Indices, last: Indices) -> Stats:
        """The statistics of each run `xs[first[k]:last[k]]`."""

    def atomically(self, work: Callable[[Floats], Any], xs: Floats) -> Any:
        """`work(xs)` under the lock. If it fails or is interrupted, the state is as before."""
        with self.locked():
            self.settings.check_room(self.steps + len(xs))
            before = self.state() if len(xs) > 1 else None
            try:
                return work(xs)
            except BaseException:
                if before is not None:
                    self.restore(before)
                raise
