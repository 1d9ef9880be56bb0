"""What either backend gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...plumbing.checks import Floats, Indices
from ..models import Stats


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
        """To the nearest step."""
        return np.floor(self.mean_starts + 0.5).astype(np.int64)

    @cached_property
    def stats(self) -> Stats:
        """Decoded on first use, which can cost a linear solve a run."""
        return self.decode()


class Alarm(NamedTuple):
    """A change, with the statistics of the segments on either side."""

    onset: int
    detected_at: int
    earliest: int
    latest: int
    probability: float
    before: Stats
    after: Stats


class Smoothed(NamedTuple):
    """What the whole series says. Its twin in the reference's `offline` defines each part."""

    probability: Floats
    changepoints: Indices
    log_evidence: float
    no_change: float
    begun: Floats


class Hindsight(Protocol):
    """The posterior over a whole series' segmentations, after one pass forward."""

    def smoothed(self) -> Smoothed: ...

    def sample(self, n: int, rng: "np.random.Generator") -> list[Indices]:
        """The changepoints of `n` segmentations."""

    def segments(self, n: int, rng: "np.random.Generator") -> tuple[Indices, Indices, Floats]:
        """The first step, end and share of each segment in `n` draws, by first step."""

    def counts(self, counted: NDArray[np.bool_]) -> Floats:
        """Entry k is P(exactly k of the `counted` steps start a segment)."""
