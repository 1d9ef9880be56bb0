"""What the recursion asks of a conjugate pair."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .record import LEAST_WEIGHT, Record, as_record

Array = NDArray[Any]
Stats = dict[str, Any]
"""Named statistics. For a set of runs, each is an array whose first axis is the run."""

# Merging runs that are very far apart must not go below the limits on priors.
LEAST_COUNT, LEAST_SCALE = 1e-30, 1e-200


class Pair(ABC):
    """A likelihood and its prior. The first three methods are required.

    A pair that takes inputs beside `x` gets them as keywords, wherever it gets `x` or `past`.
    """

    lags: int = 0
    """If positive, `x` is the array of the last `lags + 1` observations, oldest first."""
    partial: bool = False
    """Whether it takes an `x` that is partly NaN."""

    @abstractmethod
    def prior_stats(self) -> Stats:
        """The statistics of one run that has seen nothing."""

    @abstractmethod
    def update_stats(self, stats: Stats, x: Any) -> Stats:
        """Every run's statistics after it has seen `x`."""

    @abstractmethod
    def predictive_logpdf(self, stats: Stats, x: Any) -> Array:
        """Every run's log density, or log mass, at `x`."""

    def predictive(self, stats: Stats, past: Array) -> Any:
        """The next observation's SciPy distribution for every run, given the last `lags` values.

        For vector observations it gives the marginals, on a last axis.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a predictive() method for this")

    def level(self, stats: Stats, past: Array) -> Any:
        """The same for the posterior of that observation's mean, given the parameters."""
        raise NotImplementedError(f"{type(self).__name__} needs a level() method for this")

    def components(self, stats: Stats, past: Array) -> Array | None:
        """If `predictive` has a last axis of mixture components, their probabilities."""
        return None

    def advance(self, stats: Stats, elapsed: float) -> Stats:
        """Time moves on by this many steps, observed or not."""
        return stats

    def distance(self, a: Stats, b: Stats) -> Array:
        """About the symmetric Kullback-Leibler divergence of posteriors. At 0, age alone counts."""
        return np.zeros(len(next(iter(a.values()))))

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        """One posterior for each mixture `(1 - share) a + share b`."""
        return {name: mix(a[name], b[name], share) for name in a}

    def fresh(self) -> Stats:
        """The prior, as a set of one run."""
        return {name: np.array([value], dtype=float) for name, value in self.prior_stats().items()}

    def informs(self, step: Record) -> bool:
        """False for a missing step."""
        absent = np.isnan(step.x)
        if absent.all() or (absent.any() and not self.partial):
            return False
        known = not any(np.isnan(value).any() for value in step.given.values())
        return known and step.given.get("weight", 1) >= LEAST_WEIGHT

    def wait(self, stats: Stats, step: Record) -> Stats:
        """Each step ends by moving time on by 1. The next one makes up any difference."""
        return stats if step.elapsed == 1 else self.advance(stats, step.elapsed - 1)

    def absorb(self, stats: Stats, step: Record) -> Stats:
        """The rest of a step. A missing one leaves the statistics as they are."""
        if self.informs(step):
            stats = self.update_stats(stats, step.x, **step.given)
        return self.advance(stats, 1)

    def windows(self, steps: Sequence[Any] | Array) -> Iterator[Record]:
        """Each step with its lags in `x`, from steps that start with `lags` of history."""
        records = list(map(as_record, steps))
        for t in range(self.lags, len(records)):
            window = np.array([record.x for record in records[t - self.lags : t + 1]])
            yield replace(records[t], x=window) if self.lags else records[t]

    def fold(self, stats: Stats | None, steps: Sequence[Any] | Array) -> Stats:
        """The statistics after `steps`, which start with `lags` of history. With no `stats`, those
        of a run that opens at the first of them."""
        for step in self.windows(steps):
            stats = self.absorb(self.fresh() if stats is None else self.wait(stats, step), step)
        return self.fresh() if stats is None else stats


def mix(a: Array, b: Array, share: Array) -> Array:
    """`(1 - share) a + share b`, with `share` along the leading axes."""
    return a + share.reshape(share.shape + (1,) * (a.ndim - share.ndim)) * (b - a)


def gap(a: Array, b: Array) -> Array:
    """`(a - b)^2 / (a b)`: about `log(a / b)^2` for close values."""
    return (a - b) / a * ((a - b) / b)


def take(stats: Stats, index: Any) -> Stats:
    """The statistics of the runs that `index` selects."""
    return {name: values[index] for name, values in stats.items()}
