"""Successes in a known number of trials, with a Beta prior."""

from dataclasses import dataclass
from typing import Any

import scipy

from ..families.beta import BetaPrior, beta_update, log_beta_binomial
from ..pair import Array, Stats


@dataclass(frozen=True)
class BinomialBeta(BetaPrior):
    """Beta-binomial predictive. A step that brings no `trials` has `n_trials`."""

    n_trials: int | None

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0, **given: Any) -> Stats:
        return beta_update(stats, x, given.get("trials", self.n_trials) - x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0, **given: Any) -> Array:
        return log_beta_binomial(stats, x, given.get("trials", self.n_trials) - x, weight)

    def predictive(self, stats: Stats, past: Array, **given: Any) -> Any:
        trials = given.get("trials", self.n_trials)
        return scipy.stats.betabinom(trials, stats["alpha"], stats["beta"])
