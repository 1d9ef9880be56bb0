"""The oracle: a sum over every segmentation of a short series, with no recursion."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from mpmath import mp
from scipy import stats

from ...plumbing.checks import Floats, check_integer
from .cases import Case, Filtered
from .findings import Errors, absolute
from .marginals import Big, Span, log_marginal

MOST_POINTS = 12


@dataclass(frozen=True, eq=False)
class Enumerated:
    """The true answers for one case.

    Attributes:
        segmentations: The posterior probability of each tuple of changepoints.
    """

    filtered: Filtered
    segmentations: dict[tuple[int, ...], float]

    def offline_errors(
        self, probability: Floats, changepoints: Iterable[int], any_change: float, counts: Floats
    ) -> Errors:
        """Gaps make ties, so a segmentation's error is its shortfall in probability."""
        true = np.zeros(len(self.filtered.posterior))
        for cuts, share in self.segmentations.items():
            true[list(cuts)] += share
        tally = np.bincount([*map(len, self.segmentations)], [*self.segmentations.values()])
        chosen = self.segmentations.get(tuple(changepoints), 0.0)
        return {
            "probability": absolute(probability, true),
            "any change": absolute(any_change, 1 - self.segmentations[()]),
            "best segmentation": 1 - chosen / max(self.segmentations.values()),
            "change counts": absolute(np.pad(counts, (0, len(tally) - len(counts))), tally),
        }


def _rates(hazard: Any, n: int) -> tuple[list[Big], list[Big]]:
    """`h(d)` and `1 - h(d)` at index `d`, from SciPy's lengths and not the hazard's own rates."""
    lengths = stats.geom(1 / hazard.lambda_) if hazard.constant_rate else hazard.distribution
    d = np.arange(n + 1)
    parts = zip(
        lengths.pmf(d).tolist(), lengths.sf(d).tolist(), lengths.sf(d - 1).tolist(), strict=True
    )
    rates = [
        (mp.mpf(at) / left, mp.mpf(past) / left) if left else (1, 0) for at, past, left in parts
    ]
    return [h for h, _ in rates], [rest for _, rest in rates]


def enumerate_segmentations(case: Case, digits: int = 50) -> Enumerated:
    """Weigh each segmentation of each prefix by its prior and its marginal likelihoods."""
    n = check_integer("the number of points", len(case.data), 1, MOST_POINTS)
    ends, survives = _rates(case.hazard, n)
    own: list[Any] = [
        None if h != h else mp.mpf(h) for h in case.inputs.get("change_prior", [np.nan] * n)
    ]

    @cache
    def lasts(first: int, last: int) -> Big:
        """P(a segment goes on from `first` up to `last`, and has its data)."""
        steps = range(first + 1, last)
        prior = mp.fprod(survives[t - first] if own[t] is None else 1 - own[t] for t in steps)
        return prior * mp.exp(log_marginal(case.model, Span(case, first, last)))

    @cache
    def closed(cuts: tuple[int, ...]) -> Big:
        """P(segments end at exactly these, and have their data)."""
        if not cuts:
            return mp.one
        a, b = (0, *cuts)[-2:]
        return closed(cuts[:-1]) * lasts(a, b) * (ends[b - a] if own[b] is None else own[b])

    def joint(cuts: tuple[int, ...], end: int) -> Big:
        return closed(cuts) * lasts(max(cuts, default=0), end)

    posterior, evidence = np.zeros((n, n)), np.empty(n)
    with mp.workdps(digits):
        for t in range(n):
            every = (cuts for k in range(t + 1) for cuts in combinations(range(1, t + 1), k))
            weights = {cuts: joint(cuts, t + 1) for cuts in every}
            total = mp.fsum(weights.values())
            shares = {cuts: float(weight / total) for cuts, weight in weights.items()}
            evidence[t] = mp.log(total)
            for cuts, share in shares.items():
                posterior[t, t - max(cuts, default=0)] += share
    return Enumerated(Filtered(np.append(0, posterior[1:, 0]), posterior, evidence), shares)
