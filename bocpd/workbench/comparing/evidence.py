"""Log evidences that can be compared between models, with their numerical errors."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...engine.backends import DEFAULT_BUDGET, open_backend
from ...engine.backends.merging import EVIDENCE_ERROR
from ...engine.hazard import Hazard
from ...engine.models import Model
from ...plumbing.checks import Floats

_JITTER_PAIRS = 3  # their mean is within three times their range of its limit, 99 times in 100


def after_lags(observed: NDArray[np.bool_], lags: int) -> NDArray[np.bool_]:
    """Whether each step is observed, and so are the `lags` steps before it."""
    steps = np.arange(len(observed))
    return steps - np.maximum.accumulate(np.where(observed, -1, steps)) > lags


def scorable(model: Model, records: Floats) -> NDArray[np.bool_]:
    """Whether each step counts in the model's evidence."""
    layout = model.layout()
    lagged = after_lags(layout.informs(layout.values(records), model.partial), model.lags)
    return lagged & layout.informs(records, model.partial)


@dataclass(frozen=True)
class Evidence:
    """A log evidence from a filter of `budget` hypotheses, where `None` is exact."""

    value: float
    budget: int | None
    merge_error: float
    jitter_error: float

    @property
    def error(self) -> float:
        return self.merge_error + self.jitter_error


@dataclass(frozen=True, eq=False)
class Scorer:
    """Sums `log p(x_t | the steps before it)` over the steps that `scored` marks.

    With `jitter`, a density is turned into a probability of whole numbers. For `u` uniform on the
    cell that rounds to `x`, `E log p(u) + log |cell| <= log P(x)` (Jensen), and a model of whole
    numbers, spread evenly over each cell, scores its own `log P(x)` on the same `u`.
    """

    model: Model
    hazard: Hazard
    records: Floats
    scored: NDArray[np.bool_]
    jitter: bool

    def _filtered(self, records: Floats, budget: int | None) -> float:
        f, total = open_backend(self.model, self.hazard, budget, "c"), 0.0
        f.check_room(len(records))
        # A step that this model skips anyway adds 0, and need not split the batch.
        counts = self.scored | ~scorable(self.model, records)
        for a, b in pairwise([0, *np.flatnonzero(np.diff(counts)) + 1, len(records)]):
            before = f.log_evidence
            f.run(records[a:b])
            total += f.log_evidence - before if counts[a] else 0.0
        return total

    def _jittered(self, seed: int, budget: int | None) -> float:
        """The mean over a draw and its mirror image, whose first-order effects cancel."""
        support, layout = self.model.support, self.model.layout()
        values = layout.values(self.records)
        low, high = (np.clip(values + h, support.lower, support.upper) for h in (-0.5, 0.5))
        width, share = high - low, np.random.default_rng(seed).random(low.shape)
        draws = (
            layout.replaced(self.records, u) for u in (low + share * width, high - share * width)
        )
        return sum(self._filtered(u, budget) for u in draws) / 2 + float(
            np.nansum(np.log(width[self.scored]))
        )

    def _value(self, budget: int | None) -> tuple[float, float]:
        if not self.jitter:
            return self._filtered(self.records, budget), 0.0
        draws = [self._jittered(seed, budget) for seed in range(_JITTER_PAIRS)]
        return float(np.mean(draws)), 3 * float(np.ptp(draws))

    def first(self, budget: int | None) -> Evidence:
        """At `budget`. One pass cannot tell its own error, unless it is exact."""
        if budget is not None and budget >= len(self.records):
            budget = None
        value, jitter_error = self._value(budget)
        return Evidence(value, budget, 0.0 if budget is None else math.inf, jitter_error)

    def refined(self, coarse: Evidence, limit: int) -> Evidence:
        """At twice the budget, or at `limit`.

        The error falls about as the budget's square, so four times the change leaves a wide
        margin. A change can be small by luck, so the stated bound, scaled, is a floor.
        """
        if coarse.budget is None or coarse.budget >= limit:
            return coarse
        fine = self.first(min(2 * coarse.budget, limit))
        if fine.budget is None:
            return fine
        floor = EVIDENCE_ERROR * len(self.records) * (DEFAULT_BUDGET / fine.budget) ** 2
        error = max(4 * abs(fine.value - coarse.value), floor)
        return Evidence(fine.value, fine.budget, error, fine.jitter_error)
