"""Student-t data with a discrete prior on nu."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from ..pair import Array, Stats
from ..runs import DEAD
from .student_t_ng import StudentTNG


@dataclass(frozen=True)
class StudentTGrid(StudentTNG):
    """Every statistic has a last axis over `nu`, and `log_weight` follows Bayes' rule."""

    nu_prior: Array

    def prior_stats(self) -> Stats:
        stats = {name: np.full(len(self.nu), v) for name, v in super().prior_stats().items()}
        with np.errstate(divide="ignore"):
            return {**stats, "log_weight": np.maximum(np.log(self.nu_prior), DEAD)}

    def _log_joint(self, stats: Stats, x: float, weight: float) -> Array:
        return stats["log_weight"] + super().predictive_logpdf(stats, x, weight)

    def predictive_logpdf(self, stats: Stats, x: float, weight: float = 1.0) -> Array:
        return logsumexp(self._log_joint(stats, x, weight), axis=1)

    def update_stats(self, stats: Stats, x: float, weight: float = 1.0) -> Stats:
        log_weight = log_softmax(self._log_joint(stats, x, weight), axis=1)
        return {**super().update_stats(stats, x, weight), "log_weight": log_weight}

    def components(self, stats: Stats, past: Array) -> Array:
        return np.exp(stats["log_weight"])

    def distance(self, a: Stats, b: Stats) -> Array:
        """The largest over nu, since an improbable nu can revive too."""
        return super().distance(a, b).max(axis=1)

    def merge(self, a: Stats, b: Stats, share: Array) -> Stats:
        with np.errstate(divide="ignore"):
            from_b = np.log(share)[:, None] + b["log_weight"]
        both = np.logaddexp(np.log1p(-share)[:, None] + a["log_weight"], from_b)
        return {**super().merge(a, b, np.exp(from_b - both)), "log_weight": both}
