"""What the recursion asks of a conjugate pair."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Stats = dict[str, Any]
"""Named statistics. For a set of runs, each is an array whose first axis is the run."""

# Merging runs that are very far apart must not go below the limits on priors.
LEAST_COUNT, LEAST_SCALE = 1e-30, 1e-200


class Pair(ABC):
    """A likelihood and its prior. The first three methods are required."""

    lags: int = 0
    """If positive, `x` is the array of the last `lags + 1` observations, oldest first."""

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

    def components(self, stats: Stats) -> Array | None:
        """If `predictive` has a last axis of mixture components, their probabilities."""
        return None

    def advance(self, stats: Stats) -> Stats:
        """Time moves on by a step, observed or not."""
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

    def absorb(self, stats: Stats, x: Any) -> Stats:
        """One whole step. A missing one leaves the statistics as they are."""
        return self.advance(stats if np.isnan(x).any() else self.update_stats(stats, x))

    def windows(self, xs: Array) -> Iterator[Any]:
        """Each step's `x`, from data that starts with `lags` steps of history."""
        for t in range(self.lags, len(xs)):
            yield xs[t - self.lags : t + 1] if self.lags else xs[t]

    def fold(self, stats: Stats, xs: Array) -> Stats:
        """The statistics after all of `xs`, which starts with `lags` steps of history."""
        for x in self.windows(xs):
            stats = self.absorb(stats, x)
        return stats


def mix(a: Array, b: Array, share: Array) -> Array:
    """`(1 - share) a + share b`, with `share` along the leading axes."""
    return a + share.reshape(share.shape + (1,) * (a.ndim - share.ndim)) * (b - a)


def gap(a: Array, b: Array) -> Array:
    """`(a - b)^2 / (a b)`: about `log(a / b)^2` for close values."""
    return (a - b) / a * ((a - b) / b)


def take(stats: Stats, index: Any) -> Stats:
    """The statistics of the runs that `index` selects."""
    return {name: values[index] for name, values in stats.items()}
