"""The exact run-length posterior, under each of the conventions that other code follows."""

from dataclasses import dataclass

import numpy as np
from mpmath import mp

from ...engine.backends.twin import unpack
from ...engine.hazard import Hazard
from ...engine.models.intake import whole_series
from ...plumbing.checks import Floats
from .cases import Case
from .enumeration import MOST_POINTS
from .marginals import Span, log_marginal


def predictives(case: Case) -> Floats:
    """Entry `[t, s]` is `log p(x_t | x_s..x_{t-1})`. On a short series it is from the oracle's
    marginal likelihoods at 50 digits, and on a longer one from the reference."""
    n, model = len(case.data), case.model
    table = np.zeros((n, n))
    if n <= MOST_POINTS:
        with mp.workdps(50):
            for s in range(n):
                totals = [log_marginal(model, Span(case, s, t + 1)) for t in range(s, n)]
                table[s:, s] = np.diff([0, *totals])
        return table
    pair, layout = model.reference(), model.layout()
    records = layout.with_history(whole_series(model, case.data, case.inputs)[0], pair.lags)
    fresh = pair.fresh()
    stats = {name: v[:0] for name, v in fresh.items()}
    for t, step in enumerate(pair.windows(unpack(layout, records))):
        stats = {name: np.concatenate([stats[name], fresh[name]]) for name in fresh}
        if pair.informs(step):
            table[t, : t + 1] = pair.predictive_logpdf(stats, step.x, **step.given)
        stats = pair.absorb(stats, step)
    return table


@dataclass(frozen=True)
class Convention:
    """How a filter counts. With none of these, it counts as `BOCPD` does.

    Attributes:
        adams_mackay: Run length 0 says that the next observation opens a segment.
        first_at_hazard: An empty run precedes the data, and ends at step 0 as any run might.
        cap: Longer runs are dropped, and the rest renormalised.
        cut_after: The run that reaches the cap is reported, and then dropped.
    """

    adams_mackay: bool = False
    first_at_hazard: bool = False
    cap: int | None = None
    cut_after: bool = False

    def __str__(self) -> str:
        parts = [
            "Adams and MacKay's run length, where 0 says that the next step opens a segment"
            if self.adams_mackay
            else "a run length where 0 says that this step opened a segment",
            *["a first step at the hazard"] * self.first_at_hazard,
            *[f"a run-length cap of {self.cap}"] * (self.cap is not None),
            *["the longest run dropped after each report"] * self.cut_after,
        ]
        return "; ".join(parts)

    def posterior(self, predictives: Floats, hazard: Hazard) -> Floats:
        """Row `t` holds the probability of each run length after step `t`."""
        n = len(predictives)
        log_end, log_survive = hazard.log_rates(np.arange(1, n + 3))

        def turned_over(w: Floats) -> Floats:
            w = np.r_[np.logaddexp.reduce(w + log_end[: len(w)]), w + log_survive[: len(w)]]
            return w if self.cap is None else w[: self.cap + 1]

        out, w = np.zeros((n, n + 2)), np.zeros(1)
        w = turned_over(w) if self.first_at_hazard else w
        for t in range(n):
            w = w + predictives[t, np.maximum(t - np.arange(len(w)), 0)]
            if self.adams_mackay:
                w = turned_over(w)
            shown = w - np.logaddexp.reduce(w)
            w = shown[: self.cap] if self.cut_after else shown
            if not self.adams_mackay:
                w = turned_over(w)
            out[t, : len(shown)] = np.exp(shown)
        return out
