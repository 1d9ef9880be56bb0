"""Pairs that users write."""

from bocpd_reference import Pair

from .model import Model


class CustomPair(Model, Pair):
    """Base class for a conjugate pair of your own, in NumPy alone.

    Write `prior_stats`, `update_stats` and `predictive_logpdf`. The C engine calls them.
    """

    def reference(self) -> Pair:
        return self
