"""Regression on covariates, with a Normal-Inverse-Gamma prior."""

from typing import Any

import numpy as np

from ..families.regression import Regression
from ..pair import Array


class RegressionNIG(Regression):
    """The regressors come with each step."""

    def regressors(self, past: Array, **given: Any) -> Array:
        return np.atleast_1d(given["covariates"])
