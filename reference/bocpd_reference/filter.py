"""The recursion of Adams and MacKay (2007), where run length 0 means that x_t opens a segment.

w_0(0)     = p(x_0 | nothing)
w_t(0)     = p(x_t | nothing) sum_r w_{t-1}(r) h(r + 1)
w_t(r + 1) = p(x_t | the r + 1 steps before it) w_{t-1}(r) (1 - h(r + 1))
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .pair import Array, Pair
from .record import Record, as_record
from .reduction import Reduction, Transfer
from .runs import DEAD, Runs, log_sum, nearest

Hazard = Callable[[Array], tuple[Array, Array]]
"""From the lengths `d` that segments have reached, `log h(d)` and `log(1 - h(d))`."""


def log_rates_at(hazard: Hazard, ages: Array, change_prior: float = math.nan) -> Array:
    """A step's own `change_prior` is `h` at every age.

    A merged run's age lies between two lengths. Its log rates are interpolated, or next to a
    rate of 0 taken from the nearer length.
    """
    if not math.isnan(change_prior):
        with np.errstate(divide="ignore"):
            rates = np.maximum([np.log(change_prior), np.log1p(-change_prior)], DEAD)
        return np.multiply.outer(rates, np.ones(len(ages)))
    below = np.floor(ages).astype(np.int64)
    low, high = (np.maximum(hazard(lengths), DEAD) for lengths in (below, below + 1))
    fraction = ages - below
    nearer = np.where(fraction > 0.5, high, low)
    return np.where(np.minimum(low, high) > DEAD, low + fraction * (high - low), nearer)


@dataclass(frozen=True)
class Step:
    """What one step did, for offline inference."""

    transfers: list[Transfer]
    ending: Array
    """P(each run is the one that ended | one did)."""
    parent: int
    """The best previous start, given a start here."""


class Filter:
    """The run-length posterior. With no `reduction` it is exact.

    With `viterbi`, a run's peak follows its best segmentation rather than its best start.
    """

    def __init__(
        self, pair: Pair, hazard: Hazard, reduction: Reduction | None = None, viterbi: bool = False
    ) -> None:
        self.pair, self.hazard, self.reduction, self.viterbi = pair, hazard, reduction, viterbi
        self.t = 0
        self.log_evidence = 0.0
        self.past = np.full(pair.lags, np.nan)
        self.runs = self._born(0.0, 0.0)[:0]

    def _born(self, log_weight: float, log_peak: float) -> Runs:
        own = np.array([[log_weight], [self.t], [log_peak], [self.t]])
        return Runs(own[0], own[1], own[2], own[3], self.pair.fresh())

    def _turn_over(self, record: Record, missing: bool) -> tuple[Runs, Step]:
        """Each run survives, or gives its weight to a new one."""
        if self.t == 0:
            return self._born(0.0, 0.0), Step([], np.empty(0), 0)
        runs, transfers = self.runs, list[Transfer]()
        if self.reduction:
            runs, transfers = self.reduction(runs, self.t, self.pair)
        log_end, log_survive = log_rates_at(self.hazard, self.t - runs.start, record.change_prior)
        ending = np.maximum(runs.log_weight + log_end, DEAD)
        ended = log_sum(ending)
        best = np.argmax(ending + runs.log_peak)
        # A change anywhere in a gap is as likely: break the tie toward the next observed step.
        log_peak = (
            ending[best] - ended + runs.log_peak[best] - 1e-8 * missing if self.viterbi else 0.0
        )
        log_weight = np.maximum(runs.log_weight + log_survive, DEAD)
        survivors = replace(runs, log_weight=log_weight, stats=self.pair.wait(runs.stats, record))
        step = Step(transfers, np.exp(ending - ended), int(runs.origin[best]))
        return survivors + self._born(ended, log_peak), step

    def step(self, x: Any) -> Step:
        """Take in an observation, or a `Record`. NaN is a missing step, whose predictive is 1."""
        record = as_record(x)
        if self.pair.lags:
            record = replace(record, x=np.append(self.past, record.x))
        x, missing = record.x, not self.pair.informs(record)
        runs, step = self._turn_over(record, missing)
        joint = runs.log_weight
        if not missing:
            joint = joint + self.pair.predictive_logpdf(runs.stats, x, **record.given)
        top = joint.max()  # taken out first, as a huge value would round the sum away
        if not np.isfinite(top):
            raise ValueError(
                f"the predictive log density of {x} at step {self.t} is {top}; "
                "check the pair's predictive_logpdf, and that the data suits it"
            )
        rest = log_sum(joint - top)
        stats = self.pair.absorb(runs.stats, record)
        self.runs = replace(runs, log_weight=np.maximum(joint - top - rest, DEAD), stats=stats)
        self.log_evidence += float(top + rest)
        self.past = x[1:] if self.pair.lags else self.past
        self.t += 1
        return step

    def update(self, x: Any) -> float:
        """Take in one observation, and return the probability that it opened a segment."""
        self.step(x)
        return float(np.exp(self.runs.log_weight[-1])) if self.t > 1 else 0.0

    def posterior(self) -> tuple[Array, Array]:
        """Run lengths, ascending, and their probabilities."""
        return self.t - 1 - nearest(self.runs.start)[::-1], np.exp(self.runs.log_weight)[::-1]
