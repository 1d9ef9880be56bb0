"""Regression on the previous observations, with a Normal-Inverse-Gamma prior."""

from dataclasses import dataclass
from typing import Any

from ..families.regression import Regression
from ..pair import Array


@dataclass(frozen=True)
class AutoregressiveNIG(Regression):
    """The regressors are lag 1 to lag `lags`."""

    lags: int = 1

    def regressors(self, past: Array, **given: Any) -> Array:
        return past[::-1]
