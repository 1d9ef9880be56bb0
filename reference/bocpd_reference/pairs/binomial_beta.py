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

    def _trials(self, given: dict[str, Any]) -> Any:
        return given.get("trials", self.n_trials)

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0, **given: Any) -> Stats:
        return beta_update(stats, x, self._trials(given) - x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0, **given: Any) -> Array:
        return log_beta_binomial(stats, x, self._trials(given) - x, weight)

    def predictive(self, stats: Stats, past: Array, **given: Any) -> Any:
        return scipy.stats.betabinom(self._trials(given), stats["alpha"], stats["beta"])

    def level(self, stats: Stats, past: Array, **given: Any) -> Any:
        return scipy.stats.beta(stats["alpha"], stats["beta"], scale=self._trials(given))
